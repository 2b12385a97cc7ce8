"""Plays one session in a worker: the real pages and seats, with each call passed to the run."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from llm_bots.calls.budget import Budget
from llm_bots.calls.caller import Caller, Read, Terms
from llm_bots.calls.record import Call, beside_prompt
from llm_bots.errors import LabError
from llm_bots.export import logs
from llm_bots.journal import calls, migrations, seats
from llm_bots.journal.recording import mark_replayed
from llm_bots.otree_internals.database import transaction
from llm_bots.otree_internals.hooks import creation, scratch
from llm_bots.otree_internals.hooks.schedules import pages_of
from llm_bots.otree_internals.sessions import session_codes
from llm_bots.providers import CallError, Models, Reply, Request
from llm_bots.seat.calling import FormLog
from llm_bots.seat.deciding import OpenForm
from llm_bots.seat.engine import Engine
from llm_bots.seat.page_form import is_sitting_out
from llm_bots.seat.to_the_end import play_to_the_end
from llm_lab.study.design.plan import plan_one
from llm_lab.study.messages import Ask, Delivery, Json, SessionJob
from llm_lab.study.workers.link import Link


class _AwaitingBatch(Exception):
    """No seat can go on before a batch has been answered."""


class _CallerByLink(Caller):
    """Passes each call to the run. That stores it, so the journal need only get its result."""

    def __init__(self, link: Link) -> None:
        super().__init__(Models(), Budget(None, 0))  # both stay idle
        self._link = link
        self.deferred: set[str] = set()

    async def call(
        self,
        call: Call,
        request: Request,
        terms: Terms,
        read: Read | None = None,
        earlier_errors: Sequence[str] = (),
    ) -> Reply | CallError | None:
        assert isinstance(terms.log, FormLog)
        form = terms.log.form
        ask = Ask(
            vars(call),
            **beside_prompt(request),
            seconds=terms.seconds,
            retries=terms.retries,
            images={image.name: image.base64 for image in request.images},
            has_timer=bool(call.turn) and await _has_timer(form),
            earlier_errors=list(earlier_errors),
        )
        answer = Delivery(**await asyncio.wrap_future(self._link.ask(ask.as_json())))
        if answer.is_deferred:
            self.deferred.add(call.participant_code)
            await asyncio.Event().wait()
        if answer.result is None:
            return None
        vars(call).update(answer.result)
        if read and call.outcome == "answered":
            read(call)
        await form.occupant.under_lock(partial(_store, form, call))
        if call.outcome == "error":
            return CallError(
                answer.result["error_kind"], call.error, retry_after=answer.retry_after
            )
        return Reply(call.reply)


async def _has_timer(form: OpenForm) -> bool:
    """Tells whether an earlier release may have ended this talk by a timer in real time."""
    code = form.occupant.seat.participant_code
    is_running = partial(scratch.timer_is_running, code)
    return not form.reading.is_scripted and await form.occupant.under_lock(is_running)


def _store(form: OpenForm, call: Call) -> None:
    if call.outcome == "answered" and form.is_closed():
        call.outcome = "late"
    calls.store.add(call)


def play(fields: Json, link: Link) -> Json | None:
    """Play the session from wherever it stopped. Its exports, or `None` if it awaits a batch."""
    job = SessionJob(**fields)
    plan = plan_one(job.config, job.changes, job.participants, job.seed)
    if plan.texts.digest() != job.prompt_hash:
        raise LabError("A prompt file has changed since the run began. Undo that, and run again.")
    # An open page cannot be stored, so each pass of a batch plays it again from the logged calls.
    is_kept = job.database and plan.config["llm_scripts"] != "run"
    scratch.use_database(Path(job.database) if job.database and is_kept else None)
    caller = _CallerByLink(link)
    num_pages = len(pages_of(plan.config))

    was_idle = False

    def watch(engine: Engine) -> None:
        nonlocal was_idle
        pages_left = sum(num_pages - loop.page_index for loop in engine.playing.values())
        pages_left += len(engine.playing)
        link.send(kind="progress", share=1 - pages_left / (plan.num_seats * (num_pages + 1)))
        loops = engine.playing.items()
        is_idle = all(
            c in caller.deferred or loop.waits_for_others or is_sitting_out(c, loop.page_index)
            for c, loop in loops
        )
        # A seat whose turn has just come may look idle. It goes on in a batch's next pass, but a
        # rehearsal has only one.
        if caller.deferred and is_idle and (was_idle or not job.is_rehearsal):
            raise _AwaitingBatch
        was_idle = is_idle

    try:
        if transaction(session_codes):
            transaction(scratch.add_missing_tables)
            transaction(migrations.migrate)
            transaction(scratch.restart_timers)
        else:
            with scratch.repeatable(job.session_code, job.seed):
                transaction(lambda: creation.create(plan))
        asyncio.run(play_to_the_end(watch, caller=caller))
        return _exports(job, plan.config["app_sequence"])
    except _AwaitingBatch:
        return None
    finally:
        scratch.use_database(None)  # Windows cannot delete a file that is open


def _exports(job: SessionJob, apps: list[str]) -> Json:
    async def log(name: str) -> str:
        return "".join([chunk async for chunk in logs.FILES[name](job.session_code)])

    if job.is_replay:
        transaction(mark_replayed)
    data: dict[str, str] = {}
    for app in apps:
        data |= transaction(partial(scratch.tidy_exports, app))
    seated = transaction(partial(seats.of_session, job.session_code))
    return {
        "data": data,
        "answers": asyncio.run(log("llm_answers.csv")),
        "decisions": asyncio.run(log("llm_decisions.csv")),
        "messages": asyncio.run(log("llm_messages.csv")),
        "calls": asyncio.run(log("llm_calls.jsonl")),
        "seats": {seat.participant_code: seat.id_in_session for seat in seated},
    }
