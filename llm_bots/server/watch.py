"""Notices people who are kept waiting, and for whom."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from llm_bots._base.clock import Clock
from llm_bots.journal import messages
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals.hooks import messaging, timers, wait_pages
from llm_bots.otree_internals.participants import PageProgress
from llm_bots.otree_internals.repairs import sockets
from llm_bots.page.hooks import REGISTERED

#: After a wait of this length, a session counts as abandoned.
GIVE_UP_SECONDS = 86_400


def waiting_people(
    seated: Sequence[Seat], progress: Mapping[str, PageProgress]
) -> Iterator[tuple[Seat, float]]:
    """Yield each person on a wait page, with the seconds for which they have waited."""
    clock_of = cache(timers.clock)
    for seat in seated:
        place = progress[seat.participant_code]
        if seat.state == "present" and place.is_waiting:
            seconds = clock_of(seat.session_code).seconds_since(place.since or 0)
            if seconds < GIVE_UP_SECONDS:
                yield seat, seconds


def people_in_silence(
    seated: Sequence[Seat], progress: Mapping[str, PageProgress]
) -> Iterator[tuple[Seat, float]]:
    """Yield each person on a declared live page, with the seconds of their group's silence."""
    live_pages = {page for (_, page), hooks in REGISTERED.items() if hooks.live}
    for seat in seated:
        place = progress[seat.participant_code]
        is_there = seat.state == "present" and place.page in live_pages
        if where := messaging.whereabouts(code=seat.participant_code) if is_there else None:
            since = max(place.since or 0, messages.last_time(where))
            yield seat, timers.clock(seat.session_code).seconds_since(since)


def seconds_away(seat: Seat, clock: Clock) -> float:
    """Return for how long the seat's person has had no page open."""
    return clock.seconds_since(sockets.last_heard(seat.participant_code)[0])


def holding_up(
    waiting: Iterable[tuple[Seat, float]],
    progress: Mapping[str, PageProgress],
    *,
    on_arrival: bool = True,
) -> dict[str, float]:
    """Return the longest wait that each participant causes these people, by their code.

    Whoever waits for someone who is waiting too waits for the same others. `on_arrival` counts a
    page that forms groups on arrival as a wait for everyone behind it.
    """
    gathered = cache(wait_pages.gathered_at)
    longest: dict[str, float] = {}
    seen: set[tuple[int, int]] = set()
    for seat, seconds in sorted(waiting, key=lambda each: -each[1]):
        waiters = [seat.participant_code]
        while waiters:
            code = waiters.pop()
            index = progress[code].page_index
            groups = gathered(seat.session_code, index, on_arrival=on_arrival)
            if code not in groups or (index, groups[code]) in seen:
                continue
            seen.add((index, groups[code]))
            for other, group in groups.items():
                if group == groups[code] and progress[other].page_index < index:
                    longest.setdefault(other, seconds)
                    if progress[other].is_waiting:
                        waiters.append(other)
    return longest
