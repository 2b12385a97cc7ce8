"""Reads and acts on a chat or a live page for one seat. Every method runs under the lock."""

import asyncio
import json
import logging
import math
import time
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from llm_bots.journal import messages, seats, turns
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.journal.turns import Kind, Turn
from llm_bots.kit import authors
from llm_bots.language import ngettext
from llm_bots.otree_internals import database, groups, randomness
from llm_bots.otree_internals.hooks import messaging, visits
from llm_bots.otree_internals.hooks.messaging import Said, Whereabouts
from llm_bots.page import hooks
from llm_bots.seat.occupant import Occupant
from llm_bots.seat.reading import Reading
from llm_bots.seat.talk.turn_fields import MAX_MESSAGE_CHARACTERS, Move, TurnFields
from llm_bots.settings.shared import CHAT_TURNS, MOST_ASKED

logger = logging.getLogger("llm_bots")

# Beyond these, a participant who floods the page would fill the model's window.
MAX_NEW_LINES = 200
_MAX_SHOWN_CHARACTERS = 2 * MAX_MESSAGE_CHARACTERS
_MOST_SECONDS_FOR_THE_FORM = 30


class Next(IntEnum):
    """What a seat has to do, the most pressing first."""

    RESUME = 0
    LOAD = 1
    LEAVE = 2
    SPEAK = 3
    WAIT = 4


class Claim(NamedTuple):
    """A seat's claim to the floor. The least goes first."""

    #: When, in virtual time. A page without that claims 0, or infinity if it only waits.
    second: float
    move: Next
    #: The id of its last turn, so that whoever has been silent for longest speaks first.
    last_turn: int


