import json
import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.errors import LabError
from tests.answer.fields import ACCEPT, BOX, NOTE, OFFER, PRICE, SCALE, SLIDER, choice

FIELDS = [OFFER, PRICE, replace(ACCEPT, required=False), NOTE, BOX]


def test_the_schema_is_flat_and_closed_with_the_explanation_first():
    properties = {
        "explanation": {"type": "string"},
        "offer": {"type": "integer", "minimum": 0, "maximum": 100},
        "price": {"type": "number", "minimum": 0},
        "accept": {"type": ["string", "null"], "enum": ["Accept", "Reject", None]},
        "note": {"type": "string"},
        "box": {"type": "boolean"},
    }
    expected = {"type": "object", "properties": properties, "required": list(properties)}
    schema = AnswerFormat(FIELDS, "once").schema()
    assert json.dumps(schema) == json.dumps(expected | {"additionalProperties": False})


def test_the_description_has_one_line_for_each_key():
    assert AnswerFormat(FIELDS, "once").describe().splitlines() == [
        '"explanation": a short explanation of your answer',
        '"offer" (Your offer): a whole number from 0 to 100',
        '"price": a number of at least 0 (€), in steps of 0.01',
        '"accept": one of "Accept", "Reject", or null to leave it blank',
        '"note": text of at most 20 characters',
        '"box": true (ticked) or false',
    ]


def test_a_direct_answer_is_never_asked_for_a_reason():
    direct = AnswerFormat(FIELDS, "none")
    with pytest.raises(UnreadableAnswer) as refusal:
        direct.read("Hello")
    words = f"{direct.schema()} {direct.describe()} {refusal.value}".lower()
    assert not any(word in words for word in ("expla", "reason", "why", "think"))


@pytest.mark.parametrize(
    ("explain", "names", "keys"),
    [
        ("once", ["explanation"], ["explanation_", "explanation"]),
        (
            "each",
            ["a", "a_explanation"],
            ["a_explanation_", "a", "a_explanation_explanation", "a_explanation"],
        ),
    ],
)
def test_an_explanation_never_takes_the_name_of_a_field(explain, names, keys):
    fields = [replace(NOTE, name=name) for name in names]
    assert AnswerFormat(fields, explain).schema()["required"] == keys


def test_a_rule_answers_in_form_values():
    trade = choice("trade", {"Buy one": "buy", "Sell one": "sell"})
    values = {"offer": Decimal(40), "price": 0.1, "accept": False, "scale": 1, "trade": "buy"}
    answer = AnswerFormat([OFFER, PRICE, ACCEPT, SCALE, trade, BOX], "once").from_values(values)
    assert list(answer.values.values()) == [40, 0.1, "Reject", "2", "Buy one", False]
    assert list(answer.form.values()) == ["40", "0.1", "False", "1", "buy"]


@pytest.mark.parametrize(
    ("field", "values"),
    [
        *((OFFER, {"offer": value}) for value in (101, True, 1.5, float("nan"), 10**5000)),
        (OFFER, {}),
        (OFFER, {"offer": 1, "ofer": 1}),
        (ACCEPT, {"accept": "Accept"}),
        (SCALE, {"scale": True}),
    ],
    ids=lambda value: "",
)
def test_a_rule_is_held_to_the_same_limits(field, values):
    with pytest.raises(UnreadableAnswer, match=field.name):
        AnswerFormat([field], "none").from_values(values)


def test_random_answers_cover_the_range_evenly():
    rng, form = random.Random(1), AnswerFormat([SLIDER], "none")
    counts = Counter(form.random(rng).values["bet"] for _ in range(1000))
    assert sorted(counts) == [1, 6, 11, 16, 21]
    assert all(150 < count < 250 for count in counts.values())


def test_a_field_that_no_value_fits_is_the_authors_error():
    with pytest.raises(LabError, match="No value fits the field offer"):
        AnswerFormat([replace(OFFER, minimum=Decimal(101))], "none").random(random.Random(1))
