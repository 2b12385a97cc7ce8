"""Keeps a scripted page's turns in the journal. Every method here runs under the lock."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.journal import calls, images, messages, screens, seats, turns
from llm_bots.journal.decisions import Note
from llm_bots.journal.turns import Kind, Turn
from llm_bots.language import ngettext
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.visits import Finished
from llm_bots.page.view import labels_of
from llm_bots.prompt.memory import Screen
from llm_bots.seat import seeing
from llm_bots.seat.deciding import Played
from llm_bots.seat.occupant import Occupant
from llm_bots.seat.reading import Reading
from llm_bots.seat.scripted.sight import Frame, Sight
from llm_bots.seat.scripted.step_fields import BrowserStep, StepFields
from llm_bots.seat.talk.room import MAX_NEW_LINES, Next, Room
from llm_bots.seat.talk.turn_fields import Move
from llm_bots.seat.talk.turn_form import TurnForm
from llm_bots.settings import baselines


class TabRoom(Room):
    """A room whose news and fields come from a browser's tab."""

    def __init__(self, occupant: Occupant, page: Reading, sight: Sight) -> None:
        super().__init__(occupant, page)
        self.page, self.sight = page, sight
        self.deadline = None if occupant.asking.has_virtual_time else page.shown.deadline
        #: What the next turn asks.
        self.offer = StepFields(sight.frame.drawn, required=(), buttons=())
        #: Lines that end the next turn's news.
        self.footnotes: Sequence[str] = ()
        #: Whether the last answer named a time at which to look, whatever has happened by then.
        self.looks_again = False
        #: Whether the page offers only Next, and nothing can come to change that.
        self.has_nothing_to_do = False
        #: Whether there has been something to press or fill in, for long enough for a person to do
        #: so.
        self.has_had_a_choice = False
        self._sends = 0

    def holds_no_decision(self) -> bool:
        """Say whether the page offered only Next, or the seat could only watch another act."""
        if self.has_nothing_to_do or not self.page.has_turns:
            return self.has_nothing_to_do
        if self.has_had_a_choice or self._shown.form or self._occupant.asking.script_rules == 1:
            return False
        # If nobody has acted, the lab may have missed the controls.
        where, index = self.where(), self._shown.page_index
        return any(
            seat.kind == "human" or messages.of_page(seat.participant_code, index)
            for seat in (self.company(where) if where else ())
            if seat.participant_code != self._place[0]
        )

    @property
    def ends_by_itself(self) -> bool:
        return True

    def is_due(self, rows: Sequence[Turn]) -> bool:
        is_careful = self._occupant.asking.script_rules > 1
        has_news = self.sight.has_more_than_the_time if is_careful else self.sight.has_news
        return (self.looks_again or has_news or super().is_due(rows)) and bool(self.offer.fields)

    def what_next(self, rows: Sequence[Turn]) -> Next:
        return Next.LEAVE if self.has_nothing_to_do else super().what_next(rows)

    def connect(self) -> None:
        """Mark the page as one that the seat takes part in."""
        if not self.rows():
            turns.add(Turn(*self._place, "load"))

    def close(self) -> None:
        """Store the last of the news. A turn that is still open reads as if it had never begun."""
        rows, seat = self.rows(), self._occupant.seat
        if rows and rows[-1].kind == "open":
            turns.update(rows[-1], kind="end", number=0)
            calls.mark_late(*self._place)
        seats.update(seat.participant_code, error="")
        self.add("end")

    def fields(self) -> StepFields:
        return self.offer

    def add(self, kind: Kind, *, notices: Sequence[str] = (), **values: Any) -> None:
        seat, rows = self._occupant.seat, self.rows()
        self.remember_screen()
        said, last_said = self._news(rows)
        labels = self._field_labels()
        lines, pictures = self.sight.take_news()
        if (surplus := len(lines) - 2 * MAX_NEW_LINES) > 0:
            gap = ngettext(
                "[{count} lines are left out.]", "[{count} lines are left out.]", surplus
            )
            lines[MAX_NEW_LINES:-MAX_NEW_LINES] = [gap]
        if seat.kind == "llm":
            seeing.note_unseen(self._shown.app, self._shown.page, [*self.sight.unseen], is_run=True)
        images.add(seat.session_code, pictures)
        turn = Turn(
            *self._place,
            kind,
            news=[*lines, *said, *(self.footnotes if kind == "open" else notices)],
            last_said=last_said,
            images=[[image.name, image.mark] for image in pictures],
            only_reads=not (self.page.has_turns or self._shown.form),
            field_labels=labels,
            **values,
        )
        turns.add(turn)

    def _field_labels(self) -> dict[str, str]:
        """Return the labels of the form's fields in the frames that are about to be told."""
        frames = (one for one in (*self.sight.untold, self.sight.frame) if isinstance(one, Frame))
        fields = (field for frame in frames for field in frame.drawn.view.fields)
        return labels_of(field for field in fields if field.name in self._shown.form)

    def _occasion_of_a_message(self) -> int:
        """Count each message as a new occasion, as a script may send the same one repeatedly."""
        self._sends += 1
        return self._sends

    def remember_screen(self) -> None:
        """Store the page as it first looked as the seat's screen. All that follows is news."""
        seat, shown, sight = self._occupant.seat, self._shown, self.sight
        if self.page.screens or not self._occupant.remembers:
            return
        first = next((one for one in sight.untold if isinstance(one, Frame)), sight.frame)
        place = (shown.page_index, shown.app, shown.round_number, shown.page)
        view = first.drawn.view
        screen = Screen(*place, view.title, view.blocks, "", "", first.images, has_turns=True)
        screen = replace(screen, field_labels=self._field_labels())
        if all(row.kind == "load" for row in self.rows()):
            screens.remove(seat, shown.page_index)  # a person may have been here first
            sight.begin_with(first)
        seen = screens.remember(seat, screen)
        self.page = replace(self.page, screens=seen, private=self._occupant.private_ids())

    def take_up(self) -> None:
        """Resume an open turn after a restart, and drop the news that it has already told."""
        self.remember_screen()
        self.sight.take_news()


