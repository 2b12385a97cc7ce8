import json
from dataclasses import replace
from decimal import Decimal

import pytest

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.page import Field
from tests.answer.fields import ACCEPT, BOX, GUESS, NOTE, OFFER, PRICE, SCALE, SLIDER, choice
from tests.support.needs import reference_file


def read(field, reply):
    return AnswerFormat([field], "once").read(reply)


@pytest.mark.parametrize(
    "reply",
    [
        '{"explanation": "Half is 50.", "offer": 40}',
        '```json\n{"offer": 40}\n```',
        'I considered 50 and \\frac{2}{3} of {that}. Here it is: {"offer": 40}',
        '{"offer": 40} So I offer 40.',
        '{"offer": 40}\n```json\n{"offer": 40}\n```',
        '[{"offer": 40}]',
        '<think>{"offer": 10}? Or {"offer": </think>{"offer": 40}',
        'Perhaps {"offer": 10} or {"offer": ...}</think>{"offer": 40}',
        '{"explanation": "<think> {\\"offer\\": 1} </think>", "offer": 40}',
        '{"explanation": "two\nlines", "offer": 40}',
        '{"reasoning": "It is fair.", "offer": 40}',
        '{"explanation": ["fair", "safe"], "offer": 40}',
        *('{"offer": "40"}', '{"offer": 40.0}', '{"offer": 4e1}', '{"offer": " $40 "}'),
        *("40", "\n[$40]", "**40**.", "40.", "```\n40\n```", "<think>50?</think> 40"),
    ],
)
def test_a_reply_with_one_meaning_is_read(reply):
    answer = read(OFFER, reply)
    assert (answer.values, answer.form) == ({"offer": 40}, {"offer": "40"})
    assert type(answer.values["offer"]) is int


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "empty"),
        ("<think>40</think>", "empty"),
        *((reply, "no JSON") for reply in ("I offer 40.", "40 or 50", "40-50", "[40, 50]")),
        *((reply, "no JSON") for reply in ("40%", "4 0", "101", "40...", "1/2", "٤٠", "4_0")),
        ('{"offer": 40} {"offer": 50}', "different answers"),
        ('{"offer": 1} {"offer": true}', "different answers"),
        ('{"offer": 40} No, make that 50.', "another value"),
        ('{"offer": 40, "offer": 50}', "twice"),
        ('{"offer": 40, "final_offer": 50}', "not a key"),
        ('{"offer": 40} {"final": "50"}', "not a key"),
        ('{"amount": 40}', 'lacks "offer"'),
        ('{"answer": {"offer": 40}}', 'lacks "offer"'),
        ('{"offer": 4', "cut short"),
        ('{"explanation": "I {would} sa', "cut short"),
        ('{"offer": 40} Or rather {"offer": 5', "cut short"),
        ('{"offer": 40} {', "cut short"),
        ('[{"offer": 40},', "cut short"),
        ('<think>{"offer": 40}', "cut short"),
        ("{'offer': 40}", "not valid JSON"),
        ('{"offer": 40} {offer: 50}', "not valid JSON"),
        ('{"offer": 1e99999999999999999999}', "digits"),
        pytest.param("x" * 600_000, "too long", id="huge"),
        pytest.param('{"offer":' + "[" * 100_000, "nested", id="deep"),
        pytest.param('{"a":1}' * 1000, "many", id="many objects"),
        pytest.param('{"</think>' * 40_000, "many", id="many drafts"),
        pytest.param('{"offer":' + "9" * 100_000 + "}", "from 0 to 100", id="long number"),
    ],
)
def test_any_other_reply_is_asked_again_with_the_reason(reply, reason):
    with pytest.raises(UnreadableAnswer, match=reason) as refusal:
        read(OFFER, reply)
    assert len(str(refusal.value)) < 300


@pytest.mark.parametrize(
    ("field", "written", "value", "posted"),
    [
        (OFFER, "-0.0", 0, "0"),
        (OFFER, "1e2", 100, "100"),
        (PRICE, "0.070", 0.07, "0.07"),
        (PRICE, '"12.50 €"', 12.5, "12.5"),
        (GUESS, "1e-7", 1e-7, "0.0000001"),
        (GUESS, "1.234", 1.234, "1.234"),
        (SLIDER, "6", 6, "6"),
        (ACCEPT, '" reJECT"', "Reject", "False"),
        (ACCEPT, "true", "Accept", "True"),
        (SCALE, "1", "1", "7"),
        (choice("a", {"a": "1", "A": "2"}), '"A"', "A", "2"),
        (choice("a", {"No": "True", "Yes": "False"}), "true", "Yes", "False"),
        (NOTE, '"a\\nb"', "a b", "a b"),
        (NOTE, "40", "40", "40"),
        (replace(NOTE, is_multiline=True), '"a\\nb"', "a\nb", "a\r\nb"),
        (BOX, "true", True, "y"),
        (BOX, "false", False, None),
        (replace(OFFER, required=False), "null", None, ""),
        (replace(NOTE, required=False), '""', None, ""),
        (replace(ACCEPT, required=False), "null", None, None),
        (replace(ACCEPT, required=False, is_dropdown=True), "null", None, ""),
    ],
)
def test_a_value_is_posted_as_a_browser_would(field, written, value, posted):
    answer = read(field, f'{{"{field.name}": {written}}}')
    assert answer.values == {field.name: value}
    assert answer.form == ({} if posted is None else {field.name: posted})


