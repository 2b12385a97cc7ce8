"""A reply is read as its language writes numbers, and what is in doubt is asked again."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.page import Field
from tests.answer.fields import BOX, GUESS, OFFER, PRICE, choice
from tests.answer.languages import speaks

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
WORDS = {"yes, true": "ja, はい", "no, false": "nein、いいえ"}
POINTS = Field("give", "", "decimal", unit="ポイント")
MONEY = choice("pay", {"12,50 €": "12.5", "1.000 €": "1000", "125,00 €": "125"})
AGREE = choice("agree", {"Nein": "1", "Ja": "2"})
TAKE = choice("take", {"接受": "True", "不接受": "False"})


def posted(code, field, reply):
    with speaks(code, WORDS):
        try:
            return AnswerFormat([field], "none").read(reply).form.get(field.name)
        except UnreadableAnswer:
            return "again"


@pytest.mark.parametrize(
    ("code", "field", "reply", "expected"),
    [
        ("de", PRICE, '{"price": "12,50\xa0€"}', "12.5"),
        ("de", PRICE, "„12,5“", "12.5"),
        ("de", PRICE, '{"price": 12.5} Ich biete 12,50 €.', "12.5"),
        ("de", PRICE, '{"price": 12} Oder doch 12,12.', "again"),
        ("de", PRICE, '{"price": 2.500}', "again"),
        ("de", GUESS, '{"guess": 2.125}', "2.125"),
        ("de", GUESS, '{"guess": "0,125"}', "0.125"),
        ("de", OFFER, '{"offer": "1.000"}', "again"),
        ("de", OFFER, '{"offer": "12,5"}', "again"),
        ("de", MONEY, '{"pay": 12.5}', "12.5"),
        ("de", MONEY, "12,5", "12.5"),
        ("de", MONEY, '{"pay": 1}', "again"),
        ("de", MONEY, '{"pay": "1.000 €"}', "1000"),
        ("de", AGREE, '{"agree": true}', "2"),
        ("de", BOX, '{"box": "Ja"}', "y"),
        ("ja", BOX, "「いいえ」。", None),
        ("ja", POINTS, '{"give": "１２．５ポイント"}', "12.5"),
        ("ja", POINTS, '{"give": "12,5"}', "again"),
        ("ja", POINTS, '{"give": "10²"}', "again"),
        ("ja", OFFER, '{"offer": 40}やはり５０にします。', "again"),
        ("zh-hans", TAKE, '{"take": "不接受"}我不接受。', "False"),
        ("zh-hans", TAKE, '{"take": "不接受"}还是接受吧。', "again"),
        ("zh-hans", TAKE, '{"take": "接受"}还是不接受吧。', "again"),
        ("en", GUESS, '{"guess": "12,5"}', "again"),
        ("en", GUESS, '{"guess": "１２"}', "again"),
    ],
)
def test_a_reply(code, field, reply, expected):
    assert posted(code, field, reply) == expected


@quick
@given(st.integers(-(10**6), 10**6), st.integers(1, 2))
def test_a_number_is_the_same_in_every_writing(digits, places):
    number = Decimal(digits).scaleb(-places)
    comma = str(number).replace(".", ",")
    for code, text in (("de", comma), ("de", str(number)), ("ja", str(number).translate(WIDE))):
        assert Decimal(posted(code, GUESS, json.dumps({"guess": text}))) == number
    assert posted("de", GUESS, f'{{"guess": {comma}}}') == "again"


@quick
@given(st.integers(1000, 10**9), st.sampled_from(",. \xa0'"), st.sampled_from(["de", "ja"]))
def test_a_thousands_separator_is_never_taken_for_a_decimal_mark(number, separator, code):
    text = f"{number:,}".replace(",", separator)
    assert {posted(code, GUESS, r) for r in (text, json.dumps({"guess": text}))} == {"again"}


def test_a_rules_digits_are_no_thousands():
    field = Field("share", "", "decimal", maximum=Decimal(10))
    with speaks("de"):
        assert (
            AnswerFormat([field], "none").from_values({"share": "1.125"}).values["share"] == 1.125
        )
