"""A seat's retries, holds and blame, in this process, with a scripted provider and no page."""

import asyncio
import itertools
import os
import sys
import threading
import time
from collections import Counter, UserString
from contextlib import chdir
from dataclasses import replace
from importlib import import_module
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from llm_bots.calls.budget import Budget
from llm_bots.calls.caller import Caller
from llm_bots.calls.record import Call, Series
from llm_bots.errors import LabError
from llm_bots.providers import CallError, Message, Models, Provider, Reply, Request, Usage, registry
from llm_bots.providers.openai import OpenAIProvider
from llm_bots.settings.shared import Asking
from tests.answer.fields import OFFER

pytestmark = pytest.mark.anyio

MODEL = "scripted:model"
GOOD = Reply('{"offer": 40}', usage=Usage(10, 10))
ODD = CallError("invalid", "HTTP 400: Words that no table knows.", status=400)
BUSY = CallError("transient", "HTTP 503: Busy.", status=503, retry_after=0)
SLOW_DOWN = CallError("transient", "HTTP 429: Slow down.", status=429, retry_after=0)
TOO_LONG = CallError("overflow", "HTTP 400: Too long.", status=400)
NO_CREDIT = CallError("fatal", "HTTP 402: No credit.", status=402)
HANG = object()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def lab_code(tmp_path_factory):
    """oTree can be imported only from a project's folder, in which it opens a database."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "_static").mkdir()
    (folder / "settings.py").write_text(
        "SESSION_CONFIGS, SESSION_CONFIG_DEFAULTS, LANGUAGE_CODE, SECRET_KEY = [], {}, 'en', ''"
    )
    variables = {"OTREE_IN_MEMORY": "1", "DATABASE_URL": "sqlite://"}
    with (
        chdir(folder),
        patch.dict(os.environ, variables),
        patch.object(sys, "path", [str(folder), *sys.path]),
    ):
        names = ("by_model", "calling", "inquiry")
        return SimpleNamespace(**{name: import_module(f"llm_bots.seat.{name}") for name in names})


async def at_once(work, priority=None):
    return work()


class Held(Exception):
    pass


class Form:
    """An open form, and its occupant too. Each way of ending a page gives a word for it."""

    is_retired = False
    question = None

    def __init__(self, number, asking, reading, *, is_attended):
        self.occupant, self.reading = self, reading
        self.asking, self._is_attended = asking, is_attended
        self.seat = SimpleNamespace(
            participant_code=f"P{number}",
            id_in_session=number,
            session_code="session",
            model=MODEL,
            stint=0,
            holding_since=None,
            cohort=int(is_attended),
            is_extra=False,
            partners_a_person=False,
        )

    async def under_lock(self, work, priority=None):
        return work()

    def require_seat(self):
        pass

    def is_closed(self):
        return False

    def draws(self, *purpose):
        return Random(1)

    def note_reply(self):
        pass

    async def submit(self, values, note):
        note.call.outcome = "accepted"
        return UserString("decided")  # a plain string would be a reason for failing

    async def give_up(self, reason, fallback):
        return reason

    async def hold(self, why, *, is_last_resort=False):
        seconds = self.asking.last_hold_seconds if is_last_resort else self.asking.hold_seconds
        if self._is_attended and seconds:
            raise Held(why)

    async def pause(self, why):
        raise LabError(why)


class Table:
    """`script(prompt)` gives a reply, an error, `HANG`, or a coroutine with one of these.

    A seat's prompt starts with its code.
    """

    def __init__(self, code):
        self.script, self.log, self.overdue = None, [], []
        self.models, self.budget = Models(), Budget(None, 0)
        self.tasks = []
        self._code, self._caller = code, Caller(self.models, self.budget)

    async def play(self, *numbers, is_attended=False, seconds=None, made=(), turn=0, **settings):
        """How each seat's page ended. A hold or a stop gives its message."""
        config = {
            "app_sequence": [],
            "seed": 1,
            "llm_retries": 2,
            "llm_field_names": True,
        } | settings
        decide = self._code.by_model.ModelDecider(
            self._caller, self._in_background, stops_on_failure=not is_attended
        )
        shown = SimpleNamespace(page_index=1, app="app", round_number=1, page="Offer")
        shown.deadline = seconds and time.time() + seconds
        reading = SimpleNamespace(
            shown=shown,
            screens=[shown],
            fields=(OFFER,),
            explain="none",
            calls=made,
            unseen=(),
            private=(),
            series=Series.of_turn(turn),
            has_turns=bool(turn),
        )

        async def end_of(number):
            try:
                return await decide(
                    Form(number, Asking.from_config(config), reading, is_attended=is_attended)
                )
            except (Held, LabError) as error:
                return f"{'held' if isinstance(error, Held) else 'stopped'}: {error}"

        return await asyncio.gather(*map(end_of, numbers))

    def kinds(self, purpose="form"):
        return [call.error_kind or call.outcome for call in self.log if call.purpose == purpose]

    def _in_background(self, work):
        self.tasks.append(asyncio.create_task(work))
        return self.tasks[-1]


