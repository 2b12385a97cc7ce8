"""Tells people, on their pages, how long others will wait for them and they for others."""

from collections.abc import Sequence
from typing import Any

from llm_bots.checks import Config
from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.language import gettext, ngettext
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
            gettext(
                "If you keep others waiting for {time}, the study can go on without you.",
                time=_span(limit),
            )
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
            gettext(
                "If no group has formed after {time}, you may leave with the fee.",
                time=_span(limit),
            )
        )
    elif limit and not wait_pages.forms_groups(seat.session_code, place.page_index):
        sentences += [_when_it_goes_on(config, limit), _about_a_fault(config, limit)]
    return _note(sentences)


def _when_it_goes_on(config: Config, limit: int) -> str:
    time = _span(limit)
    if config["llm_replace_after"]:
        return gettext("If someone stops responding, the study goes on after {time}.", time=time)
    return gettext(
        "If someone stops responding, the study goes on after {time}, or when the time for their "
        "page is up.",
        time=time,
    )


def _about_a_fault(config: Config, limit: int) -> str:
    """It is said whoever plays, as it must not tell whether any of them is a model."""
    if (longest := machines_limit(config)) > limit:
        return gettext("With a technical fault, it can take about {time}.", time=_span(longest))
    return gettext("With a technical fault, it can take longer.")


def _about_their_place(seat: Seat, config: Config) -> list[str]:
    is_reusable = visitors.has_snapshot(seat.session_code, seat.participant_code)
    if not is_reusable or leavers.is_relied_on(seat):
        return []
    away = _span(config["llm_away_seconds"])
    return [
        gettext(
            "Keep this page open: if it is closed for {time}, your place can go to someone else.",
            time=away,
        )
    ]


def _recruits_seat(participant: Any) -> Seat | None:
    seat = seats.find(participant.code)
    is_playing = seat and seat.state == "present"
    return seat if is_playing and visitors.find_by_participant(participant.code) else None


def _note(sentences: Sequence[str]) -> str:
    style = "small text-center mt-3 px-3"
    return f'<p id="llm-patience" class="{style}">{" ".join(sentences)}</p>' if sentences else ""


def _span(seconds: int) -> str:
    if seconds % 60:
        # Translators: this and the minutes fill {time}, always in the same grammatical case.
        return ngettext("{count} second", "{count} seconds", seconds)
    return ngettext("{count} minute", "{count} minutes", seconds // 60)
