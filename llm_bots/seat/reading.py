"""Reads a page for one seat: what it is asked there, and what it remembers."""

import dataclasses
import time
from dataclasses import dataclass, replace
from random import Random

from llm_bots._base.draws import rng
from llm_bots.answer import AnswerFormat, Explain
from llm_bots.calls.record import FORM, Call, Series
from llm_bots.journal import calls, screens, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.visits import Finished, Shown
from llm_bots.page.gaps import Gap
from llm_bots.page.hooks import hooks_of
from llm_bots.page.scales import is_scale
from llm_bots.page.view import Field, View, labels_of
from llm_bots.prompt.builder import ids_among
from llm_bots.prompt.memory import Screen
from llm_bots.prompt.texts import Texts
from llm_bots.providers.base import Image
from llm_bots.seat import dead_ends, seeing
from llm_bots.settings.shared import Asking

# The first seat to end on a page reads it whole, for the warnings of what a model does not get.
_ended_on: set[tuple[str, str, bool, bool]] = set()


@dataclass(frozen=True)
class Reading:
    """Holds a page as the seat has read it."""

    shown: Shown
    view: View
    #: The view's fields, with their options in the order in which they are listed.
    fields: tuple[Field, ...]
    explain: Explain
    #: For a model: all that it has seen, ending with this page, and its calls on this page.
    screens: tuple[Screen, ...] = ()
    calls: tuple[Call, ...] = ()
    #: Recruitment ids, which must not reach a provider.
    private: tuple[str, ...] = ()
    #: What the page may show a person, and a model does not get.
    unseen: tuple[str, ...] = ()
    #: Those of them that stop the play, unless they have been accepted.
    gaps: tuple[Gap, ...] = ()
    #: Whether the seat talks or acts here before any form.
    has_turns: bool = False
    #: Whether it is played in a browser, which alone can say what it shows and asks.
    is_scripted: bool = False
    #: Which series of calls on the page answers it.
    series: Series = FORM
    read_at: float = dataclasses.field(default_factory=time.time)


