"""Plays a session with a rule in each model's place, and keeps the prompts that were not sent."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from llm_bots import checks
from llm_bots.answer import Explain
from llm_bots.calls.record import messages_of
from llm_bots.errors import SettingError
from llm_bots.offline.unattended import configs_to_play
from llm_bots.otree_internals import database, randomness
from llm_bots.otree_internals.hooks import creation
from llm_bots.providers.base import Request
from llm_bots.seat.by_rule import decide_by_rule
from llm_bots.seat.deciding import OpenForm
from llm_bots.seat.inquiry import Inquiry
from llm_bots.seat.occupant import Step
from llm_bots.seat.to_the_end import play_to_the_end
from llm_bots.seating.plan import SessionPlan, plan_session
from llm_bots.settings import baselines
from llm_bots.settings.agents import is_language_model

#: Never checked or called. It makes the seats models' seats, as their pages may say.
ANY_MODEL = "openai:MODEL"
#: oTree's lock belongs to one event loop, so a caller that has played already passes its own.
Run = Callable[[Coroutine[Any, Any, None]], None]


@dataclass(frozen=True)
class Preview:
    seat: int
    role: str
    app: str
    round_number: int
    page: str
    messages: list[dict[str, Any]]
    schema: dict[str, Any] | None
    options: dict[str, Any]
    #: In a chat or on a live page. 0 is a form.
    turn: int


def plan_for_models(config_name: str, num_participants: int | None) -> SessionPlan:
    """Gives the config with a model in every seat."""
    [config] = configs_to_play(config_name)
    models = [name for name in checks.names(config["llm_model"]) if is_language_model(name)]
    config |= {"llm_seats": "all", "llm_model": ",".join(models) or ANY_MODEL}
    return plan_session(config, num_participants or creation.usual_size(config), check_models=False)


def _stand_in(plan: SessionPlan) -> str:
    return baselines.default_for(plan.config["app_sequence"])


def rehearse(
    plan: SessionPlan, look: Callable[[OpenForm, Request, Explain], None], run: Run = asyncio.run
) -> None:
    """Play the session, and show `look` each request in place of sending it."""

    async def decide(form: OpenForm) -> Step:
        look(form, *Inquiry.of(form).request())
        return await decide_by_rule(form, _stand_in(plan))

    with randomness.seeded_creation(plan.config["seed"]):
        database.transaction(lambda: creation.create(plan))
    run(play_to_the_end(model_decider=decide))


def preview_prompts(
    config_name: str, num_participants: int | None, seats: Sequence[int] | None
) -> tuple[list[Preview], str, Exception | None]:
    """Gives these seats' prompts, the rule that stood in, and any error that ended the session.

    With no seats named: the first in each role, and any more that it takes to show every page.
    """
    plan = plan_for_models(config_name, num_participants)
    for seat in seats or ():
        if not 1 <= seat <= plan.num_seats:
            raise SettingError.about("--seat", seat, f"Allowed: 1 to {plan.num_seats}.")
    previews: list[Preview] = []
    first_of_kind: dict[tuple[str, bool], int] = {}

    def keep(form: OpenForm, request: Request, _: Explain) -> None:
        seat, reading, shown = form.occupant.seat, form.reading, form.reading.shown
        kind = (seat.role, seat.is_extra)
        first_of_kind[kind] = min(first_of_kind.get(kind, seat.id_in_session), seat.id_in_session)
        options = {
            key: value for key, value in request.options.as_json().items() if value is not None
        }
        place = (seat.id_in_session, seat.role, shown.app, shown.round_number, shown.page)
        previews.append(
            Preview(*place, messages_of(request), request.schema, options, reading.series.turn)
        )

    failure = None
    try:
        rehearse(plan, keep)
    except Exception as error:  # the prompts so far may show its cause
        failure = error
    wanted = set(seats or first_of_kind.values())
    previews.sort(key=lambda preview: preview.seat)
    covered = {(p.app, p.page) for p in previews if p.seat in wanted}
    for preview in () if seats else previews:
        if (preview.app, preview.page) not in covered:
            wanted.add(preview.seat)
            covered |= {(p.app, p.page) for p in previews if p.seat == preview.seat}
    return [preview for preview in previews if preview.seat in wanted], _stand_in(plan), failure