@pytest.fixture
async def table(lab_code, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    table = Table(lab_code)

    class Scripted(Provider):
        async def complete(self, request):
            await asyncio.sleep(0)
            result = table.script(request.messages[-1].text)
            if asyncio.iscoroutine(result):
                result = await result
            if result is HANG:
                await asyncio.Event().wait()
            if isinstance(result, CallError):
                raise result
            return result

    def request(inquiry, calls):
        prompt = Message("user", inquiry.reader.seat.participant_code + " reads the rules." * 50)
        return Request("", (prompt,), None, inquiry.reader.asking.options, 1), "none"

    def mark_interrupted(id):
        for call in table.log:
            if (call.id, call.outcome) == (id, "pending"):
                call.outcome = "interrupted"

    journal = SimpleNamespace(
        store=SimpleNamespace(add=table.log.append, mark_interrupted=mark_interrupted),
        save=lambda call, *only: None,
        mark_overdue=lambda call: table.overdue.append((call.purpose, call.attempt)),
        mark_superseded=lambda call: None,
    )
    monkeypatch.setitem(registry._factories, "scripted", Scripted)
    monkeypatch.setattr(lab_code.calling, "calls", journal)
    monkeypatch.setattr(lab_code.by_model, "calls", journal)
    monkeypatch.setattr(lab_code.calling.database, "under_lock", at_once)
    monkeypatch.setattr(lab_code.inquiry.Inquiry, "request", request)
    yield table
    for task in table.tasks:
        task.cancel()
    await asyncio.gather(*table.tasks, return_exceptions=True)


def first(*results):
    """These, and then good replies."""
    queue = itertools.chain(results, itertools.repeat(GOOD))
    return lambda prompt: next(queue)


def only_p1(fault):
    return lambda prompt: fault if prompt.startswith("P1 ") else GOOD


async def test_passing_errors_are_retried_with_no_probe(table):
    table.script = first(BUSY, BUSY)
    assert await table.play(1) == ["decided"]
    assert (table.kinds(), table.kinds("probe")) == (["transient", "transient", "accepted"], [])


async def test_a_rate_limit_uses_up_neither_a_retry_nor_a_call_under_the_cap(table):
    table.script, table.budget.max_calls = first(*[SLOW_DOWN] * 4), 1
    assert await table.play(1, llm_retries=0) == ["decided"]
    assert table.kinds() == [*["rate_limit"] * 4, "accepted"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(ODD, "provider_error"), (BUSY, "provider_error"), (TOO_LONG, "prompt_too_long")],
)
async def test_a_prompt_that_fails_while_others_succeed_is_missing(table, fault, reason):
    table.script = only_p1(fault)
    assert await table.play(1, 2, 3) == [reason, "decided", "decided"]
    assert [kind for kind in table.kinds() if kind != "accepted"][-2:] == ["doubtful", fault.kind]
    assert table.kinds("probe") == ["accepted"] * 2


