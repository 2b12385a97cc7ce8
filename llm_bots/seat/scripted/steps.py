"""Plays a scripted page that has no live messages and no chat: look, answer, look again."""

import json
import math
from collections import Counter
from functools import partial

from llm_bots.answer import AnswerFormat, UnreadableAnswer
from llm_bots.page.drawn import Button
from llm_bots.seat.deciding import Decider
from llm_bots.seat.occupant import Step
from llm_bots.seat.scripted import unasked
from llm_bots.seat.scripted.sight import Frame
from llm_bots.seat.scripted.step_fields import BrowserStep, StepFields
from llm_bots.seat.scripted.tab_room import StepForm
from llm_bots.seat.scripted.visit import Visit
from llm_bots.seat.scripted.watch import SECOND_MS, Watch
from llm_bots.seat.talk.turn_form import send_apart
from llm_bots.settings.shared import MOST_ASKED

_MOST_PRESSES = 500
# A rule guesses, so it needs more tries than a model, and they cost nothing.
_GUESSES = 10
# Going back to a tab that it has read is no failure, at first.
_REVISITS = 2
# With no timer to end it, a seat that has seen nothing new for so many steps is going in circles.
_MOST_FAMILIAR = 100


class Steps:
    """Takes one seat through a scripted page, step by step, until its form is sent."""

    def __init__(self, visit: Visit, decide: Decider) -> None:
        self._visit, self._sight, self._decide = visit, visit.sight, decide
        #: The last step, which is recorded with whatever comes next.
        self._last: StepForm | None = None
        self._watch = Watch(visit)
        self._pressed: Counter[str] = Counter()
        self._obvious: set[tuple[object, ...]] = set()
        self._screens: set[object] = set()
        self._asked = self._in_vain = self._familiar = 0
        #: The fields that hold something of the seat's.
        self._entered: set[str] = set()
        #: Whether a button or key has been pressed since the seat last entered something.
        self._is_sent = False
        #: Whether the seat must press for itself, because its entries have changed the screen.
        self._is_the_seats_to_press = False
        #: What the seat saw when it was last asked, and the tab's count of changes then.
        self._last_seen: tuple[object, int] = (None, -1)
        self._has_waited, self._has_used_keys, self._last_pressed = False, False, ""

    async def play(self) -> Step:
        visit = self._visit
        await self._watch.until_ready()
        while True:
            if visit.tab.state.has_ended:
                if step := await self._post():
                    return step
                if visit.is_hopeless(self._tries):
                    return await self._give_up("rejected")
                self._is_sent = self._is_the_seats_to_press = False
                await self._watch.until_ready()
            elif visit.tab.state.now > visit.timer_ms + SECOND_MS:
                return await self._give_up("timeout")
            elif button := self._obvious_press():
                await self._press(button)
            elif offer := self._offer():
                if step := await self._ask(offer):
                    return step
            elif not await self._watch.until_a_change():
                return await self._give_up("timeout" if visit.page.shown.deadline else "no_way_on")

    @property
    def _tries(self) -> int:
        is_rule = self._visit.note and self._visit.note.decided_by == "baseline"
        return _GUESSES if is_rule else self._visit.occupant.asking.attempts

    def _unanswered_inputs(self) -> list[str]:
        return [
            name for name in self._sight.frame.drawn.entries if name not in self._visit.answered
        ]

    def _way_on(self) -> Button | None:
        """Return the page's only button, if pressing it makes no decision for the seat."""
        if self._is_the_seats_to_press:
            return None
        find = unasked.way_on if self._visit.is_careful else unasked.any_only_button
        return find(self._sight.frame.drawn, self._visit.page.shown, self._watch.timing)

    def _obvious_press(self) -> Button | None:
        """Return the button to press without a call, if any. Each screen gets one such try."""
        tried = (self._sight.frame.lines, self._asked, self._visit.rejections)
        is_used_up = tried in self._obvious or len(self._obvious) - self._asked >= _MOST_PRESSES
        is_open = self._unanswered_inputs() or (self._is_sent and self._sight.frame.drawn.entries)
        if is_used_up or is_open or not (button := self._way_on()):
            return None
        self._obvious.add(tried)
        return button

    async def _press(self, button: Button) -> None:
        """Press a button for the seat.

        This sends its entries once, and a later press needs a new answer.
        """
        visit, before, delay = self._visit, self._sight.frame, self._visit.tab.state.next_delay
        self._is_sent = bool(before.drawn.entries) and visit.is_careful
        await visit.require_whole()
        await visit.carry_out(BrowserStep({}, [], False, {}, button.label))
        self._watch.moves &= self._is_sent
        await (
            self._watch.until_after_a_press(before, delay)
            if self._is_sent
            else self._watch.until_ready()
        )
        self._forget_what_was_cleared()

    def _forget_what_was_cleared(self) -> None:
        """Count the boxes that the page has emptied as unanswered, as each is a new question."""
        entries = self._sight.frame.drawn.entries if self._visit.is_careful else {}
        cleared = {name for name in self._entered if name in entries and entries[name].is_empty}
        self._entered -= cleared
        self._visit.answered -= cleared

    def _offer(self) -> StepFields | None:
        """Return the fields of the next step, or `None` if there is nothing to do but wait."""
        drawn, visit, way = self._sight.frame.drawn, self._visit, self._way_on()
        buttons = () if way else drawn.buttons
        has_choice = bool(buttons) or (drawn.takes_keys and not way)
        if not (has_choice or self._unanswered_inputs()):
            may_be_early = self._watch.is_time_running and not way
            if not drawn.entries or (may_be_early and not self._is_the_seats_to_press):
                return None
            visit.answered.clear()  # it is a new trial, or else an answer must be wrong
        # With one step to take, a script's own input is as much a question as a field of the form.
        required = [
            field.name
            for field in drawn.view.fields
            if field.name not in visit.answered
            if field.required
            or not (buttons or field.name in visit.page.shown.form or field.kind == "checkbox")
        ]
        if visit.is_careful and sum(button.submits for button in buttons) > 1:
            required = []  # one of them may decline, and the browser objects if a value is needed
        may_wait = has_choice and (self._watch.moves or visit.tab.state.next_delay is not None)
        if self._watch.has_trials and visit.tab.state.next_timer is not None:
            may_wait, required = True, []
        was_pressed = any(button.label == self._last_pressed for button in buttons)
        return StepFields(
            drawn,
            required=required,
            buttons=buttons,
            may_wait=may_wait,
            waits_finely=visit.is_careful and self._watch.moves,
            may_pass=may_wait or bool(drawn.entries) or math.isfinite(visit.timer_ms),
            may_repeat=was_pressed and not drawn.entries,
            may_press_many=visit.is_careful,
            pressed_before=self._pressed,
        )

    async def _ask(self, offer: StepFields) -> Step | None:
        """Ask the seat for a step and take it. Return the next page if this one is given up."""
        visit, occupant = self._visit, self._visit.occupant
        await visit.require_whole()
        self._count_repeats()
        if self._asked >= (occupant.asking.max_steps or MOST_ASKED):
            is_chosen = occupant.asking.max_steps is not None
            return await (self._stop("turn_limit") if is_chosen else self._give_up("no_end"))
        if self._in_vain and self._visit.is_careful and (error := visit.new_error):
            return await visit.fail(error, self._last)
        is_stuck = self._in_vain >= self._tries + (0 if offer.is_a_plain_form else _REVISITS)
        if is_stuck or (self._familiar >= _MOST_FAMILIAR and not self._watch.may_run_out):
            return await self._stop("rejected")
        if visit.earlier_answers and (step := self._earlier_step(offer)):
            self._sight.take_news()
            await self._take(step, offer)
            return None
        form = await occupant.under_lock(partial(self._open_turn, offer))
        self._last = None
        await self._decide(form)
        if form.has_timed_out:
            return await self._give_up("timeout")
        if form.failure:
            return await self._give_up(form.failure.missing_reason, form.failure.fallback)
        if not form.answer:
            self._has_waited = True
            return None  # the turn stays open, and is taken up afresh
        if not visit.is_virtual:
            await self._watch.until(visit.real_ms)
        if visit.tab.state.has_ended:
            await occupant.under_lock(partial(form.settle, is_late=True))
            return None
        step, visit.note = form.answer
        self._last, visit.missing = form, None
        await self._take(step, offer)
        return None

    def _count_repeats(self) -> None:
        """Count the steps in a row that showed nothing new, and those that were in vain.

        A trial may look like an earlier one, so a step is in vain only if it did nothing.
        """
        sight, frame = self._sight, self._sight.frame
        screen = sight.without_clocks(frame) if self._visit.is_careful else frame.lines
        is_familiar = screen in self._screens and not self._has_waited
        self._screens.add(screen)
        self._familiar = self._familiar + 1 if is_familiar else 0
        seen, changes = self._last_seen
        self._last_seen = screen, frame.changes
        if self._visit.is_careful:
            still_holds = any(
                not e.is_empty and e.kind == "enter" for e in frame.drawn.entries.values()
            )
            is_refused = still_holds or any(isinstance(one, str) for one in sight.untold)
            is_same = screen == seen and (is_refused or changes == frame.changes)
            is_familiar &= is_same and not (self._has_used_keys and self._watch.is_time_running)
        self._in_vain = self._in_vain + 1 if is_familiar else 0

    def _earlier_step(self, offer: StepFields) -> BrowserStep | None:
        """Read the next answer from the journal, to restore the page after a restart."""
        answers = self._visit.earlier_answers
        given = json.loads(answers.pop(0) or "{}")
        own = {field.name: given[field.name] for field in offer.fields if field.name in given}
        try:
            return offer.read(AnswerFormat(offer.fields, "none").read(json.dumps(own)).form)
        except UnreadableAnswer:
            answers.clear()
            return None

    async def _take(self, step: BrowserStep, offer: StepFields) -> None:
        visit = self._visit
        self._asked += 1
        if not (self._watch.has_trials and offer.may_wait and not step.does_something):
            visit.answered |= {field.name for field in offer.page_fields}
        self._pressed[step.pressed] += 1
        self._has_waited, self._last_pressed = bool(step.wait), step.pressed
        visit.has_acted |= step.does_something
        self._has_used_keys = bool(step.key)
        self._entered |= step.entered.keys()
        began, before, delay = visit.tab.state.now, self._sight.frame, visit.tab.state.next_delay
        await visit.carry_out(step)
        is_ending = visit.is_careful and visit.timer_ms - began <= 2 * SECOND_MS
        if (
            (self._watch.has_trials or is_ending)
            and step.entered
            and not (step.pressed or step.key)
        ):
            await self._watch.for_a_glance()  # a second before the press could cost the trial
        elif visit.is_careful and step.entered and (step.pressed or step.key):
            await self._watch.until_after_a_press(before, delay)
        elif step.does_something or offer.page_fields:
            await self._watch.until_ready()
        if step.wait:
            await self._watch.until(began + step.wait_ms)
        elif not (step.does_something or offer.page_fields):
            await self._watch.until(began + SECOND_MS)
            if not self._sight.has_news:
                await self._watch.until_a_change()
        if self._visit.is_careful:
            self._settle_who_presses(step, offer, before)

    def _settle_who_presses(self, step: BrowserStep, offer: StepFields, before: Frame) -> None:
        """Let the lab press Next only once the seat has seen all that its entries did."""
        sight = self._sight
        self._forget_what_was_cleared()
        self._is_sent = bool(step.pressed or step.key)
        if self._is_sent or not sight.frame.drawn.entries:
            self._is_the_seats_to_press = False
            return
        echoes = [value or "" for value in step.entered.values()]
        echoes += [c.label for f in offer.page_fields for c in f.choices if c.value in echoes]
        has_effect = bool(step.entered) and sight.has_shown_more(before, echoes)
        # With time running, an answer that presses nothing may be one trial among many.
        is_at_work = self._is_the_seats_to_press and self._watch.is_time_running
        self._is_the_seats_to_press = has_effect or is_at_work

    def _open_turn(self, offer: StepFields) -> StepForm:
        if self._last:
            self._last.settle()
        self._visit.room.offer = offer
        timer = self._visit.tab.state.timer_words
        return self._visit.open_turn([timer] if timer and not offer.is_a_plain_form else [])

    async def _post(self) -> Step | None:
        visit, occupant = self._visit, self._visit.occupant
        if sent := [json.loads(text) for text in self._watch.reported]:
            self._watch.reported = []
            later = await occupant.under_lock(partial(visit.room.relay, sent))
            await send_apart(occupant, visit.room, later)
        last, self._last, self._watch.moves = self._last, None, False
        return await visit.post(last)

    async def _stop(self, reason: str) -> Step | None:
        """Stop asking. A timed task runs out and keeps its score, as for a person who stops."""
        visit = self._visit
        if not visit.has_acted or math.isinf(visit.timer_ms):
            return await self._give_up(reason)
        if visit.note and visit.note.call:
            visit.note.call.changes.append(
                f"it was asked no further ({reason}), and the timer ran out"
            )
        await self._watch.until_time_is_up()
        return None

    async def _give_up(self, reason: str, fallback: str = "") -> Step:
        page, errors = self._visit.page, self._visit.tab.troubles.errors
        await self._visit.require_whole()
        if reason == "no_way_on" and errors and page.shown.form:
            return await self._visit.fail(next(iter(errors)), self._last)
        has_way_on = page.view.can_submit or page.view.file_may_submit
        if not (page.shown.form or page.shown.deadline or has_way_on):
            return await self._visit.stop_here(self._last)  # it may be meant to keep a person
        return await self._visit.give_up(reason, fallback, self._last)
