"""Reading a closed question's probabilities from a server's list of likely tokens."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots.errors import SettingError
from llm_bots.providers.probabilities import ClosedQuestion
from llm_bots.seating.preflight import check_models
from llm_bots.settings.shared import Asking, clean
from tests.providers.asking import SCHEMA, ask, failure, objection, request
from tests.support.loopback import Completion, Status

pytestmark = pytest.mark.anyio

GPT = "openai:gpt-4.1"
CHOICE = {"type": "string", "enum": ["Accept", "Reject"]}
NUMBER = {"type": "integer", "minimum": 0, "maximum": 100}
KEY = [{'{"': 0.9, "{\n": 0.1}, {"x": 1}, {'":': 1}]
ACCEPT = [*KEY, {' "': 1}, {"Accept": 0.6, "Re": 0.2, "Maybe": 0.2}, {'"}': 1}]


def closed(field, **options):
    schema = {"type": "object", "properties": {"x": field}, "required": ["x"]}
    return request(schema=schema, probabilities=True, **options)


@pytest.mark.parametrize("spec", [GPT, "ollama:model"])
async def test_each_seat_draws_its_own_answer_from_the_valid_part(models, server, spec):
    server.answer = lambda call: Completion(tokens=ACCEPT)
    replies = [await ask(models, spec, closed(CHOICE, seed=seed)) for seed in range(60)]
    assert replies[0].probabilities == [["Accept", 0.75], ["Reject", 0.25]]
    assert replies[0].valid_share == pytest.approx(0.8)
    assert 35 < Counter(reply.text for reply in replies)['{"x": "Accept"}'] < 55
    assert (await ask(models, spec, closed(CHOICE, seed=3))).text == replies[3].text


@pytest.mark.parametrize(("temperature", "accept"), [(0, 1), (0.5, 0.9), (1, 0.75)])
async def test_the_lab_applies_the_temperature(models, server, temperature, accept):
    server.answer = lambda call: Completion(tokens=ACCEPT)
    reply = await ask(models, GPT, closed(CHOICE, temperature=temperature))
    assert (dict(reply.probabilities)["Accept"], reply.sent["temperature"]) == (accept, 1)


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        (NUMBER, [{" ": 1}, {"50": 0.5, "5": 0.2, "100": 0.1, "500": 0.2}], {5: 2, 50: 5, 100: 1}),
        (
            {"enum": ["Plan A", "Plan B", "None"]},
            [{' "': 1}, {"Plan": 0.8, "None": 0.2}, {" A": 0.75, " B": 0.25}, {'"': 1}],
            {"Plan A": 3, "Plan B": 1, "None": 1},
        ),
        (
            {"enum": ["No", "No trade"]},
            [{' "': 1}, {"No": 1}, {'"': 0.75, " trade": 0.25}],
            {"No": 3, "No trade": 1},
        ),
        (
            {"type": ["boolean", "null"]},
            [{" true": 0.5, " false": 0.25, " null": 0.25}],
            {True: 2, False: 1, None: 1},
        ),
        (NUMBER | {"maximum": 7}, [{" ": 1}, {"7": 0.5, "3": 0.25, "9": 0.25}], {3: 1, 7: 2}),
    ],
)
async def test_tokens_are_traced_to_their_answers(models, server, field, value, expected):
    server.answer = lambda call: Completion(tokens=[*KEY, *value, {"}": 1}])
    found = dict((await ask(models, GPT, closed(field))).probabilities)
    assert found == pytest.approx({k: n / sum(expected.values()) for k, n in expected.items()})


@pytest.mark.parametrize(
    "value",
    [
        [{"5": 0.5, "4": 0.3, "2": 0.2}, {"0": 0.9, "}": 0.1}],  # is 4 the start of 40 or of 45?
        [{str(number): 1 / 40 for number in range(10, 50)}],
    ],
    ids=["one digit a token", "more than 20 likely answers"],
)
async def test_a_distribution_that_one_reply_cannot_show_is_refused(models, server, value):
    server.answer = lambda call: Completion(tokens=[*KEY, {" ": 1}, *value, {"}": 1}])
    error = await failure(models, GPT, closed(NUMBER))
    assert (error.kind, "no known answer" in str(error)) == ("fatal", True)
    assert error.usage.output_tokens


async def test_any_other_form_is_asked_as_usual(models, server):
    reply = await ask(models, GPT, request(schema=SCHEMA, probabilities=True, temperature=0.3))
    assert (reply.probabilities, reply.sent["temperature"]) == (None, 0.3)
    assert "logprobs" not in reply.sent


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("anthropic:claude-haiku-4-5", {}),
        ("bedrock:us.amazon.nova-pro-v1:0", {}),
        (GPT, {"temperature": 1.5}),
    ],
)
async def test_a_provider_that_cannot_refuses_before_any_call(models, server, spec, options):
    assert "llm_probabilities=True" in await objection(models, spec, probabilities=True, **options)
    assert server.calls == []


@pytest.mark.parametrize("answer", [None, Status(400, "`logprobs` is not supported")])
def test_the_trial_call_finds_a_server_that_gives_none(server, answer):
    server.answer = lambda call: answer
    clean(config := {"llm_probabilities": True, "llm_method": "direct"})
    with pytest.raises(SettingError, match="llm_probabilities=True"):
        check_models([GPT], Asking.from_config(config))


def test_an_explanation_rules_them_out():
    with pytest.raises(SettingError, match="llm_method=direct"):
        clean({"llm_probabilities": True})


@given(st.integers(-2000, 2000), st.integers(0, 2000))
def test_a_range_is_closed_up_to_1001_numbers(low, width):
    question = ClosedQuestion.of(closed(NUMBER | {"minimum": low, "maximum": low + width}))
    if width > 1000:
        assert question is None
    else:
        assert (len(question.answers), question.answers[-1]) == (width + 1, low + width)
        assert json.loads(question.reply(low)) == {"x": low}
