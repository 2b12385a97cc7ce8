"""A German lab translates an app of its own, in the project's catalogue."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.answers import columns
from tests.support.lab import Lab, free_port
from tests.support.person import Person

CATALOGUE = "_locale/de/LC_MESSAGES/llm_lab.po"
GERMAN = r"""
msgid "It is {C.PRICE}, or about {C.PRICE_}."
msgstr "Es sind rund {C.PRICE_}, genau {C.PRICE}."

msgid "The price"
msgstr "Der \"Preis\""

msgid "Buyer"
msgstr "Käufer"

msgid "Do you trade?"
msgstr "Handeln Sie?"

msgid "This field is required."
msgstr "Hier fehlt etwas."
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.add_app("marked")
    lab.write("settings.py", (lab.folder / "settings.py").read_bytes() + b'LANGUAGE_CODE = "de"\n')
    lab.write(CATALOGUE, GERMAN)
    assert lab.run("llm-lab", "translate", "de").returncode == 0
    with lab.server("serve", env=provider.env) as server:
        yield server


def test_a_translation_keeps_each_value_and_each_quote(server):
    person = Person(server.create("marked", 2).link(1))
    assert "Käufer Es sind rund 2, genau 2,25." in person.text
    title = LexborHTMLParser(person.response.text).css_first("p[title]").attributes["title"]
    assert title == 'Der "Preis"'


def test_the_projects_words_outrank_otrees(server):
    assert "Hier fehlt etwas." in Person(server.create("marked", 2).link(1)).submit().text


def test_english_is_english_throughout_and_exports_as_german_does(server):
    shown = {}
    for code in ("en", "de"):
        session = server.create("marked", 2, llm_language=code)
        shown[code] = (person := Person(session.link(1))).text
        person.submit(trades="True")
        exported = columns(session.file("llm_answers"), "field_label", "value_label", "role")
        assert exported == [("Do you trade?", "Yes", "Buyer")]
        [chart] = session.state()["charts"]
        assert (chart["title"], chart["labels"]) == ("Do you trade? (Trade)", ["Yes"])
    assert all(words in shown["en"] for words in ("Buyer It is 2.25, or about 2.", "Yes", "Next"))
    assert all(words in shown["de"] for words in ("Ja", "Weiter"))


def test_only_a_session_with_people_needs_the_disclosure(server):
    assert (
        "earlier studies"
        in server.try_to_create("marked", 2, llm_language="off", llm_seats="2").text
    )
    for everyone in ("1-2", "share:1"):
        server.create("marked", 2, llm_language="pl", llm_seats=everyone)


def test_a_server_does_not_start_with_a_broken_catalogue_of_a_stored_session(lab):
    path = CATALOGUE.replace("/de/", "/fr/")
    with lab.server() as server:
        server.create("ultimatum", 2, llm_language="fr")
    lab.write(path, 'msgid "You will be paid {total}."\nmsgstr "Merci."\n')
    done = lab.run("otree", "prodserver", f"127.0.0.1:{free_port()}")
    assert (done.returncode, "llm_lab.po, line 1: The translation" in done.stdout) == (1, True)


def test_the_experimenter_hears_in_english_why_a_model_failed(lab, loopback):
    loopback.answer = lambda _: "…"
    settings = "llm_language=de llm_on_failure=pause"
    options = {"settings": settings, "model": "openai:stand-in", "env": loopback.env}
    run = lab.test("ultimatum_models", 2, succeeds=False, **options)
    assert "Its reply was unreadable, and it was told" in run.output


def test_a_sentence_that_cannot_be_translated_stops_only_its_translation(lab):
    lab.add_app("marked", llm_language="de", llm_seats="all")
    page = "{{ blocktrans }}You {{ if True }}buy{{ endif }}.{{ endblocktrans }}{{ formfields }}"
    lab.write("marked/Trade.html", f"{{{{ block content }}}}{page}{{{{ endblock }}}}")
    assert "You buy." in lab.prompts("marked")[0]["text"]
    assert (
        "marked/Trade.html: blocktrans holds only" in lab.run("llm-lab", "translate", "de").stdout
    )
    assert "No language has the code jp" in lab.run("llm-lab", "translate", "jp").stdout
