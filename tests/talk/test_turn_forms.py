from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import Action, Input, LabError, Live, register_page
from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.page import hooks
from llm_bots.page.view import ChatBox
from llm_bots.seat.talk.turn_fields import TurnFields

INPUTS = [
    Input("A number", int, min=2, max=5),
    Input("A share", float, min=0, max=1, step=0.25),
    Input("Words", str),
    Input("Agree?", bool),
    Input("Whom?", choices={"Ann": 1, "Bo": [2]}),
]
inputs = st.dictionaries(
    st.sampled_from(["x", "x_", "action", "then", "message"]), st.sampled_from(INPUTS)
)


def fits(one, value):
    if one.options:
        return value in one.options.values()
    return type(value) is one.kind and (one.kind is str or one.min <= value <= one.max)


@given(st.lists(inputs, min_size=1, max_size=3), st.integers())
def test_each_action_gets_its_own_inputs_whatever_they_are_called(all_inputs, seed):
    actions = [Action(f"A{n}", each, send={"n": n}) for n, each in enumerate(all_inputs)]
    form = TurnFields([ChatBox("chat", "c", "Me", "Me")], actions, can_leave=True, has_form=False)
    answer_format = AnswerFormat(form.fields, "none")
    reply = answer_format.from_values(form.at_random(Random(seed), speaks=False)).as_json()
    move = form.read(answer_format.read(reply).form)
    assert (move.said, move.leaves) == ({}, False)
    for sent in move.sent:
        declared = all_inputs[sent.pop("n")]
        assert sent.keys() == declared.keys()
        assert all(fits(declared[name], value) for name, value in sent.items())


def test_a_zero_is_a_value_and_a_value_needs_an_action():
    bid = Action("Bid", {"amount": Input("Bid")}, send=lambda values: values["amount"])
    form = TurnFields([], [bid], can_leave=False, has_form=False)
    assert form.read({"action": "Bid", "amount": "0"}).sent == [0]
    with pytest.raises(UnreadableAnswer, match='"amount" needs an "action"'):
        form.read({"amount": "0"})


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        (lambda: register_page("Bid"), "app.Page"),
        (lambda: register_page("a.B", text=5), "must be a function of .player"),
        (lambda: register_page("a.B", fields={"box": int}), "must be a dict such as"),
        (lambda: Action("Bid", [Input("Bid")]), "must be a dict such as"),
        (lambda: Live(Action("Bid"), max), "a list of Actions"),
        (lambda: Live([], lambda data: ""), "function of .player, data"),
        (lambda: Live([], max, on_load={"type": "load"}), "a list of messages"),
        (lambda: Input("Bid", min=9, max=1), "min is above max"),
        (lambda: register_page("a.B", live={}), "llm_bots.Live"),
        (lambda: Input("Bid", list), "int, float, str or bool"),
        (lambda: Input("Bid", choices="ab"), "a list or a dict"),
        (lambda: TurnFields([], [Action("A")] * 2, can_leave=True, has_form=False), "Rename"),
    ],
)
def test_a_wrong_declaration_names_its_fix(mistake, fix):
    with pytest.raises(LabError, match=fix):
        mistake()


def test_a_second_declaration_adds_to_the_first(monkeypatch):
    monkeypatch.setattr(hooks, "REGISTERED", {})
    live = Live([], lambda player, data: "")
    register_page("a.B", live=live)
    register_page("a.B", text="")
    assert hooks.hooks_of("a", "B") == hooks.PageHooks(text="", live=live)
