"""Follows each person through their pages, so that a model could take over from them."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from llm_bots.answer import AnswerFormat
from llm_bots.disclosure import KINDS, disclosure_for, who_gets_the_earnings
from llm_bots.journal import screens, seats, sessions
from llm_bots.journal.seats import Seat
from llm_bots.live import endings
from llm_bots.otree_internals.visits import Shown, has_more_pages
from llm_bots.prompt.memory import Screen
from llm_bots.seat import seeing

logger = logging.getLogger("llm_bots")

_texts_of = lru_cache(maxsize=32)(sessions.texts_of)


def arrived(participant: Any) -> bool:
    """If it is a person who has begun, release the machines that were waiting for one."""
    seat = seats.find(participant.code)
    if seat is None or seat.state != "open":
        return False
    seats.update(seat.participant_code, state="present")
    is_online = participant.session.config["llm_online"]
    seats.release(seat.session_code, seat.cohort if is_online else None)
    return True


def additions(player: Any, get_page: Callable[[], Shown]) -> tuple[str, str]:
    """HTML for above and below a page's form."""
    seat = seats.find(player.participant.code)
    if seat is None or not seat.cohort:
        return "", ""
    sends_images = player.session.config.get("llm_images", True)
    has_ended = seat.kind == "human" and _note_page(seat, get_page(), sends_images)
    return _about_replacements(seat, player), (
        endings.closing(seat, player.participant) if has_ended else ""
    )


def _note_page(seat: Seat, shown: Shown, sends_images: bool) -> bool:
    """Store what the person sees. True if their session ends on it."""
    is_stored = screens.is_stored(seat, shown.page_index)
    if is_stored and not (shown.is_last or seat.state == "done"):
        return False
    try:
        view = seeing.see(seat.participant_code, shown)
        images, _ = seeing.images_of(view, sends=sends_images and not is_stored)
    except Exception:
        logger.exception("%s cannot be read for a model; the person can go on", shown.page)
        return False
    if not is_stored:
        # Consent, quiz and survey answers are the person's own, and go to no provider.
        keys = AnswerFormat(view.fields, "none").describe() if shown.is_decision else ""
        question = _texts_of(seat.session_code).say("question", keys=keys) if keys else ""
        place = (shown.page_index, shown.app, shown.round_number, shown.page)
        labels = {field.name: {c.value: c.label for c in field.choices} for field in view.fields}
        screens.add(seat, Screen(*place, view.title, view.blocks, question, images=images), labels)
    leads_on = view.can_submit or view.fields or shown.deadline
    has_ended = not leads_on and (
        shown.is_last or not (view.file_may_submit or has_more_pages(seat.participant_code))
    )
    if has_ended:
        seats.update(seat.participant_code, state="done")
    return has_ended


def _about_replacements(seat: Seat, player: Any) -> str:
    """A game may have named the others before one changed, so this stands on every later page."""
    replacements = seats.replacements(seat)
    if not replacements or disclosure_for(player) != "seats":
        return ""
    changes = Counter((other.first_kind, other.kind) for other in replacements)
    sentences = [
        f"One place that was meant for {KINDS[first][0]} is now taken by {KINDS[now][0]}."
        if count == 1
        else f"{count} places meant for {KINDS[first][1]} are now taken by {KINDS[now][1]}."
        for (first, now), count in sorted(changes.items())
    ]
    if seat.kind == "human":
        sentences.append(who_gets_the_earnings(player.session.config))
        if any(other.can_hand_back for other in replacements):
            sentences.append("If a person returns to their place, they get its earnings instead.")
    return f'<p class="alert alert-info" role="status">{" ".join(sentences)}</p>'
