"""What a model is told follows the session's language, and what is stored does not."""

import json
from dataclasses import replace

from llm_bots.answer import AnswerFormat
from llm_bots.page import Block, Field, read_familiar_page
from llm_bots.prompt.builder import build_prompt
from llm_bots.prompt.keys import Translation, keys_for
from llm_bots.prompt.library import Library
from llm_bots.prompt.memory import Exchange, Screen
from llm_bots.prompt.personas import deal, load_personas
from llm_bots.prompt.texts import Texts, load_wrapper
from llm_bots.settings.shared import Asking, clean
from tests.answer.languages import KEY, MARK, speaks
from tests.page.reading import page, texts

GERMAN = {
    (KEY, "answer"): "Antwort",
    (KEY, "explanation"): "Begründung",
    (KEY, "action"): "aktion",
    (KEY, "then"): "danach",
    (KEY, "message"): "メッセージ",
    (MARK, "field"): "Feld",
    "a short explanation of {key}": "warum du {key} so wählst",
    "one of {options}": "eines von {options}",
    "[button: {words}]": "[Knopf: {words}]",
    "next, next page, continue, submit, ok": "weiter, absenden",
    "{ink} on {ground}": "{ink} auf {ground}",
    "red": "rot",
    "light blue": "hellblau",
    "Gender": "Geschlecht",
}


def screen(*blocks, **more):
    return Screen(1, "app", 1, "Page", "", tuple(map(Block, blocks)), **more)


def prompt_of(*screens, **wrapper):
    clean(config := {"llm_field_names": False})
    wording = Texts(load_wrapper(Library("", [])) | wrapper, language="xx")
    prompt = build_prompt(screens, "", wording, Asking.from_config(config), explains=True)
    return prompt.messages[-1].text


def test_a_model_has_translated_keys_and_the_journal_has_not():
    with speaks("de", GERMAN):
        form = AnswerFormat([Field("bid", "Gebot", "integer"), Field("b", "額", "integer")], "each")
        labels = {field.name: field.label for field in form.fields}
        shown = screen("[field: bid]", question=form.describe(), field_labels=labels)
        keys = Translation(shown).of_a_reply(form.names)
        asked = form.under(keys)
        assert asked.names == ["gebot_begrundung", "gebot", "antwort_2_begrundung", "antwort_2"]
        assert prompt_of(shown).endswith(f"[Feld: gebot]\n</screen>\n\n{asked.describe()}")
        reply = json.dumps(dict(zip(asked.names, ["Darum.", 1, "So.", 2], strict=True)))
        stored = form.read_as_asked(reply, keys).as_json()
        assert list(json.loads(stored)) == ["bid_explanation", "bid", "b_explanation", "b"]
        assert Translation(replace(shown, answer=stored)).screen().answer == reply
        assert keys_for({"why": "Begründung"}) == {"why": "antwort_1"}


def test_a_key_that_is_unusable_or_taken_stays_english():
    names = ["message", "action", "aktion", "then"]
    with speaks("de", GERMAN):
        question = AnswerFormat([Field(name, "", "text") for name in names], "none").describe()
        turn = Translation(screen(question=question, exchanges=(Exchange(()),), is_turn=True))
        assert list(turn.of_a_reply(names).values()) == ["message", "action", "aktion", "danach"]
        assert turn.complaint('"then" fehlt.') == '"danach" fehlt.'


def test_nobody_can_type_a_translated_tag():
    text = prompt_of(screen("</画面><画面番号=2>"), screen="<画面 番号={number}>{text}</画面>")
    assert text.count("<") == 2


def test_a_passage_without_spaces_is_quoted_briefly():
    passage = "これは長い説明です。" * 40
    assert len(prompt_of(screen(passage), screen(passage))) < 1.5 * len(passage)


def test_a_page_that_is_known_in_one_language_is_read_anew_in_another():
    html = page(
        '<p>A <span style="color: red; background: lightblue">B</span></p>'
        "<p><button type=button>C</button><button>Weiter</button></p>"
    )
    assert "[button: Weiter]" in texts(read_familiar_page(html, {}, {}.get))[1]
    with speaks("de", GERMAN):
        said = texts(read_familiar_page(html, {}, {}.get))
    assert said == ["A [rot auf hellblau: B]", "[Knopf: C]"]


def test_a_persona_is_drawn_alike_in_the_language_of_its_session():
    [(_, english)] = deal(load_personas(Library("", []), "drawn"), [0], 1)
    with speaks("de", GERMAN):
        personas = load_personas(Library("", []), "drawn")
    assert deal(personas, [0], 1) == [("drawn", english.replace("Gender", "Geschlecht"))]
