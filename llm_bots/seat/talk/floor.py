"""Lets machines speak one at a time and in a fixed order, so that a run can be replayed.

The floor is given only while all who could take part are at rest. What each one has seen by its
turn then depends on the replies alone, and not on how long they took.
"""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import database
from llm_bots.seat.talk.room import Claim, Next, Room

_LOOK_SECONDS = 0.05


class Claimant(Protocol):
    """What the floor needs of a seat in order to choose who goes next."""

    def is_late(self) -> bool: ...

    def claim(self) -> Claim:
        """Say what the seat would do next, and when. It is called under the lock."""

    def follow(self, claim: Claim) -> None:
        """Take note that this claim, its own or another's, has been given the floor."""


@dataclass(eq=False)
class Speaker:
    """A seat that waits for the floor."""

    code: str
    id_in_session: int
    page_index: int
    claimant: Claimant
    #: The codes of all who must be at rest, and the channels that it shares with its hearers.
    company: frozenset[str]
    links: frozenset[str]
    given: asyncio.Future[Next] = field(init=False)


def speaker_in(room: Room, seat: Seat) -> Speaker | None:
    """Make a seat's `Speaker`, or `None` if it has been moved on. Call it under the lock."""
    if not (where := room.where()):
        return None
    company = frozenset(each.participant_code for each in room.company(where))
    links = {seat.participant_code, *room.channels}
    if room.is_shared:
        links.add(f"{where.session_code} {where.page_index} {where.group}")
    place = (seat.participant_code, seat.id_in_session, where.page_index)
    return Speaker(*place, room, company, frozenset(links))


class Floor:
    """Gives the turn to one waiting seat at a time, among those who hear each other."""

    def __init__(self, is_idle: Callable[[str], bool]) -> None:
        """Make a floor. `is_idle(code)` says if a seat sleeps on a wait page or is not playing."""
        self._is_idle = is_idle
        self._waiting: dict[str, Speaker] = {}
        self._holding: set[str] = set()
        #: The page of each seat that is talking with people, and so needs no floor.
        self._apart: dict[str, int] = {}
        self._chair: asyncio.Task[None] | None = None
        self._has_newcomer = asyncio.Event()

    def is_waiting(self, code: str) -> bool:
        return code in self._waiting

    async def wait(self, speaker: Speaker) -> Next:
        """Wait for the floor, and return what to do. `WAIT` means nobody has more to say."""
        self.give_back(speaker.code)
        speaker.given = asyncio.get_running_loop().create_future()
        self._waiting[speaker.code] = speaker
        self._has_newcomer.set()
        if self._chair is None or self._chair.done():
            self._chair = asyncio.create_task(self._preside())
        try:
            return await speaker.given
        finally:
            if self._waiting.get(speaker.code) is speaker:
                del self._waiting[speaker.code]

    def give_back(self, code: str) -> None:
        self._holding.discard(code)
        self._apart.pop(code, None)

    def stand_apart(self, code: str, page_index: int) -> None:
        self._apart[code] = page_index

    async def _preside(self) -> None:
        while self._waiting:
            self._has_newcomer.clear()
            ready = []
            for room in _rooms(self._waiting.values()):
                if self._is_at_rest(room):
                    ready.append(room)
                    continue
                for speaker in room:
                    # Not in the middle of another's turn, whose words it would hear in a replay.
                    if speaker.claimant.is_late() and self._holding.isdisjoint(speaker.company):
                        self._give(speaker, Next.LEAVE)
            for room in _innermost(ready):
                await self._choose(room)
            if not ready:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        await self._has_newcomer.wait()

    def _is_at_rest(self, room: list[Speaker]) -> bool:
        """Say whether all who could join are at rest.

        One who talks on an earlier page is still to come.
        """
        earliest = min(speaker.page_index for speaker in room)

        def is_at_rest(code: str) -> bool:
            page = (
                self._waiting[code].page_index if code in self._waiting else self._apart.get(code)
            )
            return self._is_idle(code) if page is None else page >= earliest

        return all(all(map(is_at_rest, company)) for company in {each.company for each in room})

    async def _choose(self, speakers: list[Speaker]) -> None:
        try:
            claims = await database.under_lock(lambda: {s: s.claimant.claim() for s in speakers})
        except Exception as error:  # such as an author's hook that fails
            for speaker in speakers:
                self._give(speaker, error)
            return
        first = min(speakers, key=lambda speaker: (claims[speaker], speaker.id_in_session))
        move = claims[first].move
        for speaker in speakers:
            speaker.claimant.follow(claims[first])
        for speaker in speakers if move == Next.WAIT else [first]:
            self._give(speaker, move)

    def _give(self, speaker: Speaker, outcome: Next | Exception) -> None:
        if self._waiting.get(speaker.code) is not speaker or speaker.given.done():
            return  # it has been paused meanwhile
        del self._waiting[speaker.code]
        self._holding.add(speaker.code)
        if isinstance(outcome, Exception):
            speaker.given.set_exception(outcome)
        else:
            speaker.given.set_result(outcome)


def _innermost(rooms: list[list[Speaker]]) -> list[list[Speaker]]:
    """Keep the rooms with no smaller one inside.

    A group's talk does not wait for the session's, so the session's must wait for it.
    """
    sized = [(max((speaker.company for speaker in room), key=len), room) for room in rooms]
    smallest = min((len(company) for company, _ in sized), default=0)
    return [
        room
        for company, room in sized
        if len(company) == smallest
        or not any(len(inner) < len(company) and inner <= company for inner, _ in sized)
    ]


def _rooms(speakers: Iterable[Speaker]) -> list[list[Speaker]]:
    """Group the speakers who hear each other, directly or through a third."""
    by_link: dict[str, list[Speaker]] = {}
    for speaker in speakers:
        found = {id(room): room for link in speaker.links if (room := by_link.get(link))}
        room, *smaller = sorted([*found.values(), [speaker]], key=len, reverse=True)
        newcomers = [member for other in smaller for member in other]
        room += newcomers
        by_link |= {link: room for member in (speaker, *newcomers) for link in member.links}
    return list({id(room): room for room in by_link.values()}.values())
