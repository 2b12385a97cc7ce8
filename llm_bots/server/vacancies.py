"""Describes the people's seats to the lobby: who holds each, and whether it can be had."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.access import entrances, requests
from llm_bots.otree_internals.hooks import timers, wait_pages
from llm_bots.otree_internals.participants import PageProgress
from llm_bots.otree_internals.repairs import sockets
from llm_bots.seating import standing
from llm_bots.seating.admission import Holder, Place
from llm_bots.server import leavers
from llm_bots.settings.shared import DEFAULTS

# After this long without a page open, or once one has closed, a newcomer is asked to wait and see.
_DOUBTFUL_SECONDS = 5


def by_cohort(session: Any, due: Collection[str]) -> list[list[Place]]:
    """Return the people's places, in lists of those whose people have to begin together."""
    config, clock = DEFAULTS | session.config, timers.clock(session.code)
    away_seconds, progress = config["llm_away_seconds"], participants.progress(session.code)
    reusable = set(visitors.with_snapshots(session.code))
    # Their own request may be queuing behind this one.
    now = clock.at(requests.received_at())

    def place_of(seat: Seat) -> Place:
        code = seat.participant_code
        heard_at, has_no_page = sockets.last_heard(code)
        silence = now - clock.at(heard_at)
        holder: Holder = "here"
        # Someone who has missed a decision can still come back.
        if seat.ending or standing.ending_of(seat, progress[code]) not in (None, "left"):
            holder = "ended"
        elif silence >= away_seconds and not leavers.is_on_the_way(seat):
            holder = "gone"
        elif has_no_page or silence >= min(_DOUBTFUL_SECONDS, away_seconds):
            holder = "doubtful"
        is_wanted = holder != "here" or code in due
        can_be_given = code in reusable and is_wanted and leavers.is_dispensable(seat)
        free_since = now - silence + away_seconds if holder == "gone" else 0
        return Place(code, holder, can_be_given, free_since, is_due=code in due)

    people = [seat for seat in seats.of_session(session.code) if seat.kind == "human"]
    cohorts: dict[int, list[Place]] = {}
    if config["llm_online"]:
        for seat in people:
            place = Place(seat.participant_code) if seat.state == "open" else place_of(seat)
            cohorts.setdefault(seat.cohort, []).append(place)
        return list(cohorts.values())
    unused = dict.fromkeys([*entrances.unclaimed(session), *opened_in_vain(people, progress)])
    for seat in people:
        if seat.participant_code not in unused and seat.state != "open":
            cohorts.setdefault(seat.cohort, []).append(place_of(seat))
    return [[Place(code)] for code in unused] + _without_a_lobby(list(cohorts.values()), config)


def _without_a_lobby(cohorts: Sequence[list[Place]], config: dict[str, Any]) -> list[list[Place]]:
    """Split the cohorts into single places, as without a lobby people begin as they come.

    A cohort stays whole if it needs partners and all of them have left.
    """
    cohorts = [places for places in cohorts if any(place.can_be_given for place in places)]
    needs_partners = bool(cohorts) and wait_pages.has_fixed_groups(config)
    split = []
    for places in cohorts:
        company = [place for place in places if place.holder == "here" and not place.is_due][:1]
        if company or not needs_partners:
            split += [[place, *company] for place in places if place.can_be_given]
        else:
            split.append(places)
    return split


def opened_in_vain(seated: Sequence[Seat], progress: Mapping[str, PageProgress]) -> list[str]:
    """Return the seats that the lab opened for a latecomer, and that have missed nothing."""
    return [
        seat.participant_code
        for seat in seated
        if seat.kind == "human"
        and not seat.came_at
        and (place := progress[seat.participant_code]).page_index == 1
        and not (place.label or standing.ending_of(seat, place))
    ]