@pytest.mark.parametrize(
    ("field", "written"),
    [
        *((OFFER, w) for w in ("-1", "101", "12.5", "40.0000000000000000000000000001", "true")),
        *((OFFER, w) for w in ("null", '""', "[40]", '"40 or 50"', '"forty"')),
        *((GUESS, w) for w in ("NaN", "Infinity", "-Infinity", "1e999", "1e-999", '"NaN"')),
        *((GUESS, w) for w in ('"1.234,50"', '"1,234"', '"1.234"', '"12,5"')),
        (PRICE, "1.005"),
        (SLIDER, "5"),
        *((ACCEPT, w) for w in ('"Maybe"', '"Accept or Reject"', "1", "null", '"\\ud800"')),
        (SCALE, "7"),
        (choice("a", {"1.000": "1000", "2.000": "2000"}), "1"),
        (SCALE, "true"),
        (choice("a", {"ab": "1", "AB": "2"}), '"Ab"'),
        *((NOTE, w) for w in ('"a\\u0000"', '"\\ud800"', '" "', "true", f'"{"x" * 21}"')),
        *((BOX, w) for w in ("null", "1", '"Maybe"')),
        (replace(BOX, required=True), "false"),
    ],
)
def test_a_value_that_does_not_fit_is_never_repaired(field, written):
    with pytest.raises(UnreadableAnswer, match=f'"{field.name}"') as refusal:
        read(field, f'{{"{field.name}": {written}}}')
    assert b"\0" not in str(refusal.value).encode()


def test_a_bare_value_is_read_only_for_one_field_that_is_not_free_text():
    assert read(ACCEPT, "Accept.").form == {"accept": "True"}
    for fields, reply in ([OFFER, GUESS], "40"), ([NOTE], "I cannot help."), ([ACCEPT], "Accept?"):
        with pytest.raises(UnreadableAnswer, match="no JSON"):
            AnswerFormat(fields, "none").read(reply)


def test_second_thoughts_about_a_choice_are_asked_again():
    with pytest.raises(UnreadableAnswer, match="another value"):
        read(ACCEPT, '{"accept": "Accept"} On reflection I reject.')


def test_every_wrong_field_is_named_at_once():
    with pytest.raises(UnreadableAnswer, match=r'"offer" must .* not 200\. "accept" must'):
        AnswerFormat([OFFER, ACCEPT], "none").read('{"offer": 200, "accept": "Maybe"}')


def test_an_explanation_is_kept_and_made_storable():
    answer = read(OFFER, '{"offer": "40", "explanation": " Fair\\u0000\\ud800 "}')
    assert answer.as_json() == '{"explanation": "Fair\ufffd\ufffd", "offer": 40}'
    assert answer.explanation == "Fair\ufffd\ufffd"


def test_each_field_can_have_its_own_explanation():
    reply = {"offer_explanation": "a", "offer": 1, "box_explanation": "b", "box": True}
    answer = AnswerFormat([OFFER, BOX], "each").read(json.dumps(reply))
    assert answer.explanations == {"offer": "a", "box": "b"}
    assert (answer.explanation, answer.as_json()) == ("offer: a\nbox: b", json.dumps(reply))


@pytest.mark.parametrize("kind", ["integer", "decimal"])
def test_no_recorded_reply_is_misread(kind):
    rows = [json.loads(line) for line in reference_file("replies.jsonl").read_bytes().splitlines()]
    readable = 0
    for row in rows:
        if row["question_kind"] == "choice":
            field = choice("a", {label: label for label in row["range"]})
        else:
            low, high = map(Decimal, row["range"])
            field = Field("a", "", kind, minimum=low, maximum=high)
        try:
            value = read(field, row["reply"]).values["a"]
        except UnreadableAnswer:
            continue
        assert value == row["expected"] is not None, row["source"]
        assert field.choices or low <= value <= high, row["source"]
        readable += 1
    assert readable
