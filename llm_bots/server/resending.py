"""Sends a seat the page that it had before, in place of one that the app draws afresh.

An app's `vars_for_template` may draw a prize or count a visit, so the lab must not run it again.
"""

from typing import Any

from llm_bots.journal import seats, sent_pages
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import said_in
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks.drawing import Requested, SentPage
from llm_bots.otree_internals.hooks.page_events import Posted
from llm_bots.server import sources, told

_NUMBER_FIELD = "llm_form"


def keep(participant_code: str, page: SentPage) -> None:
    if seat := seats.find(participant_code):
        sent_pages.keep(participant_code, seat.kind, page)


def instead_of_drawing(page: Requested, is_wanted_again: bool) -> Any:
    """Return the response to a GET, or `None` if the app is to draw the page."""
    found = sent_pages.find(page.participant.code, page.page_index) if is_wanted_again else None
    if not found or not (seat := seats.find(page.participant.code)):
        return None
    sent, seat_kind = found
    if seat.kind == "human":
        return up_to_date(seat, page) if page.is_for_a_browser else page.as_it_was(sent)
    may_differ = sources.knows_of_seats(page.app) and (seat_kind != seat.kind or seat.told_is_stale)
    return None if page.is_live or may_differ else page.again(sent)


def up_to_date(seat: Seat, page: Requested) -> Any:
    """Return a person's page as it was sent, or afresh if its words on the others changed."""
    found = sent_pages.find(seat.participant_code, page.page_index)
    # What was drawn for a stand-in may call its decisions the reader's own.
    if found is None or (found[1] != seat.kind and sources.knows_of_seats(page.app)):
        return page.afresh()
    if seat.told_is_stale and sources.tells_who_plays(page.app):
        said = told.as_text(said_in(seat.participant_code, page.peek()))
        if said and said != seat.told_sentence:
            return page.afresh()
    return page.again(found[0])


def show_again(seat: Seat, page: Requested) -> Any:
    """Return the page in answer to a form that is not taken.

    A live page is drawn afresh, as it must show how things stand now.
    """
    return page.afresh() if page.is_live else up_to_date(seat, page)


def form_number(seat: Seat) -> str:
    """Return a hidden field by which `repetition` knows this form if it comes a second time."""
    number = sent_pages.forms_received(seat.participant_code)
    return f'<input type="hidden" name="{_NUMBER_FIELD}" value="{number}" autocomplete="off">'


def repetition(seat: Seat, form: Posted) -> Any:
    """Return the page again, if it has been sent back since this form was drawn.

    A reload, a double click or an older tab sends what was meant for the page as it was then:
    a first choice, or an answer from before a correction or an error.
    """
    if _NUMBER_FIELD not in form.data:
        return None
    received = sent_pages.forms_received(seat.participant_code)
    if form.data[_NUMBER_FIELD] != str(received):
        return show_again(seat, form.page)
    sent_pages.note_forms_received(seat.participant_code, received + 1)
    return None


def correction(seat: Seat, form: Posted) -> Any:
    """Return the page again, if what it said of the others is no longer what it would say."""
    current = str(seat.told_version or 0)
    seen = form.data.get(told.VERSION_FIELD, current)
    if not (seat.told_is_stale or seen != current):
        return None
    response, after = up_to_date(seat, form.page), seats.find(seat.participant_code)
    if not after or str(after.told_version or 0) == seen:
        return None
    return form.page.afresh() if form.page.is_live else response


def of_seat(session: Any, number: int) -> dict[str, Any]:
    """Return a seat's page for the console: its `html` if it was sent, and a `note` on it."""
    seat = seats.numbered(session.code, number)
    if seat is None:
        return {"html": "", "note": f"There is no seat {number}."}
    place = participants.progress_of(seat.participant_code)
    if found := sent_pages.find(seat.participant_code, place.page_index):
        note = "This is the page as it was sent, without its scripts and without what was typed."
        return {"html": found[0].whole, "note": note}
    if not place.page_index:
        note = "This seat has not begun."
    elif place.page_index > place.last_index:
        note = "This seat is past its last page."
    else:
        note = f"This seat is on {place.page}, which can be shown once the seat has loaded it."
    return {"html": "", "note": note}
