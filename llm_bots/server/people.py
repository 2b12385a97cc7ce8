"""Follows each person through their pages, for their record and so that a model could take over."""

import json
import logging
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from llm_bots.answer import AnswerFormat
from llm_bots.checks import Config
from llm_bots.journal import events, screens, seats, sessions, visitors
from llm_bots.journal.seats import Seat
from llm_bots.kit.pages import ConsentPage
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.access.entrances import Notice, speak_to
from llm_bots.otree_internals.hooks import timeouts, timers
from llm_bots.otree_internals.hooks.drawing import OutgoingPage
from llm_bots.otree_internals.hooks.page_events import Posted
from llm_bots.otree_internals.hooks.schedules import pages_of
from llm_bots.otree_internals.hooks.submissions import Left
from llm_bots.otree_internals.hooks.visits import Shown, has_more_pages
from llm_bots.otree_internals.repairs import sockets
from llm_bots.prompt.memory import Screen
from llm_bots.seat import seeing
from llm_bots.seating import standing
from llm_bots.server import absence, browsers, endings, handover, resending, sources, told
from llm_bots.settings.shared import DEFAULTS

logger = logging.getLogger("llm_bots")

_texts_of = lru_cache(maxsize=32)(sessions.texts_of)

_CHAT_NOTE = '<p id="llm-chat" class="alert alert-warning" role="status"{hidden}>{note}</p>'


def arrived(participant: Any) -> bool:
    """Note that a person's seat has begun, and release the machines that waited for one.

    Return whether it was a person's seat that had not begun before.
    """
    seat = seats.find(participant.code)
    if seat is None or seat.state != "open":
        return False
    seats.update(seat.participant_code, state="present")
    is_online = participant.session.config["llm_online"]
    # If a recruit declines, their machines must still be unused for the next one.
    if not (is_online and issubclass(pages_of(participant.session.config)[0], ConsentPage)):
        seats.release(seat.session_code, seat.cohort if is_online else None)
    timeouts.open_page_later(participant)
    return True


def _release_after_consent(participant: Any) -> None:
    seat = seats.find(participant.code) if participant.session.config.get("llm_online") else None
    if seat and seat.kind == "human" and not standing.ending_of(seat, participant):
        seats.release(seat.session_code, seat.cohort)


def visit(participant_code: str, query: Mapping[str, str]) -> Notice | None:
    """Note that a browser is at this seat. Return a page if the seat is not theirs to play."""
    seat = seats.find(participant_code)
    if seat and not seat.came_at and (visitor := visitors.find_by_participant(participant_code)):
        standing.turn_away_if_late(visitor)  # it was given up on their way from the lobby
        seat = seats.find(participant_code)
    if seat is None:
        return endings.after_losing_a_seat(participant_code)
    participant = participants.find(participant_code)
    speak_to(participant)
    if seat.kind != "human":
        return endings.in_a_machines_seat(seat, participant, query)
    if seat.ending == "turned_away":
        return endings.without_a_group(seat, participant)
    if not seat.came_at:
        if standing.ending_of(seat, participant):
            return endings.too_late()
        if participant.visited and not participant.label:
            # oTree takes a label only at a link's first opening, which may have been the server's.
            participant.set_label(query.get("participant_label"))
        standing.record_coming(seat)
    sockets.note_heard_from(participant_code)
    if seat.absence in ("gone", "silent"):
        absence.note_return(seat)
    return None


