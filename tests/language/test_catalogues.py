"""The shipped catalogues are whole, and a user's are read as people save them."""

import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import SettingError, gettext, locales, ngettext
from llm_bots.language import catalogues, language_of, speaking
from llm_bots.language.marked import sentences_of
from llm_bots.language.starter import is_translated
from tests.language.made_up import english_in, words_of
from tests.support.game_fields import GAMES
from tests.support.needs import ROOT

OURS = ("de", "es", "fr", "it", "ja", "nl", "pt", "ru", "zh-hans")
SHIPPED = [*(("llm_bots", code) for code in OURS), *((game, "de") for game in GAMES)]
SHIPPED.append(("ultimatum", "ja"))
ADMINS = "Console|ExportIndex|Request|Results|Session|Transcript|admin"
HEADER = 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
PAID = 'msgid "You will be paid {total}."\nmsgstr "%s"\n'


@cache
def marked_in(app):
    return {(one.context, one.id) for one in sentences_of([ROOT / app]) if one.id}


def load(code):
    return language_of({"llm_language": code, "app_sequence": []}, afresh=True)


@pytest.fixture
def own_catalogue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, encoding="utf-8"):
        path = Path("_locale", "de", catalogues.FILE)
        path.parent.mkdir(parents=True)
        path.write_bytes(text.encode(encoding))

    return write


@pytest.mark.parametrize(("app", "code"), SHIPPED)
def test_a_shipped_catalogue_has_every_sentence_with_its_placeholders(app, code):
    """After a change, run `llm-lab translate CODE --app APP` and fill in what is new."""
    [path] = catalogues.files_of(code, [ROOT / app / "locale"])
    catalog = catalogues.read(path)
    assert {(m.context, m.id) for m in catalog if m.id and is_translated(m)} == marked_in(app)
    assert (catalog.obsolete, "No native speaker" in catalog.header_comment) == ({}, True)
    # Loading refuses placeholders, tags and plural forms that differ from the English.
    assert catalogues.load(code, [app]).digest


def test_no_catalogue_is_shipped_unchecked():
    assert len(list(ROOT.glob("[!._]*/locale/*/*/*.po"))) == len(SHIPPED)
    assert marked_in("_templates") == set()  # no catalogue would have them


@pytest.mark.parametrize("app", ["llm_bots", *GAMES])
def test_no_template_for_participants_has_unmarked_words(app):
    paths = (ROOT / app).glob("templates/*/*.html")
    for path in (p for p in paths if app != "llm_bots" or not re.match(ADMINS, p.name)):
        text = re.sub(
            r"(?s)\{\{ blocktrans.*?endblocktrans }}|\{#.*?#}", "", path.read_text("utf-8")
        )
        text = re.sub(r'(?s)data-words="[^"]*"|\{\{.*?}}', "", text)
        text = re.sub(r'data-\w+=""', "", text)  # attributes that a template has outside a tag
        assert english_in(words_of(text)) == [], path


def test_numbers_have_the_decimal_mark_that_otree_gives_them(lab):
    source = (Path(__import__("otree").__file__).parent / "settings.py").read_text("utf-8")
    with_a_point = re.search(r"(?s)def get_decimal_separator.*?\[(.*?)]", source)[1]
    for code in (*OURS, "en", "ko", "pl", "he", "tr"):
        assert locales.decimal_mark(code) == ("." if f"'{code[:2]}'" in with_a_point else ",")


def test_russian_has_its_three_plural_forms():
    with speaking(load("ru")):
        said = [ngettext("{count} minute", "{count} minutes", n).split()[1] for n in (1, 2, 5, 21)]
    assert (len(set(said[:3])), said[3]) == (3, said[0])


@pytest.mark.parametrize(("code", "same_as"), [("pt-br", "pt"), ("de-ch", "de"), ("zh", "zh-hans")])
def test_a_region_falls_back_on_its_language(code, same_as):
    assert load(code).catalogue.digest == load(same_as).catalogue.digest != ""


def test_traditional_chinese_is_not_given_simplified():
    assert load("zh-tw").catalogue.digest == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_projects_own_sentence_comes_first_and_changes_the_hash(own_catalogue, encoding):
    ours = load("de")
    own_catalogue((HEADER + PAID % "Für dich: {total}.").replace("\n", "\r\n"), encoding)
    with speaking(own := load("de")):
        assert gettext("You will be paid {total}.", total=2.5) == "Für dich: 2,5."
        assert gettext("Please wait") == ours.catalogue.find("Please wait")
    assert own.digest != ours.digest


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (PAID % "Du bekommst Geld.", "line 4: The translation lacks {total}"),
        (PAID % "Du bekommst {total} und {mehr}.", "has no {mehr}"),
        (PAID % "<script>{total}", "same tags"),
        (
            'msgid "{count} minute"\nmsgid_plural "{count} minutes"\nmsgstr[0] "{count}"\n',
            "2 forms",
        ),
        ('msgid "Number must be at most %(max)s."\nmsgstr "Bis %(max)s %"\n', "no other %"),
        (PAID.replace('"%s"', '"Für dich: {total}.'), "line 5, is not as in"),
        (PAID.replace('"%s"', '""Für dich: {total}.'), "line 5, is not as in"),
        ("Sie erhalten Geld\n", "line 4, is not as in a gettext catalogue"),
    ],
)
def test_a_translation_that_would_be_false_or_break_a_page_is_refused(own_catalogue, entry, words):
    own_catalogue(HEADER + entry)
    with pytest.raises(SettingError, match=re.escape(words)):
        load("de")


@given(st.text(), st.text())
def test_a_value_stays_as_it_is_whatever_braces_it_has(one, other):
    one += "{other}"
    assert gettext("{one} or {other}", one=one, other=other) == f"{one} or {other}"
