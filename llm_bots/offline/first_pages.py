"""Plays the start of a session as it is seated, to learn what people and models are first shown."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from html import unescape
from random import Random
from typing import Any

from llm_bots._base.draws import rng
from llm_bots.answer import AnswerFormat
from llm_bots.calls.record import messages_of
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.disclosure import said_in
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.seat import seeing
from llm_bots.seat.by_rule import decide_by_rule
from llm_bots.seat.deciding import OpenForm
from llm_bots.seat.engine import Engine
from llm_bots.seat.inquiry import Inquiry
from llm_bots.seat.occupant import Step

_MOST_SECONDS = 40
# For so long, nobody has been able to go on.
_STUCK_SECONDS = 4


@dataclass
class FirstPages:
    #: By the person's number in the session.
    told: dict[int, str] = field(default_factory=dict)
    #: The first form that a model is asked: its `seat`, `page` and `messages`.
    prompt: dict[str, Any] | None = None


async def play_first_pages(
    seated: Sequence[Seat], listeners: Sequence[Seat], stand_in: str
) -> FirstPages:
    """Play until each of `listeners` has been told who they face, and a model has been asked.

    People answer at random, and the rule `stand_in` answers for models. No call is made.
    """
    found, has_models = FirstPages(), any(seat.kind == "llm" for seat in seated)

    async def decide(form: OpenForm) -> Step:
        found.prompt = found.prompt or {
            "seat": form.occupant.seat.id_in_session,
            "page": form.reading.shown.page,
            "messages": messages_of(Inquiry.of(form).request()[0]),
        }
        return await decide_by_rule(form, stand_in)

    def is_over() -> bool:
        is_told = all(seat.id_in_session in found.told for seat in listeners)
        return is_told and bool(found.prompt or not has_models)

    people = [*listeners, *(s for s in seated if s.kind == "human" and s not in listeners)]
    engine, draws = Engine(attended=False, model_decider=decide), rng(0, "first pages")
    await under_lock(partial(seats.release, seated[0].session_code, None))
    with suppress(TimeoutError):
        async with asyncio.timeout(_MOST_SECONDS):
            await engine.start_ready_seats()
            moved_at = time.monotonic()
            while not is_over() and time.monotonic() - moved_at < _STUCK_SECONDS:
                for person in people:
                    turn_page = partial(_turn_page, person, found, draws)
                    while not is_over() and await under_lock(turn_page, FOR_A_PERSON):
                        moved_at = time.monotonic()
                await asyncio.sleep(0.05)
                if not found.prompt and not all(seat.is_asleep for seat in engine.playing.values()):
                    moved_at = time.monotonic()
    await engine.close()
    found.told = {s.id_in_session: t for s in listeners if (t := found.told.get(s.id_in_session))}
    return found


def _turn_page(person: Seat, found: FirstPages, draws: Random) -> bool:
    """Tells whether the person has got past their page."""
    code = person.participant_code
    page = visits.open_page(code)
    if not isinstance(page, visits.Shown):
        return False
    if said := " ".join(said_in(code, page.html)):
        found.told.setdefault(person.id_in_session, unescape(re.sub("<[^>]*>", "", said)))
    if page.is_last:
        found.told.setdefault(person.id_in_session, "")
        return False
    # The first option of a consent form is the one that agrees.
    fields = [replace(each, choices=each.choices[:1]) for each in seeing.see(code, page).fields]
    answer = AnswerFormat(fields, "none").random(draws)
    return visits.submit(code, page.page_index, answer.form) is None
