"""Runs page timers by the session's clock, which stands still in an outage or a pause."""

from collections.abc import Callable
from typing import Any

from otree.api import Page

from llm_bots._base.clock import Clock
from llm_bots.otree_internals.patching import Hook, around, replace

# oTree takes a browser's word that time is up if no more than this is left.
_SLACK_SECONDS = 2

_clock_of: list[Callable[[str], Clock]] = [lambda _: Clock()]


def use_clocks(clock_of: Callable[[str], Clock]) -> None:
    """Make each participant's stored deadline a time on `clock_of(session_code)`."""
    _clock_of[:] = [clock_of]

    @around(Page, "remaining_timeout_seconds_inner", Hook("Runs timers by the session's clock."))
    def remaining(original: Callable[[Any], float | None], page: Any) -> float | None:
        participant = page.participant
        if participant._timeout_page_index == participant._index_in_pages:
            return seconds_left(participant)
        if (seconds := original(page)) is not None:
            participant._timeout_expiration_time = now(participant._session_code) + seconds
        return seconds

    def is_past_timeout(page: Any) -> bool:
        left = seconds_left(page.participant)
        return left is not None and left < _SLACK_SECONDS

    replace(Page, "_is_past_timeout", is_past_timeout, Hook("Ends timers by the session's clock."))


def clock(session_code: str) -> Clock:
    return _clock_of[0](session_code)


def now(session_code: str) -> float:
    return clock(session_code).now()


def is_paused(session_code: str) -> bool:
    return clock(session_code).is_paused


def deadline(participant: Any) -> float | None:
    """Return when their page's timer ends, or `None` if it has none or has not been opened."""
    is_this_page = participant._timeout_page_index == participant._index_in_pages
    stored: float | None = participant._timeout_expiration_time
    return stored if is_this_page else None


def seconds_left(participant: Any) -> float | None:
    ends_at = deadline(participant)
    return None if ends_at is None else ends_at - now(participant._session_code)


def extend(participant: Any, seconds: float) -> bool:
    """Give more time on the page that they are on, and say whether it has a timer."""
    if has_timer := seconds_left(participant) is not None:
        participant._timeout_expiration_time += seconds
    return has_timer


def restart(participant: Any) -> None:
    """Have the timer of their page start afresh when the page is next opened."""
    participant._timeout_page_index = None


def end_soon(participant: Any) -> None:
    """Bring the timer so near its end that oTree believes a browser that says time is up."""
    extend(participant, _SLACK_SECONDS * 0.9 - (seconds_left(participant) or 0))


def has_time_left(participant: Any) -> bool:
    """Say whether the page has a timer, and it is too early for a browser to say it ended."""
    return (seconds_left(participant) or 0) >= _SLACK_SECONDS
