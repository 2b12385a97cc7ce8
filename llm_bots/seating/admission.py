"""Decides who in the lobby gets which seat, and who is turned away.

`decide` reads nothing but its arguments, so it gives one answer whoever's request it runs in.
All times are on the session's clock.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Literal

Holder = Literal[
    "nobody",
    "here",
    "doubtful",  # their page has just closed or fallen silent
    "gone",
    "ended",  # their part is over
]
Refusal = Literal["unmatched", "surplus", "closed"]


@dataclass(frozen=True)
class Guest:
    """Someone who has come to the lobby, and has had no answer yet."""

    id: str
    first_seen: float
    #: When they came, or last came back.
    present_since: float
    last_seen: float
    deadline: float
    #: The room by which they came has closed.
    is_shut_out: bool = False


@dataclass(frozen=True)
class Place:
    """A seat that is meant for a person, and that no machine holds."""

    code: str
    holder: Holder = "nobody"
    #: Whether it can go to a guest, which it cannot once anything depends on its holder.
    can_be_given: bool = True
    free_since: float = -inf
    #: Its holder has kept another person waiting for as long as the session allows.
    is_due: bool = False


@dataclass(frozen=True)
class Rules:
    """The session's settings and circumstances on which the lobby's decisions depend."""

    #: A guest counts as there for this long after their page last asked.
    present_seconds: float
    #: Machines complete a cohort for a guest whose wait is over.
    fills: bool = False
    #: A machine takes a place that is due.
    replaces: bool = False
    #: When the last outage or pause ended. Anyone may have left during it.
    resumed_at: float = -inf


@dataclass
class Outcome:
    """What the lobby has decided for its guests and its places."""

    #: The code of each seated guest's place.
    seated: dict[str, str] = field(default_factory=dict)
    #: The places that go to machines.
    filled: list[str] = field(default_factory=list)
    refused: dict[str, Refusal] = field(default_factory=dict)
    #: Seats are to be given as soon as some guests have been heard from, or have lapsed.
    is_pending: bool = False


class _Opening:
    """The places that one cohort has to offer, and whether they can be given now."""

    def __init__(self, places: Sequence[Place]) -> None:
        self.has_company = any(p.holder == "here" and not p.is_due for p in places)
        free = [
            p
            for p in places
            if p.can_be_given and (p.is_due or p.holder not in ("here", "doubtful"))
        ]
        # Those who are there can play on without someone whose part has ended.
        idle = {p for p in places if p.holder == "ended" and self.has_company}
        self.needed = [p for p in free if p not in idle]
        self.places = [*self.needed, *(p for p in free if p in idle)]
        kept = set(places) - set(free) - idle
        self.is_open = bool(free) and all(p.holder == "here" for p in kept)
        is_over = {p.holder for p in kept} == {"ended"}
        self.may_open = not is_over and any(
            p.can_be_given and (p.is_due or p.holder != "here") for p in places
        )

    def rank(self) -> tuple[bool, int]:
        """Sort first the cohorts in which someone lacks a partner, then the least used.

        So a seat is taken from someone only in need.
        """
        return not self.has_company, sum(place.holder != "nobody" for place in self.places)


def decide(
    guests: Sequence[Guest], cohorts: Sequence[Sequence[Place]], rules: Rules, now: float
) -> Outcome:
    """Seat guests in their order of arrival, a cohort's free places all at once."""
    there = [guest for guest in guests if now - guest.last_seen <= rules.present_seconds]
    outcome = Outcome(refused={guest.id: "closed" for guest in there if guest.is_shut_out})
    queue = sorted((g for g in there if not g.is_shut_out), key=lambda g: (g.first_seen, g.id))
    openings = sorted(map(_Opening, cohorts), key=_Opening.rank)
    while queue:
        overdue_at = min(max(guest.deadline, guest.present_since) for guest in queue)
        opening = _next_opening(openings, len(queue), rules, is_overdue=overdue_at <= now)
        if opening is None:
            break
        chosen, queue = queue[: len(opening.places)], queue[len(opening.places) :]
        if not _have_answered(chosen, opening, rules, overdue_at):
            outcome.is_pending = True
            return outcome
        outcome.seated |= {g.id: p.code for g, p in zip(chosen, opening.places, strict=False)}
        outcome.filled += [place.code for place in opening.needed[len(chosen) :]]
        openings.remove(opening)
    hopeful = [opening for opening in openings if opening.may_open]
    why: Refusal = "unmatched" if any(opening.places for opening in hopeful) else "surplus"
    outcome.refused |= {g.id: why for g in queue if not hopeful or g.last_seen >= g.deadline}
    return outcome


def _next_opening(
    openings: Sequence[_Opening], guests: int, rules: Rules, *, is_overdue: bool
) -> _Opening | None:
    """Return an opening that these guests complete, or else one that machines may complete."""
    offered = [opening for opening in openings if opening.is_open]
    whole = [opening for opening in offered if len(opening.needed) <= guests]
    partial = [
        opening
        for opening in offered
        if (rules.fills and is_overdue) or (rules.replaces and _is_due(opening))
    ]
    return next(iter(whole or partial), None)


def _is_due(opening: _Opening) -> bool:
    return all(place.is_due for place in opening.needed)


def _have_answered(
    chosen: Sequence[Guest], opening: _Opening, rules: Rules, overdue_at: float
) -> bool:
    """Say whether each guest has been heard from since this seating became possible.

    So no group forms round a tab that closed before then. Nothing after `overdue_at` starts the
    roll call again, which ends every wait within `present_seconds` of its deadline.
    """
    is_short = len(chosen) < len(opening.needed) and not (rules.replaces and _is_due(opening))
    times = [*(g.present_since for g in chosen), *(p.free_since for p in opening.needed)]
    called_at = overdue_at if is_short else min(max(times), overdue_at)
    resumed_at = rules.resumed_at if rules.resumed_at < overdue_at else -inf
    return all(guest.last_seen >= called_at and guest.last_seen > resumed_at for guest in chosen)
