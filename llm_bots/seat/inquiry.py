"""Puts some fields to a model: builds each request, and reads the replies.

Asking needs no page. What becomes of the answer is the business of an `OpenForm`, if there is one.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import cast

from llm_bots.answer import Answer, AnswerFormat, Explain, UnreadableAnswer
from llm_bots.calls.caller import Caller, CallLog
from llm_bots.calls.record import FORM, REWORDED, UNUSABLE, Call, Series, messages_of
from llm_bots.errors import LabError
from llm_bots.language import translated
from llm_bots.page import gaps
from llm_bots.page.view import Field
from llm_bots.prompt.builder import STRUCK_ID, build_prompt
from llm_bots.prompt.keys import Keys, Translation, with_said_marks
from llm_bots.prompt.memory import Screen
from llm_bots.providers.base import Request
from llm_bots.providers.seeing import NOT_SENT
from llm_bots.seat import seeing
from llm_bots.seat.calling import terms_of
from llm_bots.seat.deciding import OpenForm
from llm_bots.seat.reading import Reader


@dataclass(frozen=True)
class Inquiry:
    """Holds all that it takes to ask. Each request follows from it and the logged calls alone."""

    reader: Reader
    #: All that the seat has seen, ending with the screen that it is asked about.
    screens: Sequence[Screen]
    fields: tuple[Field, ...]
    explain: Explain
    #: Gives the words that ask for the answer.
    question: Callable[[Explain], str]
    #: Gives a generator for a purpose, which is the same in every run with this seed.
    draws: Callable[..., Random]
    series: Series = FORM
    #: The calls that had been logged when the inquiry began.
    logged: Sequence[Call] = ()
    #: Recruitment ids, which must not reach a provider.
    private: tuple[str, ...] = ()
    #: What the page may show a person, and a model does not get.
    unseen: tuple[str, ...] = ()

    @classmethod
    def of(cls, form: OpenForm) -> "Inquiry":
        reading = form.reading
        return cls(
            form.occupant,
            reading.screens,
            reading.fields,
            reading.explain,
            form.question,
            form.draws,
            reading.series,
            reading.calls,
            reading.private,
            reading.unseen,
        )

    def request(self, calls: Sequence[Call] = ()) -> tuple[Request, Explain]:
        """Builds the request that follows these calls, and says which explanations it asks for."""
        seat, asking, texts = self.reader.seat, self.reader.asking, self.reader.texts
        *past, current = self.screens
        explain = self.explain
        # Claude may take a request for an explanation as one for its hidden thinking.
        if any(c.outcome == "refused" and c.error == "reasoning_extraction" for c in calls):
            explain = "none"
            current = replace(current, question=self.question(explain))
        prompt = build_prompt(
            [*past, current],
            seat.persona_text,
            texts,
            asking,
            explains=explain != "none",
            private=self.private,
        )
        unusable = [call for call in calls if call.outcome in UNUSABLE]
        for call in unusable:
            if call.outcome != "refused" and call.explain == explain:
                problem = texts.say("cut_short") if call.outcome == "truncated" else call.error
                if call.outcome == "rejected" and not asking.sends_field_names:
                    problem = Translation(current, self.private).complaint(problem)
                retry = texts.say("retry", problem=with_said_marks(problem))
                prompt = prompt.asking_again(call.reply, retry)
        prompt = prompt.without(self.private)
        # By replies, not attempts, so that a failed connection changes no draw. And by what is
        # asked, as a study's cells share their seeds, and its errors take their seats as unrelated.
        asked = [seat.model, asking.options.temperature, prompt.system]
        asked += [message.text for message in prompt.messages]
        digest = zlib.crc32(repr(asked).encode(errors="replace"))
        seed = self.draws("call", len(unusable), digest).randrange(2**31)
        schema = AnswerFormat(self.fields, explain).under(self._keys).schema()
        return Request(prompt.system, prompt.messages, schema, asking.options, seed), explain

    def next_call(self, calls: Sequence[Call], attempt: int) -> tuple[Call, Request]:
        """Makes the call to the seat's own model that follows these calls."""
        request, explain = self.request(calls)
        call = self.blank_call(self.reader.seat.model, request, attempt)
        call.explain, call.answer_keys = explain, dict(self._keys) or None
        call.changes = [f"unseen: {thing}" for thing in self.unseen]
        if explain != self.explain:
            call.changes.append("no explanation, after a refusal")
        if self.private and translated(STRUCK_ID) in repr(call.messages):
            call.changes.append(f"a recruitment id was replaced with {STRUCK_ID}")
        return call, request

    def blank_call(self, model: str, request: Request, attempt: int) -> Call:
        """Makes the record of any request that is sent from this seat and screen."""
        seat, screen = self.reader.seat, self.screens[-1]
        return Call(
            model,
            messages_of(request),
            session_code=seat.session_code,
            participant_code=seat.participant_code,
            id_in_session=seat.id_in_session,
            page_index=screen.page_index,
            app=screen.app,
            round_number=screen.round_number,
            page=screen.page,
            purpose=self.series.purpose,
            turn=self.series.turn,
            attempt=attempt,
            stint=seat.stint,
        )

    def read(self, call: Call) -> Answer:
        """Gives the answer in a call's reply, or raises `UnreadableAnswer`."""
        is_earlier = REWORDED in call.changes or any(call.id == one.id for one in self.logged)
        prompt = "\n".join(one["content"] for one in call.messages) if is_earlier else ""
        answer_format = AnswerFormat(self.fields, cast(Explain, call.explain))
        return answer_format.read_as_asked(call.reply, call.answer_keys or {}, prompt)

    def check(self, call: Call) -> Answer | None:
        """Reads a reply as it arrives. If it is unreadable, that becomes the call's outcome."""
        try:
            return self.read(call)
        except UnreadableAnswer as problem:
            call.outcome, call.error = "unreadable", str(problem)
            return None

    async def ask(self, caller: Caller, log: CallLog) -> Answer | str:
        """Gets an answer that goes to no page, or the reason why the model gave none."""
        asking = self.reader.asking
        terms = terms_of(asking, log)
        call, reason = await caller.ask(self.next_call, terms, self.check, self.logged)
        if reason:
            return reason
        lacking = seeing.gaps_of_the_blind(self.screens) if NOT_SENT in call.changes else []
        if refused := gaps.unaccepted(lacking, asking.accepted_gaps):
            raise LabError(gaps.refusal(refused))
        return self.check(call) or "unreadable"

    @cached_property
    def _keys(self) -> Keys:
        """Gives the keys under which a model is asked, where they may differ from the names."""
        if self.reader.asking.sends_field_names:
            return {}
        names = AnswerFormat(self.fields, self.explain).names
        return Translation(self.screens[-1], self.private).of_a_reply(names)
