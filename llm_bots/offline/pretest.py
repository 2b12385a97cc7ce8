"""Asks the models of a finished session what was unclear on each page.

They are asked afterwards, each time with the screens up to that page alone. So the question
changes no decision, uses up no timer, and is answered without hindsight.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from llm_bots.answer import AnswerFormat
from llm_bots.calls.budget import Budget, OverBudget
from llm_bots.calls.caller import Caller, for_each
from llm_bots.calls.record import PRETEST
from llm_bots.journal import calls, screens, seats, sessions
from llm_bots.journal.seats import Seat
from llm_bots.language import Phrase, gettext, speak, translated
from llm_bots.otree_internals import database
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.otree_internals.sessions import config_of
from llm_bots.page.view import Choice, Field
from llm_bots.prompt.memory import Exchange, Screen
from llm_bots.prompt.texts import Texts
from llm_bots.providers import Models
from llm_bots.seat import seeing
from llm_bots.seat.calling import JournalLog
from llm_bots.seat.inquiry import Inquiry
from llm_bots.seat.reading import Reader
from llm_bots.settings.shared import Asking

# Translators: A pre-tester's verdict on a screen.
VERDICTS = (Phrase("clear"), Phrase("partly clear"), Phrase("unclear"))


def _fields() -> tuple[Field, ...]:
    understanding = gettext("in your own words, what this screen tells or asks you")
    # Translators: "It" is the screen.
    unclear = gettext("what on it is ambiguous, contradictory or missing, if anything")
    verdicts = tuple(Choice(translated(verdict), str(verdict)) for verdict in VERDICTS)
    return (
        Field("understanding", understanding, "text"),
        Field("unclear", unclear, "text", False),
        Field("suggestion", gettext("how to put that right"), "text", False),
        Field("verdict", gettext("this screen as a whole"), "choice", choices=verdicts),
    )


@dataclass(frozen=True)
class PretestRemark:
    id_in_session: int
    role: str
    model: str
    app: str
    round_number: int
    page: str
    page_index: int
    #: Empty, with a reason, if the model gave no usable reply.
    verdict: str = ""
    understanding: str = ""
    unclear: str = ""
    suggestion: str = ""
    missing_reason: str = ""


async def _remark_on(seen: Sequence[Screen], reader: Reader, caller: Caller) -> PretestRemark:
    """Asks about the last of these screens."""
    (*earlier, screen), fields = seen, _fields()
    question = reader.texts.say("pretest", keys=AnswerFormat(fields, "none").describe())
    its_form = Exchange((), screen.question, screen.answer, field_labels=screen.field_labels)
    exchanges = (*screen.exchanges, its_form, Exchange(()))
    asked = replace(screen, exchanges=exchanges, question=question, is_turn=True)
    draws = partial(reader.draws, screen, "pretest")
    place = (reader.seat.participant_code, screen.page_index, PRETEST)
    logged = await database.under_lock(partial(calls.of_page, *place))
    shown = (*earlier, asked)
    inquiry = Inquiry(reader, shown, fields, "none", lambda _: question, draws, PRETEST, logged)
    try:
        answer = await inquiry.ask(caller, JournalLog())
    except OverBudget as cap:
        answer = str(cap)
    said: dict[str, Any] = {"missing_reason": answer} if isinstance(answer, str) else answer.form
    seat, where = reader.seat, (screen.app, screen.round_number, screen.page, screen.page_index)
    return PretestRemark(seat.id_in_session, seat.role, seat.model, *where, **said)


def _screens_seen(seat: Seat, asking: Asking) -> Sequence[Screen]:
    """Gives a seat's stored screens, and then the page that it has ended on."""
    seen, last = screens.of_seat(seat), visits.open_page(seat.participant_code)
    if not isinstance(last, Shown) or (seen and seen[-1].page_index == last.page_index):
        return seen
    view = seeing.see(seat.participant_code, last)
    images, *_ = seeing.images_of(last, view, sends=asking.sends_images)
    place = (last.page_index, last.app, last.round_number, last.page)
    return [*seen, Screen(*place, view.title, view.blocks, images=images)]


async def interview(session_code: str, remarks: list[PretestRemark]) -> None:
    """Adds to `remarks` as they come, so that an error loses none that was paid for."""

    def load() -> tuple[Asking, Texts, Budget, list[Seat]]:
        asking = Asking.from_config(config_of(session_code))
        budget = calls.store.budget(asking.budget_usd, asking.max_calls, session_code=session_code)
        return asking, sessions.texts_of(session_code), budget, seats.of_session(session_code)

    asking, texts, budget, seated = await database.under_lock(load)
    caller = Caller(Models(), budget)

    async def ask(seat: Seat) -> None:
        speak(asking.language)
        seen = await database.under_lock(partial(_screens_seen, seat, asking))
        firsts: dict[tuple[str, str], int] = {}
        for position, screen in enumerate(seen):
            firsts.setdefault((screen.app, screen.page), position)
        reader = Reader(seat, asking, texts)
        for position in firsts.values():
            remarks.append(await _remark_on(seen[: position + 1], reader, caller))

    try:
        await for_each([seat for seat in seated if seat.kind == "llm"], ask, len(seated))
    finally:
        await caller.models.close()
