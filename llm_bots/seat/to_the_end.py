"""Plays a session that has no people in it, and says so if it cannot finish."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from llm_bots.calls.caller import Caller
from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import arrivals
from llm_bots.seat import dead_ends, seeing
from llm_bots.seat.deciding import Decider
from llm_bots.seat.engine import Engine

logger = logging.getLogger("llm_bots")

_STUCK_SECONDS = 5
# An app's own method may let a group form once its members have waited for a while.
_STUCK_BY_ARRIVAL_SECONDS = 600


async def play_to_the_end(
    show_progress: Callable[[Engine], None] = lambda _: None,
    model_decider: Decider | None = None,
    caller: Caller | None = None,
) -> None:
    engine = Engine(attended=False, model_decider=model_decider, caller=caller)
    try:
        await engine.start_ready_seats()
        sessions = {loop.occupant.seat.session_code for loop in engine.playing.values()}
        while await _until_nobody_moves(engine, show_progress):
            if not await under_lock(dead_ends.advance_the_last):
                is_rehearsal = model_decider is not None
                await under_lock(partial(dead_ends.settle, sessions, is_rehearsal=is_rehearsal))
                if engine.playing:
                    await _leave_ungrouped(engine)
                break
            await engine.start_ready_seats()
        if engine.failure:
            for warning in () if isinstance(engine.failure, LabError) else seeing.warnings():
                engine.failure.add_note(f"This may be why. {warning}")
            raise engine.failure
    finally:
        await engine.close()


async def _until_nobody_moves(engine: Engine, show_progress: Callable[[Engine], None]) -> bool:
    """Waits until no seat can move. False if a seat has failed."""
    standstill, was_final = _Standstill(engine), False
    while engine.tasks and not engine.failure:
        await asyncio.wait(engine.tasks, timeout=0.5, return_when=asyncio.FIRST_EXCEPTION)
        show_progress(engine)
        # Twice running, since a seat that has just been woken still looks asleep.
        if (is_final := await standstill.is_final()) and was_final:
            break
        was_final = is_final
    return not engine.failure


class _Standstill:
    """Watches for the time when every seat that is left sleeps on a wait page."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._state: object = None
        self._since = 0.0
        self._limit = _STUCK_SECONDS

    async def is_final(self) -> bool:
        playing = self._engine.playing
        if not playing or not all(loop.asleep_on for loop in playing.values()):
            return False
        state = (len(playing), max(loop.moved_at for loop in playing.values()))
        if state != self._state:
            self._state, self._since, self._limit = state, time.monotonic(), _STUCK_SECONDS
            # Nothing announces that the last seat has passed a by-arrival page by.
            if first := self._by_arrival()[:1]:
                playing[first[0]].occupant.alarm.ring()
        if time.monotonic() - self._since < self._limit:
            return False
        if self._limit == _STUCK_SECONDS and (app := await under_lock(self._app_with_own_method)):
            self._limit = _STUCK_BY_ARRIVAL_SECONDS
            logger.warning(
                "The seats that are left have no group. Waiting up to %s s, in case the "
                "group_by_arrival_time_method of %s lets them go on.",
                self._limit,
                app,
            )
        return self._limit == _STUCK_SECONDS or time.monotonic() - self._since >= self._limit

    def _by_arrival(self) -> list[str]:
        """Gives the seats that wait for a group by arrival, the furthest first."""
        loops = sorted(self._engine.playing.items(), key=lambda item: -item[1].page_index)
        return [code for code, loop in loops if loop.asleep_on and loop.asleep_on.by_arrival]

    def _app_with_own_method(self) -> str:
        apps = map(arrivals.current_app, self._by_arrival())
        return next(filter(arrivals.has_own_method, apps), "")


async def _leave_ungrouped(engine: Engine) -> None:
    """Ends the seats that found no group, as people would. Any other endless wait is an error."""
    pages = [loop.asleep_on for loop in engine.playing.values() if loop.asleep_on]
    names = ", ".join(sorted({page.page for page in pages}))
    if not (engine.has_lost_seats or all(page.by_arrival for page in pages)):
        raise LabError(
            f"Every seat that is left waits on {names}, for seats that will not come. "
            "Check the number of participants, and that each page before it has a button."
        )
    left = {code: loop.occupant.seat.id_in_session for code, loop in engine.playing.items()}

    def end() -> None:
        for code in left:
            seats.finish(code)

    await under_lock(end)
    who = ", ".join(f"P{number}" for number in sorted(left.values()))
    what = "waited in vain" if engine.has_lost_seats else "found no group"
    logger.warning("%s %s on %s, and ended there.", who, what, names)
