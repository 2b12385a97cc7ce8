"""Puts a person's form to the model or rule that helps them.

Advice and replies are stored for the person's page to show. Only a delegated form is submitted.
"""

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from random import Random

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.calls.record import Series
from llm_bots.journal import calls, helps, recording, screens, seats, sent_pages
from llm_bots.journal.decisions import Note
from llm_bots.journal.helps import Help
from llm_bots.journal.seats import Seat
from llm_bots.language import gettext
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks import timers, visits
from llm_bots.otree_internals.hooks.visits import Finished, Shown
from llm_bots.otree_internals.repairs.releases import Alarm
from llm_bots.page.view import WAITING, Field, labels_of
from llm_bots.prompt.memory import Exchange
from llm_bots.prompt.texts import Texts
from llm_bots.seat import seeing
from llm_bots.seat.deciding import OpenForm, Played, Rejected
from llm_bots.seat.not_taken import NotTaken, blaming_the_answer, send_back
from llm_bots.seat.occupant import Occupant, SeatChanged, Step
from llm_bots.seat.page_form import PageForm, complaint
from llm_bots.seat.reading import Reading
from llm_bots.settings.agents import kind_of
from llm_bots.settings.shared import Asking


def _reply() -> tuple[Field, ...]:
    # Translators: What a helper's reply is to hold. "Them" is the one participant who has asked.
    label = gettext("your answer to them")
    return (Field("reply", label, "text", max_length=2000, is_multiline=True),)


def open_help(row: Help, asking: Asking, texts: Texts, alarm: Alarm) -> "HelpForm | None":
    """Call it under the lock. `None` if the person no longer needs this help."""
    if row not in helps.of_page(row.participant_code, row.page_index):
        return None  # it has been given since it was listed
    seat = seats.find(row.participant_code)
    if (
        seat
        and _is_on_the_page(seat, row)
        and sent_pages.find(row.participant_code, row.page_index)
    ):
        shown = visits.open_page(seat.participant_code)
        if isinstance(shown, Shown) and screens.is_stored(seat, row.page_index):
            helper = replace(seat, kind=kind_of(row.model), model=row.model, partners_a_person=True)
            # The page names the helper, so nobody else may answer for it.
            alone = replace(asking, on_failure="retry", fallback_model=None)
            if row.kind == "delegate":  # the person's time is kept for as long as this takes
                ends_at = shown.deadline or time.time() + asking.call_seconds
                shown = replace(shown, deadline=ends_at + asking.last_hold_seconds)
            return HelpForm(Occupant(helper, alone, texts, alarm=alarm), shown, row)
    helps.update(row, state="failed", reasoning="late")
    for call in calls.of_page(row.participant_code, row.page_index, Series.of_help(row.number)):
        if call.outcome == "answered":
            calls.save(replace(call, outcome="late"), "outcome")
    return None


def _is_on_the_page(seat: Seat, row: Help) -> bool:
    index = participants.progress_of(seat.participant_code).page_index
    return seat.kind == "human" and index == row.page_index


class HelpForm(OpenForm):
    """Takes a helper's answer, as an `OpenForm`. `Finished` means that help was given or failed."""

    def __init__(self, occupant: Occupant, shown: Shown, row: Help) -> None:
        self.occupant, self._row = occupant, row
        view = seeing.see(row.participant_code, shown)
        listed = tuple(occupant.listed(field, shown, "help") for field in view.fields)
        explain: Explain = "none" if row.kind == "chat" or occupant.seat.kind != "llm" else "once"
        fields, series = _reply() if row.kind == "chat" else listed, Series.of_help(row.number)
        self.reading = Reading(shown, view, fields, explain, series=series)
        *past, current = (
            s for s in screens.of_seat(occupant.seat) if s.page_index <= row.page_index
        )
        earlier = [
            Exchange((), self._words(one, explain), json.dumps(one.answer, ensure_ascii=False))
            for one in helps.of_page(row.participant_code, row.page_index)
            if (one.kind, one.state) == ("chat", "given")
        ]
        if row.kind != "chat":
            earlier.append(Exchange((), field_labels=labels_of(fields)))
        current = replace(current, question=self.question(explain), exchanges=tuple(earlier))
        self.reading = replace(
            self.reading,
            screens=(*past, replace(current, is_turn=True)),
            calls=tuple(calls.of_page(row.participant_code, row.page_index, series)),
            private=occupant.private_ids(),
            unseen=view.unseen,
        )

    def draws(self, *purpose: str | int) -> Random:
        return self.occupant.draws(self.reading.shown, "help", self._row.number, *purpose)

    def question(self, explain: Explain) -> str:
        return self._words(self._row, explain)

    def _words(self, row: Help, explain: Explain) -> str:
        keys = AnswerFormat(self.reading.fields, explain).describe()
        quoted = json.dumps(row.asked, ensure_ascii=False)
        return self.occupant.texts.say(f"help_{row.kind}", keys=keys, text=quoted)

    def require_seat(self) -> None:
        if self.occupant.is_retired or timers.is_paused(self._row.session_code):
            raise SeatChanged

    def is_closed(self) -> bool:
        seat = seats.find(self._row.participant_code)
        return not (seat and _is_on_the_page(seat, self._row))

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        return PageForm(self.occupant, self.reading).play_rule(rule, rng, is_stand_in=is_stand_in)

    async def submit(self, values: Mapping[str, str], note: Note) -> Step | Rejected:
        try:
            return await self.occupant.under_lock(partial(self._give, values, note))
        except NotTaken as failure:
            return await send_back(self.occupant, self.reading, note, failure)

    def _give(self, values: Mapping[str, str], note: Note) -> Step | Rejected:
        self.require_seat()
        row, call, is_late = self._row, note.call, self.is_closed()
        result: Step | Rejected = Finished()
        outcome, error = "late" if is_late else "accepted", ""
        if row.kind == "delegate" and not is_late and WAITING.value not in values.values():
            record, unseen = partial(recording.record, note=note), self.reading.view.unseen_fields
            with blaming_the_answer(if_any=values):
                again = visits.submit(row.participant_code, row.page_index, values, record, unseen)
            if again:
                result = Rejected(seeing.see(row.participant_code, again))
                outcome, error = "rejected", complaint(self.reading.view, result.view)
            else:
                participants.reload_browser(row.participant_code)
        if call:
            vars(call).update(outcome=outcome, error=error)
            calls.save(call, "outcome", "error")
        if isinstance(result, Finished):
            given = json.loads(note.answer)
            names = {f.name: f.name if row.kind == "chat" else f.label for f in self.reading.fields}
            answer = {names[name] or name: given[name] for name in names}
            said = {"posted": dict(values), "answer": answer, "reasoning": note.reasoning}
            helps.update(row, state="given", model=note.model, **said)
        return result

    async def give_up(self, reason: str, fallback: str = "") -> Step:
        fail = partial(helps.update, self._row, state="failed", reasoning=reason)
        await self.occupant.under_lock(fail)
        return Finished()