class StepForm(TurnForm):
    """One step, as a form that only takes the answer.

    The tab carries it out, and `settle` then records it.
    """

    def __init__(
        self, occupant: Occupant, room: TabRoom, notices: Sequence[str], *, among_people: bool
    ) -> None:
        self._tab_room, self._offer = room, room.offer
        room.footnotes = notices
        self.answer: tuple[BrowserStep, Note] | None = None
        #: Why there is no answer.
        self.failure: Note | None = None
        rows = room.rows()
        if rows and rows[-1].kind == "open":
            room.take_up()
        else:
            room.remember_screen()
        page = replace(room.page, view=room.sight.frame.drawn.view, unseen=tuple(room.sight.unseen))
        super().__init__(occupant, page, room, among_people=among_people)
        if self.reading.screens and self._offer.is_a_plain_form:
            *past, current = self.reading.screens
            self.reading = replace(self.reading, screens=(*past, replace(current, is_turn=False)))

    def _series(self) -> int:
        """Number the step's calls, so that a first step with no turns is asked as any form is."""
        return self._number if self._tab_room.page.has_turns else self._number - 1

    def question(self, explain: Explain) -> str:
        if self._tab_room.page.has_turns and not self._offer.is_a_plain_form:
            return super().question(explain)
        if self._offer.is_a_plain_form:
            return self.occupant.question(self.reading.fields, explain)
        keys = AnswerFormat(self.reading.fields, explain).describe()
        return self.occupant.texts.say("talk_step", keys=keys)

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        """Let an app's rule fill in the fields of its form, and leave all else to chance."""
        chance, shown = self._offer.at_random(rng, speaks=is_stand_in), self.reading.shown
        fields = [one.name for one in self._offer.page_fields]
        if self._tab_room.page.has_turns or not fields or not set(fields) <= shown.form.keys():
            return baselines.RANDOM, chance
        player = visits.player_on(self.occupant.seat.participant_code, shown)
        view = self._tab_room.sight.frame.drawn.view
        used, values = baselines.play(
            rule, shown.app, baselines.Occasion(shown.page, player, view, rng)
        )
        if values is None:
            return used, chance
        own = {name: value for name, value in chance.items() if name not in fields}
        return used, own | {name: value for name, value in values.items() if name in fields}

    async def _take(self, move: Move, note: Note) -> Finished:
        if isinstance(move, BrowserStep):
            self.answer = move, note
        else:
            self.failure = note
        return Finished()

    def settle(self, sent: Sequence[Any] = (), *, is_late: bool = False) -> list[Any]:
        """Record the turn, and send what it made the page send. Call it under the lock."""
        step, note = self.answer or (Move({}, [], leaves=False), self.failure)
        where = self._room.where()
        if note:
            self._record_outcome(note, is_in_time=where is not None and not is_late)
        if not (where and note) or is_late:
            return []
        if self._tab_room.page.has_turns:
            pressed = isinstance(step, BrowserStep) and step.does_something
            later = self._room.take(where, self._turn, Move(step.said, list(sent), False), note)
            turns.update(self._turn, acted=pressed)
            return later
        turns.update(self._turn, kind="taken", stint=self.occupant.seat.stint, answer=note.answer)
        return []