class Room:
    """A chat or a live page as one seat has it."""

    def __init__(self, occupant: Occupant, reading: Reading) -> None:
        """Make it in the seat's own loop."""
        self._occupant, self._shown, self._loop = (
            occupant,
            reading.shown,
            asyncio.get_running_loop(),
        )
        self._place = (occupant.seat.participant_code, reading.shown.page_index)
        self._has_form, self._is_scripted = bool(reading.fields), reading.is_scripted
        self.chats = reading.view.chats
        self.channels = [chat.channel for chat in self.chats]
        self.live = live = hooks.hooks_of(reading.shown.app, reading.shown.page).live
        declared = live.can_leave if live else None
        self.can_leave = reading.view.has_button or self._has_form if declared is None else declared
        #: When the talk must end: at the page's timer, or soon enough before it for the form.
        self.deadline = deadline = reading.shown.deadline
        if deadline and not occupant.is_attended:
            self.deadline = math.inf  # it stands still during calls, which are all that takes time
        elif deadline and self._has_form:
            self.deadline = deadline - min((deadline - time.time()) / 3, _MOST_SECONDS_FOR_THE_FORM)

    @property
    def ends_by_itself(self) -> bool:
        return bool(self.live and self.live.is_over)

    @property
    def is_shared(self) -> bool:
        """Whether its live messages may reach the others in the group."""
        return (
            not self.live.solo if self.live else self._is_scripted and self._shown.has_live_method
        )

    def claim(self) -> Claim:
        rows = self.rows()
        move = self.what_next(rows)
        return Claim(math.inf if move == Next.WAIT else 0, move, self.last_turn(rows))

    def follow(self, claim: Claim) -> None:
        """Do nothing, as there is no virtual time to keep up with."""

    def last_turn(self, rows: Sequence[Turn]) -> int:
        return max((row.id for row in rows if row.kind == "taken"), default=0)

    def where(self) -> Whereabouts | None:
        """Return where the participant is, or `None` once they have been moved on."""
        where = messaging.whereabouts(code=self._place[0])
        return where if where and where.page_index == self._place[1] else None

    def group(self) -> list[str]:
        if self.live and self.live.solo and not self.chats:
            return [self._place[0]]
        return groups.codes_in_group(self._player())

    def company(self, where: Whereabouts) -> list[Seat]:
        """List the seats of all who could take part."""
        if not all(chat.is_for_group for chat in self.chats):
            return seats.of_session(where.session_code)
        return [seat for code in self.group() if (seat := seats.find(code))]

    def rows(self) -> list[Turn]:
        return turns.of_page(*self._place)

    def is_late(self) -> bool:
        return self.deadline is not None and self.deadline <= time.time()

    def what_next(self, rows: Sequence[Turn]) -> Next:
        last = rows[-1] if rows else None
        if self.is_late() or not self.where() or (last and last.leaves):
            return Next.LEAVE
        if last and last.kind == "open":
            return Next.RESUME
        if self.live and not rows:
            return Next.LOAD
        if self._is_over():
            return Next.LEAVE
        if not self.has_turns_left(rows):
            return Next.LEAVE if self.can_leave else Next.WAIT
        return Next.SPEAK if self.is_due(rows) else Next.WAIT

    def is_due(self, rows: Sequence[Turn]) -> bool:
        last = rows[-1] if rows else None
        # The experimenter's Retry begins a stint, and gives a turn.
        is_answered = last and (last.kind, last.stint) == ("taken", self._occupant.seat.stint)
        has_cause = not (last and is_answered) or last.acted or self._news(rows)[0]
        return bool(has_cause and self.fields().fields)

    def has_turns_left(self, rows: Sequence[Turn]) -> bool:
        return self.turns_taken(rows) < self.max_turns

    @property
    def max_turns(self) -> int:
        if (chosen := self._occupant.asking.max_turns) is not None:
            return chosen
        is_live = self.live or (self._is_scripted and self._shown.has_live_method)
        return MOST_ASKED if is_live else CHAT_TURNS

    def has_no_end(self) -> bool:
        """Say whether the lab's own limit on turns, not the user's, has cut the task short."""
        is_ours = self._occupant.asking.max_turns is None and self.max_turns == MOST_ASKED
        return is_ours and not self.has_turns_left(self.rows())

    def turns_taken(self, rows: Sequence[Turn]) -> int:
        return sum((row.kind, row.stint) == ("taken", self._occupant.seat.stint) for row in rows)

    def is_spoken_to(self, rows: Sequence[Turn]) -> bool:
        return any(said.participant_code != self._place[0] for said in self._said(rows))

    def fields(self) -> TurnFields:
        actions = self.live.actions_of(self._player()) if self.live else ()
        return TurnFields(self.chats, actions, can_leave=self.can_leave, has_form=self._has_form)

    def add(self, kind: Kind, *, notices: Sequence[str] = (), **values: Any) -> None:
        """Store a row with all that is new on the screen."""
        news, last_said = self._news(self.rows())
        turns.mark_read(*self._place)
        turns.add(Turn(*self._place, kind, news=[*news, *notices], last_said=last_said, **values))

    def load(self) -> list[Any]:
        """Send the page's first messages, or return them if its live method is asynchronous."""
        if not (self.where() and self.live):
            return []
        turns.add(Turn(*self._place, "load"))
        return self.relay(list(self.live.first_messages(self._player())))

    def relay(self, sent: Sequence[Any]) -> list[Any]:
        """Send the page's own messages, or return them if the live method is asynchronous."""
        if not ((where := self.where()) and sent):
            return []
        if messaging.is_async(self._place[0]):
            return list(sent)
        for data in sent:
            self._send(where, data)
        return []

    def take(self, where: Whereabouts, turn: Turn, move: Move, note: Note) -> list[Any]:
        """Carry out a move, and return any messages left for an asynchronous live method."""
        outcome = {"answer": note.answer, "acted": bool(move.sent), "leaves": move.leaves}
        turns.update(turn, kind="taken", stint=self._occupant.seat.stint, **outcome)
        names = ("decided_by", "model", "reasoning", "missing_reason", "fallback")
        sender = {"turn": turn.number, **{name: getattr(note, name) for name in names}}
        for chat, body in move.said.items():
            messaging.say(self._place[0], chat.channel, chat.nickname, body, self._loop)
            messages.add(where, "chat", chat.channel, body, **sender)
        is_async = bool(move.sent) and messaging.is_async(self._place[0])
        for data in move.sent:
            error = "" if is_async else self._send(where, data)
            messages.add(
                where, "live", "", messaging.as_a_browser_has_it(data), error=error, **sender
            )
        if not (move.said or move.sent):
            self._note_nothing(where, **sender)
        return move.sent if is_async else []

    def end(self) -> bool:
        """End the talk. Return whether the page must time out, as a person could not leave."""
        rows, seat = self.rows(), self._occupant.seat
        is_over = self._is_over()
        if not (is_over or self.has_turns_left(rows) or rows[-1].leaves):
            self.note_turn_limit(rows)
        seats.update(seat.participant_code, error="")
        if rows and rows[-1].kind == "open":
            # Cut off by the timer. It reads as if it had never begun, as it does in a replay.
            news, last_said = self._news(rows)
            turns.mark_read(*self._place)
            all_news = [*rows[-1].news, *news]
            turns.update(rows[-1], kind="end", number=0, news=all_news, last_said=last_said)
        else:
            self.add("end")
        if self.is_late() or self.can_leave:
            return self.is_late()
        return self.deadline is not None if is_over is None else not is_over

    def note_turn_limit(self, rows: Sequence[Turn]) -> None:
        seat = self._occupant.seat
        if seat.kind == "llm" and (where := self.where()):
            why = {"decided_by": "missing", "missing_reason": "turn_limit", "model": seat.model}
            self._note_nothing(where, turn=max(row.number for row in rows) + 1, **why)

    def _is_over(self) -> bool | None:
        """Ask the page's `is_over`, or return `None` if its author has given none."""
        is_over = self.live.is_over if self.live else None
        return bool(is_over(self._player())) if is_over else None

    def _note_nothing(self, where: Whereabouts, **sender: Any) -> None:
        messages.add(where, "nothing", self.channels[0] if self.chats else "", None, **sender)

    def _send(self, where: Whereabouts, data: Any) -> str:
        occasion = self._occasion_of_a_message()
        try:
            with randomness.seeded_message(where.participant_code, occasion, repr(data)):
                messaging.call_live_method(where, data, self._loop)
        except Exception as error:
            if not database.is_usable():
                raise
            return report_live_error(where, error)
        return ""

    def _occasion_of_a_message(self) -> int:
        """Return the number that, together with a message, seeds the app's draws."""
        return sum(row.kind == "taken" for row in self.rows())

    def _news(self, rows: Sequence[Turn]) -> tuple[list[str], int]:
        said = self._said(rows)
        has_spoken = any(row.kind == "taken" for row in rows)
        marked = authors.nicknames(self._place[0], said)
        lines = [
            self._line(each, marked.get(each.id))
            for each in said
            # What it has sent from this page is among its answers already.
            if not (has_spoken and each.participant_code == self._place[0])
        ]
        if self.live and (unread := turns.unread(*self._place)):
            player = self._player()
            lines += [hooks.said(text) for data in unread if (text := self.live.show(player, data))]
        if (surplus := len(lines) - MAX_NEW_LINES) > 0:
            gap = ngettext(
                "[{count} earlier lines are left out.]",
                "[{count} earlier lines are left out.]",
                surplus,
            )
            lines = [gap, *lines[surplus:]]
        return lines, said[-1].id if said else rows[-1].last_said if rows else 0

    def _said(self, rows: Sequence[Turn]) -> list[Said]:
        return messaging.said_since(self.channels, rows[-1].last_said if rows else 0)

    def _line(self, said: Said, marked: str | None) -> str:
        chat = self.chats[self.channels.index(said.channel)]
        name = chat.own_nickname if said.participant_code == self._place[0] else said.nickname
        name = marked or name
        body = said.body or ""
        if len(body) > _MAX_SHOWN_CHARACTERS:
            body = body[:_MAX_SHOWN_CHARACTERS] + "…"
        # Quoted, so that nobody can type a line in another's name.
        return f"[{chat.words}] {' '.join(name.split())}: {json.dumps(body, ensure_ascii=False)}"

    def _player(self) -> Any:
        return visits.player_on(self._place[0], self._shown)


def report_live_error(where: Whereabouts, error: Exception) -> str:
    """Log a live method's error and return its text. The seat goes on, as a person would."""
    logger.warning("The live_method of %s.%s raised %a", where.app, where.page, error)
    return repr(error)[:500]
