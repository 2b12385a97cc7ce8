"""Starts every seat that is ready, and keeps it going."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from llm_bots.config import Asking
from llm_bots.journal import calls, seats, sessions
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals.database import FOR_A_PERSON, turn
from llm_bots.otree_internals.releases import Alarm
from llm_bots.otree_internals.sessions import config_of
from llm_bots.prompt.texts import Texts
from llm_bots.providers import Models
from llm_bots.seat.budget import Budget
from llm_bots.seat.by_model import ModelDecider
from llm_bots.seat.by_rule import decide_by_rule
from llm_bots.seat.calling import Caller
from llm_bots.seat.desk import Desk
from llm_bots.seat.loop import Decider, SeatLoop

logger = logging.getLogger("llm_bots")

# Also finds a session made by `otree create_session`, in another process.
_SWEEP_SECONDS = 5
_MAX_PAUSE_SECONDS = 60


@dataclass(frozen=True)
class _Session:
    asking: Asking
    texts: Texts
    decide_by_model: Decider


class Engine:
    """`attended` is a live server, where a failing seat must not end anyone else's session."""

    def __init__(
        self, *, attended: bool, model_decider: Decider | None = None, caller: Caller | None = None
    ) -> None:
        self.playing: dict[str, SeatLoop] = {}
        self.tasks: set[asyncio.Task[Any]] = set()
        self.failure: BaseException | None = None
        self._attended = attended
        self._model_decider = model_decider
        self._caller = caller
        self._models = Models()
        self._sessions: dict[str, _Session] = {}
        self._alarm: Alarm | None = None

    def wake(self) -> None:
        """Look for seats that are ready, now. Safe from any thread."""
        if self._alarm:
            self._alarm.ring()

    async def serve(self) -> None:
        self._alarm = Alarm()
        try:
            await turn(calls.mark_interrupted)
            while True:
                try:
                    await self.start_ready_seats()
                except Exception:
                    logger.exception("Seats could not be started; trying again")
                await self._alarm.sleep(_SWEEP_SECONDS)
        finally:
            await self.close()

    async def start_ready_seats(self) -> None:
        ready = await turn(seats.ready, FOR_A_PERSON)
        active = {seat.session_code for seat in ready}
        self._sessions = {code: kept for code, kept in self._sessions.items() if code in active}
        for code in active - self._sessions.keys():
            self._sessions[code] = await turn(partial(self._load_session, code), FOR_A_PERSON)
        for seat in ready:
            if seat.participant_code not in self.playing:
                self._start(seat)

    async def close(self) -> None:
        running = list(self.tasks)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await self._models.close()

    def _load_session(self, code: str) -> _Session:
        asking = Asking.from_config(config_of(code))
        spent = calls.charged_usd(code) + sum(c.charged_usd for c in sessions.trial_calls(code))
        caller = self._caller or Caller(self._models, Budget(asking.budget_usd, spent))
        by_model = ModelDecider(caller, self._in_background, stops_on_failure=not self._attended)
        return _Session(asking, sessions.texts_of(code), self._model_decider or by_model)

    def _start(self, seat: Seat) -> None:
        session = self._sessions[seat.session_code]
        decide = session.decide_by_model if seat.kind == "llm" else decide_by_rule
        loop = SeatLoop(Desk(seat, session.asking, session.texts), decide)
        self.playing[seat.participant_code] = loop
        self._in_background(self._play(loop))

    async def _play(self, loop: SeatLoop) -> None:
        seat = loop.desk.seat
        for failures in count():
            try:
                await loop.play()
                break
            except Exception:
                if not self._attended:
                    raise
                # Trying again costs no call: every reply is in the journal.
                pause = min(2 ** min(failures, 10), _MAX_PAUSE_SECONDS)
                logger.exception(
                    "Seat P%s of session %s failed; trying again in %s s",
                    seat.id_in_session,
                    seat.session_code,
                    pause,
                )
                await asyncio.sleep(pause)
        del self.playing[seat.participant_code]

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.failure = self.failure or error
