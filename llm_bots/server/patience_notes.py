"""Tells people, on their pages, how long others will wait for them and they for others."""

from collections.abc import Sequence
from typing import Any

from llm_bots.checks import Config
from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks import timers, wait_pages
from llm_bots.otree_internals.hooks.drawing import OutgoingPage
from llm_bots.server import leavers
from llm_bots.server.patience import is_ours_to_end, machines_limit, persons_limit
from llm_bots.settings.shared import DEFAULTS, wait_limit


def additions(page: OutgoingPage) -> tuple[str, str]:
    """Return a note for the end of a person's form, on what being away can cost them."""
    participant = page.player.participant
    seat, config = seats.find(participant.code), DEFAULTS | participant.session.config
    if not (page.is_for_a_browser and seat and seat.state == "present"):
        return "", ""
    # The limit also holds for someone at a desk, since a recruit may come to wait for them.
    if not (_recruits_seat(participant) or wait_limit(config)):
        return "", ""
    sentences, limit = _about_their_place(seat, config), persons_limit(config)
    # The words must not tell whether the others are people.
    if limit and timers.deadline(participant) is None and seats.count_kinds(seat).total() > 1:
        sentences.append(
            f"If you keep others waiting for {_span(limit)}, the study can go on without you."
        )
    return "", _note(sentences)


def wait_page_addition(participant: Any) -> str:
    if (seat := _recruits_seat(participant)) is None:
        return ""
    config = DEFAULTS | participant.session.config
    place = participants.progress_of(participant.code)
    sentences, limit = _about_their_place(seat, config), persons_limit(config)
    if wait_limit(config) and is_ours_to_end(seat, place):
        sentences.append(
            f"If no group has formed after {_span(limit)}, you may leave with the fee."
        )
    elif limit and not wait_pages.forms_groups(seat.session_code, place.page_index):
        own_timer = "" if config["llm_replace_after"] else ", or when the time for their page is up"
        sentences.append(
            f"If someone stops responding, the study goes on after {_span(limit)}{own_timer}."
        )
        # Said whoever plays, as it must not tell whether any of them is a model.
        longest = machines_limit(config)
        longer = f"about {_span(longest)}" if longest > limit else "longer"
        sentences.append(f"With a technical fault, it can take {longer}.")
    return _note(sentences)


def _about_their_place(seat: Seat, config: Config) -> list[str]:
    is_reusable = visitors.has_snapshot(seat.session_code, seat.participant_code)
    if not is_reusable or leavers.is_relied_on(seat):
        return []
    away = _span(config["llm_away_seconds"])
    return [f"Keep this page open: if it is closed for {away}, your place can go to someone else."]


def _recruits_seat(participant: Any) -> Seat | None:
    seat = seats.find(participant.code)
    is_playing = seat and seat.state == "present"
    return seat if is_playing and visitors.find_by_participant(participant.code) else None


def _note(sentences: Sequence[str]) -> str:
    style = "small text-center mt-3 px-3"
    return f'<p id="llm-patience" class="{style}">{" ".join(sentences)}</p>' if sentences else ""


def _span(seconds: int) -> str:
    count, unit = (seconds, "second") if seconds % 60 else (seconds // 60, "minute")
    return f"1 {unit}" if count == 1 else f"{count} {unit}s"