def additions(page: OutgoingPage) -> tuple[str, str]:
    """Record a page as seen, and return the HTML for above its form and for its end."""
    participant = page.player.participant
    seat = seats.find(participant.code)
    if seat is None or not seat.cohort:
        return "", ""
    if seat.kind != "human":
        return told.note_page(seat, page)[0], ""
    shown, code, debriefing = page.read(), "", ""
    if _note_page(seat, shown, DEFAULTS | participant.session.config):
        seat = standing.finish(seat, participant)
        code, debriefing = endings.closing(seat, participant)
    if not page.is_for_a_browser and seat.absence:
        return "", ""  # nobody reads it
    about_others, version = told.note_page(seat, page)
    unsent = Notice("unsent", {}).html() if page.drops_unsent and shown.deadline else ""
    before = code + unsent + about_others
    if has_chat := '"is_for_group": true' in page.html and not _is_as_in_otree(seat, shown.app):
        note = browsers.about_the_chat(participant)
        before += _CHAT_NOTE.format(note=note, hidden="" if note else " hidden")
    data: dict[str, object] = {"told": version, "posted": int(page.is_answer_to_a_form)}
    data |= {"answers": json.dumps(page.answers)} if page.answers else {}
    after = debriefing + browsers.script(seat, participant, has_chat=has_chat, **data)
    # Where the app is as in oTree, it must get a form as often as oTree would give it.
    is_numbered = shown.form and (version or seat.has_help or not _is_as_in_otree(seat, shown.app))
    return before, after + (resending.form_number(seat) if is_numbered else "")


def _is_as_in_otree(seat: Seat, app: str) -> bool:
    """Say whether people alone play a plain app, which must then behave as in oTree.

    They must learn nothing of each other that the app does not tell them.
    """
    return not sources.knows_of_seats(app) and seats.is_among_people_alone(seat)


def wait_page_addition(participant: Any) -> str:
    _release_after_consent(participant)  # in case the app has skipped that page
    seat = seats.find(participant.code)
    return browsers.script(seat, participant) if seat else ""


def intercept(form: Posted) -> Any:
    """Return the page again if the form must not be taken as it is, and otherwise `None`."""
    seat = seats.find(form.page.participant.code)
    if seat is None:
        return None
    if not form.data.get("timeout_happened"):
        if not form.has_fields:
            return None
        return resending.repetition(seat, form) or resending.correction(seat, form)
    # A browser that has not heard of a stop, or of added time, runs out too early.
    may_be_early = timers.clock(seat.session_code).stops or events.seconds_added(seat)
    is_early = may_be_early and timers.has_time_left(form.page.participant)
    return resending.show_again(seat, form.page) if is_early else None


def note_leaving(page: Left) -> None:
    absence.note_leaving(page)
    if page.page_index == 1:
        _release_after_consent(page.participant)
    seat = seats.find(page.participant.code) if page.how != "sent" else None
    if seat and seat.holds_for_an_answer:
        handover.retry(seat)
    if seat and seat.state == "done" and participants.has_later_pages(page.participant):
        # It had ended on a page without a button, and has now been moved past that.
        state = "present" if seat.kind == "human" else "ready"
        ending = "" if seat.ending == "finished" else seat.ending
        seats.update(seat.participant_code, state=state, ending=ending)


def _note_page(seat: Seat, shown: Shown, config: Config) -> bool:
    """Store what the person sees, and say whether their session ends on this page."""
    is_stored = screens.is_stored(seat, shown.page_index) and not seat.told_is_stale
    # A helper reads the stored screen, and an app may have drawn something else at a reload.
    is_stored = is_stored and not seat.has_help
    if is_stored and not (shown.is_last or seat.state == "done"):
        return False
    try:
        view = seeing.see(seat.participant_code, shown)
        images, *_ = seeing.images_of(shown, view, sends=config["llm_images"] and not is_stored)
    except Exception:
        logger.exception("%s cannot be read for a model; the person can go on", shown.page)
        return False
    if not is_stored:
        # Consent, quiz and survey answers are the person's own, and go to no provider.
        keys = AnswerFormat(view.fields, "none").describe() if shown.is_decision else ""
        question = _texts_of(seat.session_code).say("question", keys=keys) if keys else ""
        place = (shown.page_index, shown.app, shown.round_number, shown.page)
        screens.remove(seat, shown.page_index)
        screens.add(
            seat, Screen(*place, view.title, view.blocks, question, images=images), view.fields
        )
    leads_on = view.can_submit or view.fields or shown.deadline
    if leads_on or shown.is_last:
        return not leads_on
    # A wrong guess is put right if they are moved on, but words once shown cannot be taken back.
    must_be_sure = endings.has_closing_words(seat, config)
    code = seat.participant_code
    return not (view.file_may_submit or has_more_pages(code, may_ask_the_app=must_be_sure))
