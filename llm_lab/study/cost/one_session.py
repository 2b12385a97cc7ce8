"""Previews the seating, first pages and cost of a session that the admin is about to create."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from llm_bots.checks import Config
from llm_bots.errors import SettingError
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.offline.first_pages import play_first_pages
from llm_bots.offline.preview import ANY_MODEL, Run
from llm_bots.otree_internals import database
from llm_bots.otree_internals.hooks import creation, scratch
from llm_bots.seating.plan import SessionPlan, plan_session
from llm_bots.settings import baselines
from llm_bots.settings.agents import is_language_model
from llm_lab.study.cost.prompt_sizes import Tokens, measure

# Groups of so many different mixes are shown, and a session up to this size is played whole.
_MIXES, _SAMPLE_SIZE = 4, 8


def preview(name: str, size: int, changes: Config) -> Iterator[dict[str, Any]]:
    config = creation.config_named(name) | changes | {"llm_delay_seconds": ""}
    plan = plan_session(config, size, check_models=False)
    scratch.use_database(None)  # the first call keeps the empty tables for the later one
    seated, members = database.transaction(lambda: _seat(plan))
    yield {"seating": _seating(seated, members)}
    listeners = {_mix(group): s for group in members[::-1] for s in group[::-1] if not s.model}
    heard = sorted(listeners.values(), key=lambda seat: seat.id_in_session)[:_MIXES]
    if plan.config["llm_disclosure"] == "end":
        heard = []
    stand_in = baselines.default_for(config["app_sequence"])
    asked = [seat for seat in seated if seat.kind == "llm"]
    with asyncio.Runner() as runner:
        first = runner.run(play_first_pages(seated, heard, stand_in))
        yield {"told": list(first.told.items()), "prompt": first.prompt}
        yield {
            "costs": _costs(config, size, asked, runner.run),
            "uncounted": _uncounted(plan, seated),
        }


def _uncounted(plan: SessionPlan, seated: Sequence[Seat]) -> list[str]:
    """Names those who may make calls that no rehearsal can foresee."""
    config = plan.config
    may_replace = config["llm_replace_after"] or config["llm_lobby_then"] == "fill"
    callers = {
        "agents": any(seat.kind == "agent" for seat in seated),
        "the model that helps people": config["llm_help_model"]
        and is_language_model(config["llm_help_model"]),
        "models that replace people": may_replace
        and any(map(is_language_model, plan.seating.models)),
    }
    return [who for who, may_call in callers.items() if may_call]


def _seat(plan: SessionPlan) -> tuple[list[Seat], list[list[Seat]]]:
    """Creates the session. Gives its seats, and the first groups of the app that has most."""
    session = creation.create(plan)
    seated = seats.of_session(session.code)
    by_app = [plan.seating.positions_in(session, app) for app in plan.config["app_sequence"]]
    members: dict[int, list[Seat]] = {}
    for position in max(by_app, key=lambda positions: len({p.group for p in positions})):
        members.setdefault(position.group, []).append(seated[position.participant - 1])
    return seated, list(members.values())


def _mix(group: Sequence[Seat]) -> tuple[tuple[str, str, bool], ...]:
    return tuple(sorted((seat.role, seat.model, seat.is_extra) for seat in group))


def _seating(seated: Sequence[Seat], members: Sequence[Sequence[Seat]]) -> dict[str, Any]:
    return {
        "people": sum(not seat.model for seat in seated),
        "machines": sum(bool(seat.model) and not seat.is_extra for seat in seated),
        "extra": sum(seat.is_extra for seat in seated),
        "mixes": [
            {"groups": count, "members": [[n, *member] for member, n in Counter(mix).items()]}
            for mix, count in Counter(map(_mix, members)).most_common()
        ],
    }


def _costs(config: Config, size: int, asked: Sequence[Seat], run: Run) -> list[dict[str, Any]]:
    """Prices each model's seat at the average of a seat of its role in a small session."""
    if not asked:
        return []
    scratch.use_database(None)
    plan = small_session(config | {"llm_seats": "all", "llm_model": ANY_MODEL}, size)
    prompts = measure(plan, run)
    played = database.transaction(lambda: seats.in_state("done"))
    part_of = {seat.id_in_session: (seat.role, seat.is_extra) for seat in played}
    in_sample, totals = Counter(part_of.values()), {seat.model: Tokens() for seat in asked}
    for (model, *part), count in Counter((s.model, s.role, s.is_extra) for s in asked).items():
        for prompt in prompts:
            if (its_part := part_of.get(prompt.seat)) and list(its_part) == part:
                totals[model].add(
                    prompt, plan.config["llm_max_tokens"], count / in_sample[its_part]
                )
    return [
        {"model": model, "calls": round(tokens.calls), "usd": tokens.cost_usd(model)}
        for model, tokens in totals.items()
    ]


def small_session(config: Config, size: int) -> SessionPlan:
    """Plans the smallest session that can stand for one of this size."""
    multiple = creation.group_multiple(config)
    for smaller in range(-(-_SAMPLE_SIZE // multiple) * multiple, size, multiple):
        with suppress(SettingError):
            return plan_session(config, smaller, check_models=False)
    return plan_session(config, size, check_models=False)
