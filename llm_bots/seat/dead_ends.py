"""Pages that have no button, although more follow. Every function here runs under the lock.

Such a page either waits for the experimenter, or keeps someone out.
"""

import logging
from functools import cache

from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants, templates
from llm_bots.otree_internals.files import load_stylesheet
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.otree_internals.sessions import config_of
from llm_bots.page import gaps, html_can_submit
from llm_bots.settings.shared import Asking

logger = logging.getLogger("llm_bots")


def is_one(code: str, shown: Shown) -> bool:
    """Tells whether more pages follow this one, which a person could not leave."""
    return not shown.is_last and visits.has_more_pages(code)


@cache
def warn(page: str) -> None:
    logger.warning(
        "%s has no button, so a machine's seat ends there, although more pages follow. "
        "On a server it goes on if you advance it.",
        page,
    )


def advance_the_last() -> bool:
    """Moves on the earliest seats, as the experimenter would. False if there is nobody to move."""
    waiting = {
        seat.participant_code: place.page_index
        for seat in seats.at_dead_ends()
        if _is_for_everyone(seat, place := participants.progress_of(seat.participant_code))
    }
    earliest = min(waiting.values(), default=None)
    for code in (code for code, index in waiting.items() if index == earliest):
        seats.update(code, state="ready", is_at_dead_end=False)
        visits.submit(code, waiting[code], None)
    return bool(waiting)


def _is_for_everyone(seat: Seat, place: participants.PageProgress) -> bool:
    config, page = config_of(seat.session_code), templates.find_page(place.app, place.page)
    if Asking.from_config(config).script_rules == 1:
        return False
    some_have_a_button = html_can_submit(
        templates.outline(place.app, page, config), load_stylesheet
    )
    return not some_have_a_button and bool(templates.is_shown(page, place.round_number, config))


def settle(session_codes: set[str], *, is_rehearsal: bool) -> None:
    """Warn of the seats that have ended on one. If all have, the rest was never played."""
    ended = [seat for seat in seats.at_dead_ends() if seat.session_code in session_codes]
    places = (participants.progress_of(seat.participant_code) for seat in ended)
    pages = dict.fromkeys(f"{place.app}.{place.page}" for place in places)
    for page in pages:
        warn(page)
    if is_rehearsal or not ended or len(ended) < len(seats.of_session(ended[-1].session_code)):
        return
    accepted = Asking.from_config(config_of(ended[-1].session_code)).accepted_gaps
    if refused := gaps.unaccepted((gaps.page_gap(page, "end") for page in pages), accepted):
        raise LabError(f"No seat has reached the end of the session. {gaps.refusal(refused)}")