@pytest.mark.parametrize("fault", [ODD, BUSY, TOO_LONG, NO_CREDIT])
@pytest.mark.parametrize(("is_attended", "end"), [(False, "stopped"), (True, "held")])
async def test_what_fails_every_call_stops_or_holds_every_seat(table, fault, is_attended, end):
    table.script = lambda prompt: GOOD
    await table.play(9)
    table.script = lambda prompt: fault
    for said in await table.play(1, 2, 3, is_attended=is_attended):
        assert said.startswith(f"{end}: {MODEL}: {fault}")


async def test_seats_that_fail_together_share_their_probes(table):
    table.script = lambda prompt: ODD
    await table.play(*range(50))
    assert 1 <= len(table.kinds("probe")) <= 2


async def test_an_outage_that_ends_before_the_probe_costs_no_decision(table):
    table.script = first(ODD)
    assert await table.play(1) == ["decided"]
    assert table.kinds() == ["doubtful", "accepted"]


async def test_an_account_that_can_pay_only_for_tiny_prompts_is_to_blame(table):
    table.script = lambda prompt: GOOD
    await table.play(9)
    table.script = lambda prompt: ODD if len(prompt) > 200 else GOOD
    assert (await table.play(1))[0].startswith("stopped")


async def test_a_model_that_answers_probes_but_no_seat_is_to_blame(table):
    table.script = lambda prompt: ODD if prompt.startswith("P") else GOOD
    assert all("none of the seats" in said for said in await table.play(1, 2))


async def test_a_wait_of_an_hour_is_an_outage_at_once(table):
    table.script = first(CallError("transient", "Daily quota.", status=429, retry_after=3600))
    assert "Daily quota. (It asks for a pause of 3600 s.)" in (await table.play(1))[0]
    assert len(table.log) == 1


async def test_the_policy_applies_once_a_hold_has_run_out(table):
    table.script = lambda prompt: NO_CREDIT
    assert await table.play(1, is_attended=True, llm_hold_seconds=0) == ["provider_error"]


async def test_a_seat_holds_before_it_turns_to_the_fallback(table):
    table.script = first(NO_CREDIT, NO_CREDIT)
    policy = {"llm_on_failure": "fallback", "llm_fallback_model": "scripted:other"}
    [said] = await table.play(1, is_attended=True, llm_hold_seconds=60, **policy)
    assert said.startswith("held")
    assert await table.play(1, is_attended=True, llm_hold_seconds=0, **policy) == ["decided"]
    assert [call.model for call in table.log] == [MODEL, MODEL, "scripted:other"]


async def test_a_cap_holds_a_seat_among_people_and_is_named(table):
    table.budget.max_calls = 0
    assert "llm_max_calls" in (await table.play(1, is_attended=True))[0]
    assert await table.play(1) == ["call_cap"]


async def test_a_rate_limit_that_would_outlast_the_timer_holds_the_seat(table):
    table.script = first(CallError("transient", "Slow down.", status=429, retry_after=60))
    [said] = await table.play(1, is_attended=True, seconds=1)
    assert said.startswith(f"held: {MODEL} is waiting for its turn under a rate limit")
    assert len(table.log) == 1


async def test_with_nobody_attending_a_rate_limit_costs_no_decision(table):
    table.script = first(CallError("transient", "Slow down.", status=429, retry_after=1.5))
    assert await table.play(1, seconds=1) == ["decided"]


async def test_a_model_that_hangs_for_every_seat_holds_them(table):
    table.script = lambda prompt: HANG
    said = await table.play(1, 2, is_attended=True, seconds=1)
    assert all(each.startswith(f"held: {MODEL} is not answering") for each in said)


async def test_while_an_sdk_loads_the_seat_holds_and_no_call_counts_as_sent(
    table, loopback, monkeypatch
):
    loaded = threading.Event()

    class SlowToImport(OpenAIProvider):
        def make_client(self):
            loaded.wait(60)

    monkeypatch.setitem(registry._factories, "scripted", SlowToImport)
    for name, value in loopback.env.items():
        monkeypatch.setenv(name, value)
    try:
        [said] = await table.play(1, is_attended=True, seconds=0.4)
    finally:
        loaded.set()
    assert (said.startswith("held: The lab is getting ready"), table.log) == (True, [])