@dataclass(eq=False)
class Reader:
    """Reads pages for one seat. Call `read` under the lock."""

    seat: Seat
    asking: Asking
    texts: Texts

    @property
    def remembers(self) -> bool:
        """Tells whether screens are kept. Among people, a model may later take over from a rule."""
        return self.seat.kind in ("llm", "agent") or bool(self.seat.cohort)

    def read(self, shown: Shown) -> Reading | Finished:
        is_model = self.seat.kind in ("llm", "agent")
        kind_of_page = (shown.app, shown.page, is_model, self.asking.sends_images)
        if kind_of_page in _ended_on and seeing.is_the_end(shown):
            return Finished()
        view = seeing.see(self.seat.participant_code, shown)
        if view.chats and self.asking.max_turns == 0:
            view = seeing.without_chats(view)
        # Nothing can rest on it, so it needs no browser and has no gaps.
        is_closing = shown.is_last and not (shown.form or shown.has_live_method or view.chats)
        needs_browser = not is_closing and seeing.needs_browser(view, shown)
        if needs_browser and (scripted := self._scripted(shown, view)):
            return scripted
        is_live = bool(hooks_of(shown.app, shown.page).live and self.asking.max_turns != 0)
        remembers = self.remembers
        sends = bool(remembers and self.asking.sends_images)
        images, lacking, gaps = seeing.images_of(
            shown, view, sends=sends, sends_moving=self.asking.script_rules > 1
        )
        unseen = tuple(dict.fromkeys([*view.unseen, *lacking]))
        leads_on = is_live or (view.file_may_submit and not shown.is_last)
        ends_here = not (view.can_submit or view.fields or shown.deadline or leads_on)
        if is_model and not (is_closing and self.asking.runs_scripts):
            hidden = seeing.fields_out_of_reach(view, shown)
            seeing.note_unseen(shown.app, shown.page, [*unseen, *hidden])
        if ends_here:
            if view.chats and is_model:
                seeing.note_unseen(shown.app, shown.page, ["its chat, as the page has no button"])
            _ended_on.add(kind_of_page)
            if remembers and dead_ends.is_one(self.seat.participant_code, shown):
                self._remember(Reading(shown, view, (), "none"), images)  # it may be moved on
            return Finished()  # a person could go no further either
        has_turns = is_live or bool(is_model and view.chats)
        reading = Reading(shown, view, view.fields, "none", unseen=unseen, has_turns=has_turns)
        reading = reading if is_closing else replace(reading, gaps=tuple(gaps))
        return self._remember(reading, images) if remembers else reading

    def _scripted(self, shown: Shown, view: View) -> Reading | None:
        """Reads a page that is to be opened in a browser, and gives `None` for any other."""
        is_live = shown.has_live_method and view.has_scripts and view.may_decide_live
        if self.asking.script_rules == 1:
            if not view.has_scripts:
                return None
            is_live = shown.has_live_method and not view.only_reports
        if not self.asking.runs_scripts or (is_live and self.asking.max_turns == 0):
            return None
        has_task = view.can_submit or shown.form or shown.deadline or is_live
        code = self.seat.participant_code
        if not has_task and (shown.is_last or not visits.has_more_pages(code)):
            return None
        has_turns = is_live or bool(view.chats and self.seat.kind in ("llm", "agent"))
        explain: Explain = "once" if self.seat.kind == "llm" and self.asking.explains else "none"
        return Reading(shown, view, (), explain, has_turns=has_turns, is_scripted=True)

    def _remember(self, reading: Reading, images: tuple[Image, ...]) -> Reading:
        shown, view, is_model = reading.shown, reading.view, self.seat.kind == "llm"
        fields = tuple(self.listed(field, shown) for field in view.fields)
        explain: Explain = "each" if shown.explain_each_field else "once"
        explain = explain if is_model and self.asking.explains else "none"
        question = self.question(fields, explain) if fields else ""
        place = (shown.page_index, shown.app, shown.round_number, shown.page)
        screen = Screen(*place, view.title, view.blocks, question, "", images, reading.has_turns)
        screen = replace(screen, field_labels=labels_of(fields))
        made = calls.of_page(self.seat.participant_code, shown.page_index) if fields else []
        is_asked = fields or reading.has_turns
        return replace(
            reading,
            fields=fields,
            explain=explain,
            screens=screens.remember(self.seat, screen),
            calls=tuple(made),
            private=self.private_ids() if is_asked else (),
        )

    def private_ids(self) -> tuple[str, ...]:
        code = self.seat.session_code
        # Each visitor with a seat has a label, so a session without labels has no id to show.
        labels = participants.labels(code)
        return ids_among(labels, visitors.recruitment_ids(code)) if labels else ()

    def listed(self, field: Field, shown: Shown, *purpose: str | int) -> Field:
        """Gives the field with its options in the order in which a model is to get them."""
        if not (self.asking.shuffle_options and field.choices and self.seat.kind == "llm"):
            return field
        has_order = field.name in hooks_of(shown.app, shown.page).scales or is_scale(field)
        if has_order and not self.asking.shuffle_scales:
            # One draw for the page, so that its scales all run the same way.
            step = self.draws(shown, *purpose, "scales").choice((1, -1))
            return replace(field, choices=field.choices[::step])
        draws = self.draws(shown, *purpose, "options", field.name)
        order = draws.sample(field.choices, len(field.choices))
        return replace(field, choices=tuple(order))

    def draws(self, shown: Shown | Screen, *purpose: str | int) -> Random:
        """Gives a generator that is the same for this seat and page in every run with this seed."""
        place = (self.seat.id_in_session, shown.app, shown.round_number, shown.page)
        return rng(self.asking.seed, *place, *purpose)

    def question(self, fields: tuple[Field, ...], explain: Explain) -> str:
        wording = "question" if explain == "none" else "question_explained"
        return self.texts.say(wording, keys=AnswerFormat(fields, explain).describe())
