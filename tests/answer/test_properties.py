import json
import random
from dataclasses import replace
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.page import Field
from tests.answer.fields import ACCEPT, BOX, NOTE, OFFER, choice

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@st.composite
def numbers(draw):
    kind = draw(st.sampled_from(["integer", "decimal"]))
    unit = Decimal(1) if kind == "integer" else Decimal("0.001")
    low = draw(st.integers(-(10**6), 10**6)) * unit
    high = low + draw(st.integers(0, 10**6)) * unit
    step = draw(st.integers(1, 500)) * unit
    low, high, step = (draw(st.sampled_from([limit, None])) for limit in (low, high, step))
    return Field("", "", kind, minimum=low, maximum=high, step=step)


@st.composite
def formats(draw):
    labels = st.lists(st.text(min_size=1, max_size=5), min_size=1, max_size=4, unique=True)
    choices = labels.map(lambda ls: choice("", {label: str(n) for n, label in enumerate(ls)}))
    kinds = draw(
        st.lists(numbers() | choices | st.sampled_from([NOTE, BOX]), min_size=1, max_size=4)
    )
    fields = [replace(f, name=f"f{n}", required=draw(st.booleans())) for n, f in enumerate(kinds)]
    return AnswerFormat(fields, draw(st.sampled_from(["none", "once", "each"])))


@quick
@given(formats(), st.integers())
def test_a_random_answer_reads_back_as_itself(form, seed):
    answer = form.random(random.Random(seed))
    assert form.read(answer.as_json()) == answer == form.random(random.Random(seed))


@quick
@given(st.text(max_size=30), st.integers(0, 100), st.data())
def test_a_reply_cut_anywhere_is_never_read(explanation, offer, data):
    reply = json.dumps({"explanation": explanation, "offer": offer})
    form = AnswerFormat([OFFER], "once")
    assert form.read(reply).values == {"offer": offer}
    assert outcome(form, reply[: data.draw(st.integers(0, len(reply) - 1))]) is None


PIECES = ["{", "}", "[", "]", '"', ":", ",", '"offer"', '"accept"', '"Accept"', "40", "200", "-"]
PIECES += [".5", "e9", "null", "true", "NaN", "```", "<think>", "</think>", "\\", "\ud800", " "]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_any_reply_gives_a_valid_value_or_a_reason(reply):
    for text in (reply, f'{{"offer": {reply}}}'):
        assert outcome(AnswerFormat([OFFER], "once"), text) in [None, *range(101)]
    assert outcome(AnswerFormat([ACCEPT], "once"), reply) in (None, "Accept", "Reject")


def outcome(form, reply):
    try:
        (value,) = form.read(reply).values.values()
    except UnreadableAnswer as reason:
        assert str(reason).encode()
        return None
    return value