async def after(seconds, result=GOOD):
    await asyncio.sleep(seconds)
    return result


async def once(event, result=GOOD):
    await event.wait()
    return result


@pytest.mark.parametrize("on_failure", ["retry", "pause"])
async def test_a_late_call_is_made_again_and_both_are_logged_and_counted(table, on_failure):
    table.script = first(once(released := asyncio.Event()))
    ends = await table.play(1, is_attended=True, seconds=1.5, llm_on_failure=on_failure)
    released.set()
    await asyncio.gather(*table.tasks)
    assert (ends, table.kinds()) == (["decided"], ["superseded", "accepted"])
    assert [call.reply for call in table.log] == [GOOD.text] * 2
    table.budget.max_calls = 2
    assert await table.play(2) == ["call_cap"]


async def test_the_first_call_still_counts_if_it_is_answered_first(table):
    released = asyncio.Event()
    script = iter([lambda: once(released), lambda: released.set() or HANG])
    table.script = lambda prompt: next(script)()
    assert await table.play(1, is_attended=True, seconds=1.5) == ["decided"]
    assert table.kinds() == ["accepted", "pending"]


async def test_a_second_call_is_not_sent_if_the_reply_comes_while_it_queues(table, monkeypatch):
    released, turns = asyncio.Event(), itertools.count()

    async def busy_lab(self, work, priority=None):
        if next(turns) == 1:  # the second call, about to be logged
            released.set()
            await asyncio.sleep(0.05)
        return work()

    async def slow_submit(self, values, note, submit=Form.submit):
        await asyncio.sleep(0.1)
        return await submit(self, values, note)

    monkeypatch.setattr(Form, "under_lock", busy_lab)
    monkeypatch.setattr(Form, "submit", slow_submit)
    table.script = first(once(released))
    assert await table.play(1, is_attended=True, seconds=1.5) == ["decided"]
    assert table.kinds() == ["accepted"]


@pytest.mark.parametrize("second", [BUSY, Reply("No idea.")])
async def test_a_second_call_that_fails_is_retried_while_the_first_hangs(table, second):
    table.script = first(HANG, second)
    assert await table.play(1, is_attended=True, seconds=1.5) == ["decided"]


@pytest.mark.parametrize("turn", [0, 3])
async def test_with_no_timer_a_call_is_late_by_the_models_own_pace(table, monkeypatch, turn):
    monkeypatch.setattr("llm_bots.calls.lateness._LEAST_SECONDS", 0)
    table.script = first(GOOD, HANG)
    assert await table.play(1, 2, is_attended=True, turn=turn) == ["decided"] * 2


async def test_every_seat_whose_call_hangs_is_asked_again(table):
    table.script = first(*[HANG] * 5)
    assert await table.play(*range(5), is_attended=True, seconds=2) == ["decided"] * 5


async def test_a_model_that_is_always_slow_is_tried_twice_only_once(table):
    table.script = lambda prompt: after(0.6)
    for _ in range(2):
        assert await table.play(*range(10), is_attended=True, seconds=1.5) == ["decided"] * 10
    assert len(table.log) <= 21


async def test_among_machines_with_nobody_attending_no_call_is_made_twice(table):
    table.script = first(after(0.3))
    assert (await table.play(1, seconds=0.1), len(table.log)) == (["decided"], 1)


@pytest.mark.parametrize("limit", ["one slot", "own computer", "cap"])
async def test_a_seat_that_may_make_no_second_call_holds(table, monkeypatch, limit):
    if limit == "one slot":
        monkeypatch.setenv("LLM_LAB_MAX_CONCURRENT", "1")
    monkeypatch.setattr(Provider, "free", limit == "own computer")
    table.script, table.budget.max_calls = first(HANG), 1 if limit == "cap" else None
    [said] = await table.play(1, is_attended=True, seconds=0.4)
    assert (said.startswith(f"held: {MODEL} is not answering"), len(table.log)) == (True, 1)


