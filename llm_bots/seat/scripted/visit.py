"""Manages a seat's stay on a scripted page: its tab, its time, and the form that is sent."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from llm_bots.browser.tab import Tab
from llm_bots.browser.window import Start
from llm_bots.journal import calls, tabs
from llm_bots.journal.decisions import Note
from llm_bots.journal.spoiled import NOT_BOUGHT
from llm_bots.language import gettext
from llm_bots.otree_internals import database, participants
from llm_bots.otree_internals.files import load_static_file
from llm_bots.otree_internals.hooks import timers, visits
from llm_bots.otree_internals.hooks.drawing import TIMER_IN_HTML
from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.page import gaps
from llm_bots.seat import images, seeing, virtual_time
from llm_bots.seat.not_taken import NotTaken, blaming_the_answer, send_back
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.page_form import PageForm, complaint, recorder
from llm_bots.seat.reading import Reading
from llm_bots.seat.scripted.sight import Sight
from llm_bots.seat.scripted.step_fields import BrowserStep
from llm_bots.seat.scripted.tab_room import StepForm, TabRoom

logger = logging.getLogger("llm_bots")

# In virtual time a timer runs in the tab, and the server's must not end first.
_PUT_OFF_SECONDS = 86_400
_MOST_RELOADS = 200


class Visit:
    """One seat's stay on one scripted page."""

    tab: Tab

    def __init__(self, occupant: Occupant, page: Reading) -> None:
        self.occupant, self.page = occupant, page
        self.is_virtual = occupant.asking.has_virtual_time
        #: False under `llm_script_rules=1`, which plays a stored study as it began.
        self.is_careful = occupant.asking.script_rules > 1
        self.code, self.index = occupant.seat.participant_code, page.shown.page_index
        self.sight = Sight(page, occupant)
        self.room = TabRoom(occupant, page, self.sight)
        #: The fields that the seat has been asked for, and has answered.
        self.answered: set[str] = set()
        #: The note of the last answer, which goes with the form.
        self.note: Note | None = None
        #: The note that goes with the form while the seat has been asked and has not answered.
        self.missing: Note | None = None
        self.has_acted = False
        self.rejections = self._reloads = 0
        #: When the page's timer ends, on the tab's clock.
        self.timer_ms: float = math.inf
        #: When the tab was loaded: in the seat's virtual seconds, or by the computer's clock.
        self.loaded_at = 0.0
        #: The answers that an earlier stint gave since the page was loaded, as JSON.
        self.earlier_answers: list[str] = []
        self._storage: dict[str, Any] = {}
        self._turns_before_load = 0
        self._errors_at_first: int | None = None
        self._does_a_box_decide: bool | None = None

    @property
    def real_ms(self) -> int:
        return int((time.time() - self.loaded_at) * 1000)

    def is_hopeless(self, tries: int) -> bool:
        return self.rejections >= tries or self._reloads >= _MOST_RELOADS

    def begin(self) -> None:
        """Make the tab, and find where an earlier stint left it. Call it under the lock."""
        self.occupant.require_seat()
        kept, shown = tabs.of_seat(self.code), self.page.shown
        saved = kept.progress if kept.page_index == self.index else {}
        spent_ms = saved.get("spent_ms", 0)
        self.loaded_at = (kept.seconds if self.is_virtual else time.time()) - spent_ms // 1000
        self._storage, self.rejections = kept.storage, saved.get("rejections", 0)
        self._turns_before_load = saved.get("turns_before_load", 0)
        # A live page has missed messages, so it begins afresh, as after a person's reload.
        taken = [] if self.page.has_turns else self._answers()
        self.earlier_answers = taken[self._turns_before_load :]
        left = virtual_time.timer_of(shown)
        if left is not None and not self.is_virtual:
            # A second early, so that what has been typed arrives in time, as a person's does.
            self.timer_ms = spent_ms + (left - 1) * 1000
        elif left is not None and saved:
            self.timer_ms = (saved["timer_ends"] - self.loaded_at) * 1000
        elif left is not None:
            self.timer_ms = left * 1000
            timers.extend(participants.find(self.code), _PUT_OFF_SECONDS)
            self.occupant.accept_timer()
        self._open_tab(shown)
        self._save(spent_ms)

    def _answers(self) -> list[str]:
        return [row.answer for row in self.room.rows() if row.kind == "taken"]

    def _open_tab(self, shown: Shown) -> None:
        seconds = f"llmLab.pageTimer({max(0, self.timer_ms / 1000):.3f})"
        html = TIMER_IN_HTML.sub(seconds, shown.html)
        seed = self.occupant.draws(shown, "scripts", self.rejections).getrandbits(31)
        epoch = virtual_time.EPOCH if self.is_virtual else 0
        epoch_ms = int((self.loaded_at + epoch) * 1000)
        load = partial(load_static_file, max_bytes=images.MAX_BYTES)
        is_live = self.page.has_turns
        is_patient = not (is_live or self.occupant.seat.cohort or self.rejections)
        rules = self.occupant.asking.script_rules
        self.tab = Tab(Start(html, seed, epoch_ms, self._storage, load, is_live, is_patient, rules))
        self._errors_at_first = None

    async def require_whole(self) -> None:
        """Check that the seat gets all that a person does, before each call and the form's post."""
        shown, troubles = self.page.shown, self.tab.troubles
        ignored = gaps.outside_of(shown.html).ignored if troubles.lacking else ()
        # A file that seemed to be of no account has been missed after all.
        is_missed = any(error.startswith("ReferenceError") for error in troubles.errors)
        lacking = [
            gaps.file_gap(shown.name, address)
            if is_script or gaps.names_a_file(address)
            else gaps.page_gap(shown.name, "server")
            for address, is_script in troubles.lacking.items()
            if not any(address.endswith(one) for one in ignored)
            if not gaps.is_dispensable(address) or (is_script and is_missed)
        ]
        server = gaps.page_gap(shown.name, "server")
        if self.tab.state.calls_out:
            lacking.append(server)
        lacking = list(dict.fromkeys(lacking))
        noted = [
            gap.words if gap == server else f"{gap.words}, which is on another server"
            for gap in lacking
        ]
        met = [gaps.page_gap(shown.name, kind) for kind in self.tab.state.lacks]
        noted += [gap.words for gap in met]
        noted += [f"what a script would have done after its {one}" for one in troubles.errors]
        self.sight.unseen |= dict.fromkeys(noted)
        await self.occupant.require_whole([*self.sight.gaps, *lacking, *met])

    @property
    def new_error(self) -> str:
        """What a script has raised since the seat first did something here, if any has."""
        troubles = self.tab.troubles
        is_new = self._errors_at_first is not None and troubles.num_errors > self._errors_at_first
        return next(reversed(troubles.errors)) if is_new else ""

    async def fail(self, error: str, last: StepForm | None = None) -> Step:
        """Give up on a page whose own script has failed, as asking again would buy nothing."""
        seat = self.occupant.seat
        words = f"A script of {self.page.shown.name} raised {error!a}"
        logger.warning("%s, so P%s has no decision there.", words, seat.id_in_session)
        step = await self.give_up("script_failed", last=last)
        if call := self.note and self.note.call:
            call.outcome, call.error = "rejected", words
            await self.occupant.under_lock(partial(calls.save, call, "outcome", "error"))
        return step

    def _save(self, spent_ms: int) -> None:
        """Store the progress that a later stint needs, besides the answers in the journal."""
        has_timer = math.isfinite(self.timer_ms)
        progress = {
            "timer_ends": self.loaded_at + self.timer_ms / 1000 if has_timer else None,
            "spent_ms": 0 if self.page.has_turns else spent_ms,
            "rejections": self.rejections,
            "turns_before_load": self._turns_before_load,
        }
        tabs.update(self.code, page_index=self.index, progress=progress, storage=self._storage)

    def keep_time(self) -> None:
        """Bring the seat's virtual time up to its tab's. Call it under the lock."""
        if self.is_virtual:
            tabs.update(self.code, seconds=int(self.loaded_at) + self.tab.state.now // 1000)

    def open_turn(self, notices: Sequence[str] = (), *, among_people: bool = False) -> StepForm:
        """Save the progress, and begin the seat's next step or turn. Call it under the lock."""
        self.occupant.require_seat()
        self.keep_time()
        self._save(self.tab.state.now)
        if not self.note or (self._open_fields() and not self.page.has_turns):
            self.missing = self.missing or Note(
                "missing", self.occupant.seat.model, missing_reason="timeout"
            )
        return StepForm(self.occupant, self.room, notices, among_people=among_people)

    def _open_fields(self) -> list[str]:
        """List the fields of oTree's form that are on the screen and have had no answer."""
        shown = self.sight.frame.drawn.entries.keys() - self.answered
        return [name for name in self.page.shown.form if name in shown]

    async def carry_out(self, step: BrowserStep) -> None:
        gestures = step.gestures(self.sight.frame.drawn)
        if gestures is None:
            self.sight.untold.append(gettext("[That was no longer there, so nothing was done.]"))
        elif gestures:
            if self._errors_at_first is None:
                self._errors_at_first = self.tab.troubles.num_errors
            await self.tab.act(gestures)
            if self.is_careful and self._does_a_box_decide is None:
                self._does_a_box_decide = await self.tab.would_cancelling_decide()
            if self._does_a_box_decide:
                await self.occupant.require_whole([gaps.page_gap(self.page.shown.name, "box")])

    async def post(self, last: StepForm | None = None) -> Step | None:
        """Post the form that the page has sent. Return `None` if the page is to be played again."""
        await self.require_whole()
        await self._take_a_persons_time()
        error = self._error_behind_an_empty_field()
        try:
            step = await self.occupant.under_lock(partial(self._post, last))
        except NotTaken as failure:
            rejected = await send_back(self.occupant, self.page, self.note, failure)
            self.rejections += 1
            step = await self.occupant.under_lock(self._reload)
            self.sight.untold += rejected.view.errors
        return await self.fail(error) if error and not step else step

    def _error_behind_an_empty_field(self) -> str:
        """Return the script's error that has left a required field empty, or ""."""
        posted, drawn = dict(reversed(self.tab.state.posted or ())), self.sight.frame.drawn
        unfilled = (
            name for name in self.page.shown.form.keys() - self.answered if not posted.get(name)
        )
        if not (posted and any(self.page.shown.form[name].required for name in unfilled)):
            return ""
        # With more to press, the seat may only have left something out.
        could_do_more = len(drawn.buttons) > 1 or drawn.takes_keys
        return self.new_error or ("" if could_do_more else next(iter(self.tab.troubles.errors), ""))

    def _post(self, last: StepForm | None) -> Step | None:
        state, shown = self.tab.state, self.page.shown
        self._wind_up(last)
        if state.posted is None:
            self._reloads += 1
            return self._reload()
        values = dict(reversed(state.posted))  # oTree reads the first under each name
        has_timed_out = "timeout_happened" in values
        if has_timed_out and self.is_virtual:
            timers.end_soon(participants.find(self.code))
        seat, note, unseen = self.occupant.seat, self.note, list[str]()
        if self.missing:
            # The page did not wait for the answer, and what its fields held is no decision.
            note, unseen = self.missing, self._open_fields() or [*shown.form]
        elif note and has_timed_out:
            note = replace(note, waited=not self.has_acted)
        elif not note and shown.form:
            note = Note(seat.kind, seat.model)
            lacking = f"a say in {', '.join(shown.form)}, as it found nothing to set"
            self.sight.unseen[lacking] = None
        record = (lambda _: None) if self.room.holds_no_decision() else recorder(self.page, note)
        database.keep_work_so_far()  # the step stands, even if the page fails on its form
        with blaming_the_answer(if_any=shown.form and self.has_acted and not self.missing):
            again = visits.submit(self.code, self.index, values, record, unseen)
        if again is None:
            return self._go_on()
        self.rejections += 1
        if note and note.call and self.has_acted:
            note.call.outcome = "rejected"
            note.call.error = complaint(self.page.view, seeing.see(self.code, again))
            calls.save(note.call, "outcome", "error")
        self._load_again(again)
        return None

    def _reload(self) -> Step | None:
        place = visits.open_page(self.code, is_reload=True)
        if not (isinstance(place, Shown) and place.page_index == self.index):
            return self._go_on()
        self._load_again(place)
        return None

    def _load_again(self, shown: Shown) -> None:
        spent = self.tab.state.now // 1000
        self.tab.close()
        self.loaded_at, self.timer_ms = self.loaded_at + spent, self.timer_ms - spent * 1000
        self._storage, self.answered = self.tab.state.storage, set()
        self.sight.frame = replace(self.sight.frame, changes=-1)
        self._turns_before_load, self.earlier_answers = len(self._answers()), []
        self._open_tab(shown)
        self._save(0)

    def _wind_up(self, last: StepForm | None) -> None:
        self.occupant.require_seat()
        self.keep_time()
        if last:
            last.settle()

    def _go_on(self) -> Step:
        self._leave()
        return self.occupant.open_under_lock()

    def _leave(self) -> None:
        self.room.close()
        tabs.update(self.code, progress={}, storage=self.tab.state.storage or self._storage)

    async def give_up(self, reason: str, fallback: str = "", last: StepForm | None = None) -> Step:
        """Leave with no decision, by the path of a person who times out."""

        def work() -> None:
            self._wind_up(last)
            self._leave()

        shown, seat = self.page.shown, self.occupant.seat
        # Such a page has no row in the exports that could say so.
        leaves_no_trace = not (shown.form or shown.has_live_method) and seat.kind == "llm"
        is_guessed = self.note and self.note.decided_by == "baseline"
        if leaves_no_trace and not (shown.deadline or is_guessed or reason == NOT_BOUGHT):
            await self.occupant.require_whole([gaps.page_gap(shown.name, "stuck")])
        await self.occupant.under_lock(work)
        if leaves_no_trace:
            logger.warning("P%s was moved on from %s (%s).", seat.id_in_session, shown.name, reason)
        return await PageForm(self.occupant, self.page).give_up(reason, fallback)

    async def stop_here(self, last: StepForm | None) -> Step:
        """End the seat's play on a page that has no way on."""

        def work() -> Step:
            self._wind_up(last)
            self._leave()
            return self.occupant.end_on(self.page.shown)

        return await self.occupant.under_lock(work)

    async def _take_a_persons_time(self) -> None:
        if not (self.is_virtual or self.page.has_turns):
            await asyncio.sleep((self.tab.state.now - self.real_ms) / 1000)
            await PageForm(self.occupant, self.page).take_a_persons_time()
