"""Freezes a study's design, prompts, models, analysis and size, for `llm-lab register`."""

import math
from dataclasses import asdict
from pathlib import Path

from llm_bots.answer import Explain
from llm_bots.calls.record import now
from llm_bots.errors import LabError, allowed
from llm_bots.offline.preview import rehearse
from llm_bots.otree_internals.hooks import creation, scratch
from llm_bots.otree_internals.hooks.schedules import field_spans
from llm_bots.providers.base import Request
from llm_bots.results.apps import declared_columns
from llm_bots.results.question import require_narrower
from llm_bots.seat.deciding import OpenForm
from llm_lab.study.cost.one_session import small_session
from llm_lab.study.design.file import Study
from llm_lab.study.design.plan import StudyPlan, named_models, plan_study
from llm_lab.study.design.registration import write_registration
from llm_lab.study.messages import Json
from llm_lab.study.output.manifest import describe


def register(study: Study, out: Path, given: list[str], people: int, *, twins: bool) -> str:
    """Writes the registration, and returns its digest. No call is made."""
    if out.exists():
        raise LabError(f"{out} exists, and a registration is never replaced. Give another --out.")
    if not (models := named_models(study, given)) and not people:
        raise LabError("Say who will play: models with --model, or people with --people.")
    if twins and not (models and people):
        raise LabError("--twins needs both --people and a model.")
    plan = plan_study(study, models)
    _require_outcomes(study, plan.apps)
    manifest = describe(plan, "", pilot=False, changes={}, recorded=None)
    first, *others = (cell["settings"] for cell in manifest["cells"])
    shared = {k: value for k, value in first.items() if all(o.get(k) == value for o in others)}
    size = {"sessions": len(plan.sessions), "seats": sum(s.participants for s in plan.sessions)}
    texts = {cell.sample.texts.digest(): cell.sample.texts for cell in plan.cells.values()}
    content = {
        "title": study.title,
        "registered_at": now(),
        "models": models,
        "size": {"people": people, "twins": twins} | (size if models else {}),
        "analysis": study.question.model_dump(exclude_defaults=True),
        "design": {key: manifest[key] for key in ("config", "apps", "seed", "factors")},
        "cells": [_in_short(cell, shared, has_models=bool(models)) for cell in manifest["cells"]],
        "settings": {
            k: v for k, v in shared.items() if models or k not in ("llm_model", "llm_seats")
        },
        "profiles": manifest["profiles"],
        "versions": {k: v for k, v in manifest["versions"].items() if k.startswith("otree")},
        "files": manifest["sources"],
        "prompts": _prompts(plan),
        "wording": {digest: asdict(each) for digest, each in texts.items() if plan.called_models},
    }
    return write_registration(out, content)


def _in_short(cell: Json, shared: Json, *, has_models: bool) -> Json:
    """Leaves out the shared settings. For people alone, a cell is only its settings."""
    own = {"settings": {key: value for key, value in cell["settings"].items() if key not in shared}}
    return cell | own if has_models else own


def _require_outcomes(study: Study, apps: list[str]) -> None:
    """Refuses a slip in an outcome or a margin, which could not be put right afterwards."""
    path, question = study.path, study.question
    if not question.outcomes:
        raise LabError(f'{path} names no outcome. Add outcomes = ["NAME"] under [analysis].')
    spans = dict.fromkeys([*question.define, "payoff"], math.inf)
    for app in apps:
        spans |= {n: 1 if each.choices else math.inf for n, each in declared_columns(app).items()}
        spans |= field_spans(app)
    known = {f"{start}{n}".lower(): spans[n] for n in spans for start in ("", "group_", "field_")}
    for outcome in question.outcomes:
        name, _, option = (part.strip() for part in outcome.partition("="))
        if (span := known.get(name.split(".")[-1].lower())) is None:
            raise LabError(f"{path}: No app has the outcome {name}. {allowed(spans, name)}")
        require_narrower(question.margin_of(outcome) or 0, outcome, 1 if option else span)
    effects = (own for each in question.treatments for own in (each, *each.split("*")))
    named = [each.replace("*", ":") for each in effects] or [*study.factors, *spans]
    question.require_margins_of(question.outcomes, named)


def _prompts(plan: StudyPlan) -> Json:
    """Gives the system messages and each page's first question, in the first cell with a model."""
    prompts: Json = {}

    def keep(form: OpenForm, request: Request, _: Explain) -> None:
        shown = form.reading.shown
        if (page := f"{shown.app}.{shown.page}") not in prompts:
            if request.system not in prompts.values():
                prompts[f"system message for {page}"] = request.system
            prompts[page] = request.messages[-1].text

    if cell := next((each for each in plan.cells.values() if each.called_models), None):
        scratch.use_database(None)
        config = creation.config_named(plan.study.config) | cell.changes | {"seed": plan.study.seed}
        rehearse(small_session(config, cell.sample.seating.num_participants), keep)
    return prompts
