"""Plays one seat from wherever it is to its last page."""

import asyncio
import logging
import time

from llm_bots import browser
from llm_bots.errors import LabError
from llm_bots.journal.decisions import Note
from llm_bots.otree_internals.hooks.visits import Finished, OnWaitPage
from llm_bots.otree_internals.jobs import NEW_SEAT
from llm_bots.seat.deciding import Decider, Rejected
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.page_form import PageForm
from llm_bots.seat.reading import Reading
from llm_bots.seat.talk.conversation import Conversation
from llm_bots.seat.talk.floor import Floor

logger = logging.getLogger("llm_bots")

# oTree leaves anyone who has been silent for 70 s out of a group by arrival.
_BY_ARRIVAL_SECONDS = 10
# A release is always announced in this process; this is for one made by another.
_FAILSAFE_SECONDS = 120


class SeatLoop:
    def __init__(self, occupant: Occupant, decide: Decider, floor: Floor) -> None:
        self.occupant = occupant
        self._decide = decide
        self._floor = floor
        #: The wait page that the seat is asleep on, if any.
        self.asleep_on: OnWaitPage | None = None
        self.page_index = 0
        self.moved_at = time.monotonic()

    @property
    def is_asleep(self) -> bool:
        return self.asleep_on is not None and not self.occupant.alarm.is_rung

    @property
    def waits_for_others(self) -> bool:
        return self.is_asleep or self._floor.is_waiting(self.occupant.seat.participant_code)

    async def play(self) -> None:
        step = await self.occupant.open(NEW_SEAT)
        while not isinstance(step, Finished):
            index = step.page_index if isinstance(step, OnWaitPage) else step.shown.page_index
            if index != self.page_index:
                self.page_index, self.moved_at = index, time.monotonic()
            step = await (self._wait(step) if isinstance(step, OnWaitPage) else self._act(step))

    async def _wait(self, page: OnWaitPage) -> Step:
        self.asleep_on = page
        await self.occupant.alarm.sleep(
            _BY_ARRIVAL_SECONDS if page.by_arrival else _FAILSAFE_SECONDS
        )
        self.asleep_on = None
        return await self.occupant.open()

    async def _act(self, reading: Reading) -> Step:
        # Others are at play on a page with turns, and its clock runs for them, so it never waits.
        may_wait = self.occupant.seat.waits_until and not reading.has_turns
        if may_wait and await self.occupant.wait_until_needed(reading):
            return await self.occupant.open()
        await self.occupant.require_whole(reading.gaps)
        if reading.is_scripted:
            if problem := await asyncio.to_thread(browser.problem_for, [reading.shown.name]):
                await self.occupant.refuse(problem)
            from llm_bots.seat.scripted import playing  # it needs the extra `browser`

            return await playing.play(self.occupant, reading, self._decide, self._floor)
        if reading.has_turns:
            conversation = Conversation(self.occupant, reading, self._decide, self._floor)
            return await conversation.hold(self._fill_in)
        return await self._fill_in(reading)

    async def _fill_in(self, reading: Reading) -> Step:
        form = PageForm(self.occupant, reading)
        shown, view = reading.shown, reading.view
        if reading.fields:
            return await self._decide(form)
        if unseen := [name for name in view.unseen_fields if shown.form[name].required]:
            # Only a script could fill these, and a prefilled value is no decision.
            words = "%s requires %s, which has no visible input: the decision is missing"
            logger.warning(words, shown.name, ", ".join(unseen))
            return await form.give_up("unseen_field")
        if shown.deadline and not (view.can_submit or view.file_may_submit or shown.form):
            return await form.sit_out()
        result = await form.submit({}, self._note_of_an_empty_form(reading))
        if not isinstance(result, Rejected):
            return result
        if shown.form:
            return await form.give_up("unseen_field")
        # Among machines alone, no message will come to open the way.
        if shown.deadline and (self.occupant.seat.cohort or not shown.has_live_method):
            await self.occupant.alarm.sleep(min(1, shown.deadline - time.time()))
            return reading
        if shown.has_live_method:
            return await form.give_up("unseen_live_page")
        errors = " ".join(result.view.errors)
        raise LabError(f"{shown.app}.{shown.page} has no form, yet will not go on: {errors}")

    def _note_of_an_empty_form(self, reading: Reading) -> Note | None:
        """Notes who sent a form with no answer, which would otherwise pass for a person's."""
        seat = self.occupant.seat
        if reading.view.unseen_fields:
            return Note("missing", seat.model, missing_reason="unseen_field")
        return Note(seat.kind, seat.model) if reading.shown.form else None
