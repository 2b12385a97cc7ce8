"""Plays every seat that the journal says is ready, and only those."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from llm_bots.calls.budget import OverBudget
from llm_bots.calls.caller import Caller
from llm_bots.calls.lateness import Latencies, Lateness
from llm_bots.journal import calls, helps, seats, sessions, spoiled
from llm_bots.journal.helps import Help
from llm_bots.journal.seats import Seat
from llm_bots.language import speak
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import timers
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.repairs.releases import Alarm
from llm_bots.otree_internals.sessions import config_of
from llm_bots.otree_internals.tracing.entries import causes_of_error
from llm_bots.prompt.texts import Texts
from llm_bots.providers import Models
from llm_bots.seat.by_agent import decide_by_agent
from llm_bots.seat.by_model import ModelDecider
from llm_bots.seat.by_rule import decide_by_rule
from llm_bots.seat.deciding import Decider, OpenForm
from llm_bots.seat.help_form import HelpForm, open_help
from llm_bots.seat.loop import SeatLoop
from llm_bots.seat.occupant import DeadlineMoved, Occupant, SeatChanged, Step
from llm_bots.seat.talk.floor import Floor
from llm_bots.settings.baselines import RANDOM
from llm_bots.settings.shared import Asking

logger = logging.getLogger("llm_bots")

_MAX_PAUSE_SECONDS = 60


@dataclass(frozen=True)
class _SessionAtPlay:
    asking: Asking
    texts: Texts
    caller: Caller


class Engine:
    """Plays the seats. If `attended`, it is a live server, where one failing seat ends no other."""

    def __init__(
        self, *, attended: bool, model_decider: Decider | None = None, caller: Caller | None = None
    ) -> None:
        self.playing: dict[str, SeatLoop] = {}
        self.tasks: set[asyncio.Task[Any]] = set()
        self.failure: BaseException | None = None
        #: Whether a seat has ended early, since the app failed on spoiled values.
        self.has_lost_seats = False
        self._attended = attended
        self._model_decider = model_decider
        self._caller = caller
        self._models = [Models()]
        self._latencies: Latencies = defaultdict(Lateness)
        self._sessions: dict[str, _SessionAtPlay] = {}
        self._seat_tasks: dict[str, asyncio.Task[None]] = {}
        self._helping: dict[int | None, Occupant | None] = {}
        self._floor = Floor(lambda code: code not in self.playing or self.playing[code].is_asleep)

    async def start_ready_seats(self) -> None:
        """Start each seat that is ready, and stop those that have been paused or changed."""
        known = {(code, loop.occupant.seat.stint) for code, loop in self.playing.items()}

        def look() -> tuple[list[tuple[str, int, str]], list[Seat], dict[str, _SessionAtPlay]]:
            ready = seats.rows.select("participant_code", "stint", "session_code", state="ready")
            listed = [each for each in ready if not timers.is_paused(each[2])]
            # Most sweeps find nobody new, and need not load a thousand seats whole.
            has_new = any((code, stint) not in known for code, stint, _ in listed)
            # All at once: on a busy server, each further piece would queue for the lock again.
            loaded = {code: self._load_session(code) for code in {each[2] for each in listed}}
            return listed, seats.in_state("ready") if has_new else [], loaded

        listed, ready, loaded = await under_lock(look, FOR_A_PERSON)
        self._sessions |= loaded
        stints = {code: stint for code, stint, _ in listed}
        for code, loop in list(self.playing.items()):
            if stints.get(code) != loop.occupant.seat.stint:
                self._stop(code)
        new = stints.keys() - self.playing.keys()
        waiting = [seat for seat in ready if seat.participant_code in new]
        for seat in waiting:
            self._start(seat)
        if not self.tasks:
            self._sessions.clear()

    def start_helpers(self, wanted: list[Help]) -> None:
        """Answer each of these requests for help, unless that is under way."""
        for row in wanted:
            if row.id not in self._helping:
                self._helping[row.id] = None
                self._in_background(self._help(row))

    async def _help(self, row: Help) -> None:
        def load(alarm: Alarm) -> HelpForm | None:
            session = self._sessions[row.session_code] = self._load_session(row.session_code)
            speak(session.asking.language)
            return open_help(row, session.asking, session.texts, alarm)

        try:
            if form := await under_lock(partial(load, Alarm()), FOR_A_PERSON):
                self._helping[row.id] = form.occupant
                speak(form.occupant.asking.language)
                await self._decider(form.occupant.seat)(form)
        except SeatChanged:
            pass  # it is still wanted
        except Exception:
            logger.exception("The help for participant %s failed", row.participant_code)
            await under_lock(partial(helps.update, row, state="failed", reasoning="error"))
        finally:
            del self._helping[row.id]

    async def stop_seats(self, grace_seconds: float) -> None:
        """Make no new call, but log the replies to those in flight."""
        for code in list(self.playing):
            self._stop(code)
        for helper in filter(None, self._helping.values()):
            helper.is_retired = True
        if self.tasks and grace_seconds:
            await asyncio.wait(self.tasks, timeout=grace_seconds)
        running = list(self.tasks)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        self._sessions.clear()

    def rates(self) -> list[str]:
        return self._models[-1].rates()

    def reconnect(self) -> None:
        """Read keys and profiles afresh for the calls to come."""
        self._models.append(Models())
        for session in self._sessions.values():
            session.caller.models = self._models[-1]

    async def close(self) -> None:
        await self.stop_seats(0)
        for models in self._models:
            await models.close()

    def _load_session(self, code: str) -> _SessionAtPlay:
        """Loads a session. It keeps its caller, with the calls in flight, but may get new caps."""
        asking = Asking.from_config(config_of(code))
        if known := self._sessions.get(code):
            known.caller.budget.cap_usd = asking.budget_usd
            known.caller.budget.max_calls = asking.max_calls
            return _SessionAtPlay(asking, known.texts, known.caller)
        budget = calls.store.budget(asking.budget_usd, asking.max_calls, session_code=code)
        caller = self._caller or Caller(self._models[-1], budget, self._latencies)
        # Kept at once, so that a helper that starts meanwhile shares the caller.
        return self._sessions.setdefault(
            code, _SessionAtPlay(asking, sessions.texts_of(code), caller)
        )

    def _decider(self, seat: Seat) -> Decider:
        caller = self._sessions[seat.session_code].caller
        if seat.kind == "baseline":
            return decide_by_rule
        if seat.kind == "llm":
            own = ModelDecider(caller, self._in_background, stops_on_failure=not self._attended)
            return self._model_decider or own
        # An agent may make paid calls, which a preview must not.
        if self._model_decider:
            return partial(decide_by_rule, rule=RANDOM)
        return partial(decide_by_agent, caller)

    def _start(self, seat: Seat) -> None:
        session, decide = self._sessions[seat.session_code], self._decider(seat)
        guesses = seat.kind == "baseline" or self._model_decider
        asking = session.asking.for_guessing() if guesses else session.asking
        occupant = Occupant(seat, asking, session.texts, is_attended=self._attended)
        if not (guesses or seat.cohort):
            decide = partial(_unless_spoiled, decide)
        loop = SeatLoop(occupant, decide, self._floor)
        self.playing[seat.participant_code] = loop
        self._seat_tasks[seat.participant_code] = self._in_background(self._play(loop))

    def _stop(self, code: str) -> None:
        self.playing.pop(code).occupant.is_retired = True
        self._seat_tasks.pop(code).cancel()

    async def _play(self, loop: SeatLoop) -> None:
        seat = loop.occupant.seat
        speak(loop.occupant.asking.language)
        for failures in count():
            try:
                await loop.play()
                break
            except DeadlineMoved:
                continue
            except SeatChanged:
                break
            except Exception as error:
                if await self._ends_for_spoiled_play(seat, error):
                    break
                if not self._attended:
                    raise
                # Trying again costs no call: every reply is in the journal.
                pause = min(2 ** min(failures, 10), _MAX_PAUSE_SECONDS)
                where = f"P{seat.id_in_session} of {seat.session_code}"
                logger.exception("%s failed; trying again in %s s", where, pause)
                with suppress(Exception):  # the database itself may be what failed
                    await under_lock(
                        partial(seats.update, seat.participant_code, error=repr(error)[:500])
                    )
                await asyncio.sleep(pause)
        del self.playing[seat.participant_code], self._seat_tasks[seat.participant_code]

    async def _ends_for_spoiled_play(self, seat: Seat, error: Exception) -> bool:
        """Ends a seat whose app fails on oTree's zeros. Machines in other groups play on."""

        causes = causes_of_error(error)
        if not causes or seat.cohort or self._model_decider:
            return False

        def end() -> None:
            spoiled.note_lost(causes)
            seats.finish(seat.participant_code, error=repr(error)[:500])

        await under_lock(end)
        self.has_lost_seats = True
        logger.warning(
            "P%s ends, as the app fails on spoiled values: %a", seat.id_in_session, error
        )
        return True

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if not self._attended and not isinstance(error, OverBudget | SeatChanged):
            self.failure = self.failure or error


async def _unless_spoiled(decide: Decider, form: OpenForm) -> Step:
    """Buys no decision for a spoiled seat. That still turns its pages, so as to hold up nobody."""
    return await (form.give_up(spoiled.NOT_BOUGHT) if form.occupant.is_spoiled else decide(form))
