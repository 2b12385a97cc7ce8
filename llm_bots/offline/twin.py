"""Has a model answer each decision that a person faced, with their screens as its memory."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from llm_bots.answer import Explain
from llm_bots.errors import LabError
from llm_bots.journal import calls
from llm_bots.journal.calls import Call, messages_of
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks.visits import Finished, Shown
from llm_bots.page.view import Field, View
from llm_bots.prompt.memory import Screen
from llm_bots.prompt.texts import Texts
from llm_bots.seat.by_model import ModelDecider
from llm_bots.seat.calling import Caller
from llm_bots.seat.deciding import Played
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading
from llm_bots.seat.requests import make_request
from llm_bots.settings.shared import Asking

_AT_ONCE = 50


@dataclass(frozen=True)
class Faced:
    """A decision of a person's."""

    seat: Seat
    #: All that they had seen and chosen, ending with this page and their answer to it.
    screens: tuple[Screen, ...]
    fields: tuple[Field, ...]


class _TwinForm:
    """An `OpenForm` whose answer is taken down. It never holds the answer that it is to match."""

    def __init__(self, occupant: Occupant, faced: Faced, logged: Sequence[Call]) -> None:
        self.occupant = occupant
        self.note = Note("missing", occupant.seat.model)
        *past, screen = faced.screens
        shown = Shown(screen.page_index, screen.app, screen.round_number, screen.page, "", {})
        explain: Explain = "once" if occupant.asking.explains else "none"
        asked = replace(screen, question=occupant.question(faced.fields, explain), answer="")
        # A reply that was taken down in an earlier start is taken down again, and not bought again.
        made = tuple(
            replace(c, outcome="answered") if c.outcome == "accepted" else c for c in logged
        )
        view = View(screen.title, screen.blocks)
        self.reading = Reading(shown, view, faced.fields, explain, (*past, asked), made)

    def draws(self, *purpose: str | int) -> Random:
        return self.occupant.draws(self.reading.shown, "twin", *purpose)

    def question(self, explain: Explain) -> str:
        return self.occupant.question(self.reading.fields, explain)

    def require_seat(self) -> None:
        """The session is over, so the seat cannot change hands."""

    def is_closed(self) -> bool:
        return False

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        raise AssertionError("A twin has no fallback.")

    async def submit(self, values: Mapping[str, str], note: Note) -> Step:
        self.note = note
        if call := note.call:
            call.outcome = "accepted"
            await under_lock(partial(calls.save, call, "outcome"))
        return Finished()

    async def give_up(self, reason: str, fallback: str = "") -> Step:
        if reason == "budget":
            raise LabError("The budget is used up. Run it again with a larger --budget to go on.")
        if reason == "call_cap":
            raise LabError("The log to be replayed lacks a reply. Finish that run first.")
        self.note = replace(self.note, missing_reason=reason)
        return Finished()

    async def read_again(self) -> Step:
        raise AssertionError("No call is under way when a twin starts.")


async def ask_twins(
    decisions: Sequence[Faced],
    asking: Asking,
    texts: Texts,
    caller: Caller,
    take_down: Callable[[Faced, Note], None],
) -> None:
    """The calls go to the journal of the database in use, from which a later start goes on."""
    decide, room = (
        ModelDecider(caller, asyncio.create_task, stops_on_failure=True),
        asyncio.Semaphore(_AT_ONCE),
    )
    failures: list[Exception] = []

    async def ask(faced: Faced) -> None:
        place = (faced.seat.participant_code, faced.screens[-1].page_index)
        logged = await under_lock(partial(calls.of_page, *place))
        replies = [call for call in logged if call.outcome not in ("error", "interrupted")]
        # Earlier starts' failures count against no limit, though their numbers stay taken.
        logged = [call if call in replies else replace(call, stint=-1) for call in logged]
        form = _TwinForm(Occupant(faced.seat, asking, texts), faced, logged)
        first = (faced.seat.model, messages_of(make_request(form, [])[0]))
        if logged and (logged[0].model, logged[0].messages) != first:
            raise LabError("The folder holds twins with other screens or settings. Name a new one.")
        await decide(form)
        take_down(faced, form.note)

    async def ask_unless_stopped(faced: Faced) -> None:
        async with room:
            try:
                if not failures:
                    await ask(faced)
            except Exception as error:  # calls that are under way are still awaited and logged
                failures.append(error)

    await asyncio.gather(*map(ask_unless_stopped, decisions))
    if failures:
        raise failures[0]
