"""Plays a scripted page that is live or has a chat: its tab runs on, and the seat takes turns."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from llm_bots.journal import turns
from llm_bots.journal.decisions import Note
from llm_bots.language import gettext
from llm_bots.page.drawn import Button
from llm_bots.seat.deciding import Decider
from llm_bots.seat.occupant import Step
from llm_bots.seat.scripted.step_fields import BrowserStep, StepFields, leads_on, says_next
from llm_bots.seat.scripted.tab_room import StepForm
from llm_bots.seat.scripted.unasked import only_sends
from llm_bots.seat.scripted.visit import Visit
from llm_bots.seat.talk.floor import Floor
from llm_bots.seat.talk.turn_form import send_apart
from llm_bots.settings.shared import MOST_ASKED

# For a page to take in the answer to its last message, and send its form.
_LEAVING_SECONDS = 3
_REACTION_MS = 1000


class LivePage(ABC):
    """Plays one live page. A subclass says how time passes, and when it is the seat's turn."""

    among_people = False

    def __init__(self, visit: Visit, decide: Decider, floor: Floor) -> None:
        self.visit, self.room, self.sight = visit, visit.room, visit.sight
        self.occupant, self.decide, self.floor = visit.occupant, decide, floor
        self._pressed: Counter[str] = Counter()
        self._turn_ms = 0
        #: Why the seat's latest turn had no answer.
        self._failure: Note | None = None

    @property
    def is_stuck(self) -> bool:
        """Whether further turns would be bought in vain, as the screen stands."""
        return False

    @abstractmethod
    async def take_turns(self) -> None:
        """Take turns until the page has sent its form, or the seat is to leave."""

    @abstractmethod
    async def let_a_second_pass(self) -> None: ...

    async def play(self) -> Step:
        visit, attempts = self.visit, self.occupant.asking.attempts
        try:
            while not visit.is_hopeless(attempts):
                await self.occupant.under_lock(self.room.connect)
                await self.take_turns()
                await visit.require_whole()
                if await self.occupant.under_lock(self.room.has_no_end):
                    return await visit.give_up("no_end")
                if self._failure and visit.is_careful and visit.page.shown.has_live_method:
                    return await visit.give_up(self._failure.missing_reason, self._failure.fallback)
                if self.is_stuck and not visit.tab.state.has_ended:
                    return await visit.give_up("no_end")
                for _ in range(attempts):
                    if visit.tab.state.has_ended or not await self._try_to_leave():
                        break
                is_cut_off = await self.occupant.under_lock(self._note_if_cut_off)
                if not visit.tab.state.has_ended:
                    return await visit.give_up("turn_limit" if is_cut_off else "timeout")
                if step := await visit.post():
                    return step
            return await visit.give_up("rejected")
        finally:
            self.floor.give_back(visit.code)

    async def run_to(self, ms: int, received: Sequence[Any] = ()) -> bool:
        """Run the tab until `ms`, pass messages both ways, and say whether it sent any."""
        tab = self.visit.tab
        sent = await self._run(ms)
        if received and not tab.state.has_ended:
            sent += await self._run(ms, received)

        if sent:
            await self._send(partial(self.room.relay, sent))
        await self.look()
        return bool(sent)

    async def _send(self, send: Callable[[], list[Any]]) -> None:
        """Call `send` under the lock at the tab's time, and pass on the messages that it leaves."""

        def work() -> list[Any]:
            self.visit.keep_time()
            return send()

        await send_apart(self.occupant, self.room, await self.occupant.act(work))

    async def _run(self, ms: int, received: Sequence[Any] = ()) -> list[Any]:
        tab = self.visit.tab
        if ms <= tab.state.now and tab.events and not received and "gestures" not in tab.events[-1]:
            return []
        sent: list[str] = []
        while True:
            state = await tab.run(ms, received, seen=self.sight.frame.changes)
            self.sight.untold += state.notices
            sent, received = sent + state.sent, ()
            if state.now >= ms or state.has_ended:
                return [json.loads(text) for text in sent]
            await self.sight.look(tab)

    async def look(self) -> None:
        if self.visit.tab.state.changes != self.sight.frame.changes:
            await self.sight.look(self.visit.tab)
        drawn = self.sight.frame.drawn
        self.room.can_leave = self._way_out() is not None
        self.room.has_nothing_to_do |= self._has_nothing_to_do()
        self.room.offer = StepFields(
            drawn,
            required=(),
            buttons=() if self.room.has_nothing_to_do else drawn.buttons,
            may_wait=True,
            may_pass=True,
            chats=drawn.view.chats,
            pressed_before=self._pressed,
        )
        if self.room.offer.fields and self.visit.tab.state.now >= _REACTION_MS:
            self.room.has_had_a_choice = True

    def _has_nothing_to_do(self) -> bool:
        """Say whether the page offers only Next, and has merely inherited its `live_method`."""
        drawn, state = self.sight.frame.drawn, self.visit.tab.state
        is_alone = not (state.receives or drawn.view.chats or drawn.entries or drawn.takes_keys)
        is_untouched = not (self._pressed or self.visit.page.shown.form or state.next_timer)
        only_leads_on = len(drawn.buttons) == 1 and only_sends(drawn.buttons[0])
        return self.visit.is_careful and is_alone and is_untouched and only_leads_on

    async def open_turn(self) -> StepForm:
        def work() -> StepForm:
            timer = self.visit.tab.state.timer_words
            notices = [timer] if timer else []
            if self.room.max_turns < MOST_ASKED:
                left = self.room.max_turns - self.room.turns_taken(self.room.rows())
                notices.append(gettext("[Turns that you have left here: {turns}]", turns=left))
            return self.visit.open_turn(notices, among_people=self.among_people)

        await self.visit.require_whole()
        return await self.occupant.under_lock(work)

    async def carry_out(self, form: StepForm) -> BrowserStep | None:
        """Do what the answer says, and record the turn with the messages that it caused."""
        visit, sent, step = self.visit, [], None
        is_late = visit.tab.state.has_ended
        if not is_late:
            self._failure = form.failure
        if form.answer and not is_late:
            step, visit.note = form.answer
            visit.missing, self._turn_ms = None, visit.tab.state.now
            visit.has_acted |= step.does_something
            visit.answered |= step.entered.keys()
            self._pressed[step.pressed] += 1
            await visit.carry_out(step)
            sent = await self._run(visit.tab.state.now)
        elif form.failure and visit.missing:
            visit.missing = form.failure

        await self._send(partial(form.settle, sent, is_late=is_late))
        await self.look()
        return step

    def _note_if_cut_off(self) -> bool:
        """Record and say whether the page went on after the seat's last turn was used."""
        rows = self.room.rows()
        has_just_acted = self.visit.tab.state.now <= self._turn_ms + 1000
        if is_cut_off := not (self.room.has_turns_left(rows) or has_just_acted):
            self.room.note_turn_limit(rows)
        return is_cut_off

    def _way_out(self) -> Button | None:
        drawn = self.sight.frame.drawn
        # With no form to send, a button with words of its own may be the decision itself.
        goes_on = (
            leads_on if drawn.entries.keys() & self.visit.page.shown.form.keys() else says_next
        )
        ways = [one for one in drawn.buttons if one.submits and goes_on(one)]
        # A handler may send what the boxes hold, or stand for an option.
        may_decide = len(ways) > 1 or drawn.entries.keys() - self.visit.page.shown.form.keys()
        if self.visit.is_careful and may_decide:
            ways = [one for one in ways if one.only_submits or one.is_otrees_next]
        return ways[0] if len({one.words for one in ways}) == 1 else None

    async def _try_to_leave(self) -> bool:
        """Fill in the page's form, if it has one, and press Next. False if that cannot be done."""
        visit, drawn = self.visit, self.sight.frame.drawn
        if not (button := self._way_out()) or self.room.is_late():
            return False
        fields = tuple(one for one in drawn.view.fields if one.name in visit.page.shown.form)
        if visit.tab.state.is_refused or any(one.name not in visit.answered for one in fields):
            form_alone = replace(drawn, view=replace(drawn.view, fields=fields), takes_keys=False)
            required = [one.name for one in fields if one.required]
            self.room.offer = StepFields(form_alone, required=required, buttons=())
        if fields and self.room.offer.is_a_plain_form:
            form = await self.occupant.under_lock(visit.open_turn)
            await self.decide(form)
            if not await self.carry_out(form):
                return False
        await visit.carry_out(BrowserStep({}, [], False, {}, button.label))
        await self.run_to(visit.tab.state.now)
        for _ in range(_LEAVING_SECONDS):
            if not (visit.tab.state.has_ended or visit.tab.state.is_refused):
                await self.let_a_second_pass()
        return True

    def take_received(self) -> list[Any]:
        """Return the seat's unread live messages and mark them read. Call it under the lock."""
        self.occupant.require_seat()
        if received := turns.unread(self.visit.code, self.visit.index):
            turns.mark_read(self.visit.code, self.visit.index)
        return received