async def test_one_prompt_that_always_hangs_holds_its_seat(table):
    table.script = only_p1(HANG)
    held, other = await table.play(1, 2, is_attended=True, seconds=0.5)
    assert (held.startswith(f"held: {MODEL} is not answering"), other) == (True, "decided")


async def test_a_fallback_that_hangs_too_holds_the_seat(table):
    table.script = lambda prompt: HANG
    policy = {"llm_on_failure": "fallback", "llm_fallback_model": "scripted:other"}
    [said] = await table.play(1, is_attended=True, seconds=1, **policy)
    assert said.startswith("held: scripted:other is not answering")


@pytest.mark.parametrize(("on_failure", "end"), [("retry", "timeout"), ("pause", "stopped")])
async def test_the_policy_applies_to_a_hang_once_the_hold_is_over(table, on_failure, end):
    table.script, settings = lambda prompt: HANG, {"llm_on_failure": on_failure}
    [said] = await table.play(1, is_attended=True, seconds=0.4, llm_hold_seconds=0, **settings)
    assert said.startswith(end)


async def test_a_turn_cannot_stop_the_groups_timer_but_raises_the_alarm(table):
    table.script = lambda prompt: HANG
    assert await table.play(1, is_attended=True, seconds=1, turn=1) == ["timeout"]
    assert table.overdue == [("turn 1", 1)]


async def test_after_retry_a_good_reply_to_the_earlier_call_counts(table):
    released = asyncio.Event()
    script = iter([lambda: once(released), lambda: released.set() or HANG])
    table.script = lambda prompt: next(script)()
    hung = asyncio.create_task(table.play(1, is_attended=True))
    while not table.log:
        await asyncio.sleep(0.01)
    hung.cancel()
    made = (replace(table.log[0], outcome="interrupted"),)
    assert await table.play(1, is_attended=True, seconds=5, made=made) == ["decided"]
    assert table.kinds() == ["accepted", "pending"]


async def test_time_that_ran_out_during_a_restart_is_given_back(table):
    assert await table.play(1, is_attended=True, seconds=-1) == ["timeout"]
    made = (Call(MODEL, [], outcome="interrupted"),)
    [said] = await table.play(1, is_attended=True, seconds=-1, made=made)
    assert said.startswith(f"held: {MODEL} needs more time")


async def test_a_call_is_not_sent_while_its_model_loads(table, monkeypatch):
    monkeypatch.setattr(Provider, "prepare", lambda _: asyncio.Event().wait())
    [said] = await table.play(1, is_attended=True, seconds=0.2)
    await table.models.close()
    assert (said.startswith("held: The lab is getting ready"), table.log) == (True, [])


async def test_a_call_that_retry_has_interrupted_is_made_again_while_it_still_hangs(table):
    table.script = first(HANG)
    hung = asyncio.create_task(table.play(1, is_attended=True))
    while not table.log:
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)
    hung.cancel()
    made = (replace(table.log[0], outcome="interrupted"),)
    assert await table.play(1, is_attended=True, made=made) == ["decided"]
    assert [(call.attempt, call.outcome) for call in table.log] == [(1, "pending"), (2, "accepted")]


async def test_a_call_that_is_cancelled_on_its_way_is_logged_as_interrupted(table):
    table.script = first(HANG)
    hung = asyncio.create_task(table.play(1, is_attended=True))
    while not table.log:
        await asyncio.sleep(0.01)
    table.tasks[0].cancel()
    await asyncio.gather(hung, return_exceptions=True)
    assert table.kinds() == ["interrupted"]


async def test_a_reply_that_breaks_off_counts_at_its_most_and_a_refusal_at_nothing(table, tmp_path):
    (tmp_path / "llm_profiles.toml").write_text('[scripted.prices."*"]\ninput = 0\noutput = 1000')
    broken = CallError("transient", "Broke.", retry_after=0, may_be_billed=True)
    table.script, table.budget.cap_usd = first(BUSY, *[broken] * 9), 0.35
    assert await table.play(1, llm_max_tokens=100, llm_retries=20) == ["budget"]
    assert Counter(round(call.charged_usd, 6) for call in table.log) == {0: 1, 0.1: 3}
