"""Plays a session that has no people in it, and says so if it cannot finish."""

import asyncio
import time
from collections.abc import Callable

from llm_bots.errors import LabError
from llm_bots.seat.calling import Caller
from llm_bots.seat.engine import Engine
from llm_bots.seat.loop import Decider

_STUCK_SECONDS = 5
# A game may let a group form once its members have waited for a while.
_STUCK_BY_ARRIVAL_SECONDS = 600


async def play_to_the_end(
    show_progress: Callable[[Engine], None] = lambda _: None,
    model_decider: Decider | None = None,
    caller: Caller | None = None,
) -> None:
    engine = Engine(attended=False, model_decider=model_decider, caller=caller)
    try:
        await engine.start_ready_seats()
        asleep_before = False
        while engine.tasks and not engine.failure:
            await asyncio.wait(engine.tasks, timeout=0.5, return_when=asyncio.FIRST_EXCEPTION)
            show_progress(engine)
            # Twice running, since a seat that has just been woken still looks asleep.
            if (asleep := _long_asleep(engine)) and asleep_before:
                raise LabError(
                    f"Every seat that is left waits on {asleep}, for seats that will not come. "
                    "Check the number of participants, and that each page before it has a button."
                )
            asleep_before = bool(asleep)
        if engine.failure:
            raise engine.failure
    finally:
        await engine.close()


def _long_asleep(engine: Engine) -> str:
    """The wait pages, if every seat has long been asleep on one."""
    loops = list(engine.playing.values())
    pages = [loop.asleep_on for loop in loops if loop.asleep_on]
    if not loops or len(pages) < len(loops):
        return ""
    limit = _STUCK_BY_ARRIVAL_SECONDS if any(p.by_arrival for p in pages) else _STUCK_SECONDS
    if time.monotonic() - max(loop.moved_at for loop in loops) < limit:
        return ""
    return ", ".join(sorted({page.page for page in pages}))
