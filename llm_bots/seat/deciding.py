"""Defines a decider, and all that it is given: one form that awaits an answer."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from llm_bots.answer import Explain
from llm_bots.journal.decisions import Note
from llm_bots.otree_internals.hooks.visits import Finished
from llm_bots.page.view import View
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading

#: The rule that really decided, and its values. `None` is any valid answer, at random.
Played = tuple[str, Mapping[str, object] | None]


@dataclass(frozen=True)
class Rejected:
    """Says that the form came back with errors."""

    view: View


class OpenForm(Protocol):
    """Takes an answer: a page's own form, a turn of a chat or a live page, or a person's help.

    Its plain methods are called under oTree's lock. The asynchronous ones take the lock.
    """

    occupant: Occupant
    reading: Reading

    def draws(self, *purpose: str | int) -> Random:
        """Gives a generator that is the same for this form in every run with this seed."""

    def question(self, explain: Explain) -> str:
        """Gives the words that ask a model for the answer."""

    def require_seat(self) -> None:
        """Raise `SeatChanged` if the occupant may no longer answer."""
        self.occupant.require_seat()

    def is_closed(self) -> bool:
        """Tells whether an answer would come too late."""

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        """Put the form to a rule. A stand-in takes a model's place, in a preview."""

    async def submit(self, values: Mapping[str, str], note: Note) -> Step | Rejected:
        """Send the answer, and store the note with it."""

    async def give_up(self, reason: str, fallback: str = "") -> Step:
        """Go on with no answer, and store why."""

    async def read_again(self) -> Step:
        """Leave the form open, and see how things stand. A turn or a help is taken up afresh."""
        return Finished()


#: Answers a form, as a model or a rule. It ends by one of the form's last three methods.
Decider = Callable[[OpenForm], Coroutine[Any, Any, Step]]
