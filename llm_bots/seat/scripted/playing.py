"""Chooses how a scripted page is played, and goes on without it if the browser cannot."""

import logging

from llm_bots.browser.tab import ScriptFailure
from llm_bots.seat.deciding import Decider
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading
from llm_bots.seat.scripted.in_real_time import InRealTime
from llm_bots.seat.scripted.in_virtual_time import InVirtualTime
from llm_bots.seat.scripted.steps import Steps
from llm_bots.seat.scripted.visit import Visit
from llm_bots.seat.talk.floor import Floor

logger = logging.getLogger("llm_bots")


async def play(occupant: Occupant, page: Reading, decide: Decider, floor: Floor) -> Step:
    visit = Visit(occupant, page)
    await occupant.under_lock(visit.begin)
    try:
        if not page.has_turns:
            return await Steps(visit, decide).play()
        live = InVirtualTime if visit.is_virtual else InRealTime
        return await live(visit, decide, floor).play()
    except ScriptFailure as failure:
        words = "The browser failed twice on %s (%s), so P%s goes on with no decision there."
        logger.warning(words, page.shown.name, failure, occupant.seat.id_in_session)
        return await visit.give_up("script_failed")
    finally:
        visit.tab.close()
