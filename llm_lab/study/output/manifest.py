"""Builds what `manifest.json` says of a study."""

import platform
from importlib import metadata

from llm_bots.calls.record import now
from llm_bots.otree_internals.hooks.scratch import draw_code
from llm_bots.providers.registry import resolve
from llm_lab.study.design import sources
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.messages import Json
from llm_lab.study.output.folder import FORMAT

_PACKAGES = ("otree-llm-lab", "otree", "openai", "anthropic", "boto3", "genai-prices")


def describe(
    plan: StudyPlan, run_id: str, *, pilot: bool, changes: Json, recorded: Json | None
) -> Json:
    """Builds a manifest. Its codes follow from `run_id`, so only a replay has those of its run."""
    study = plan.study
    return {
        "format": FORMAT,
        "title": study.title,
        "complete": False,
        "run_id": run_id,
        "pilot": pilot,
        "set": changes,
        "is_replay": recorded is not None,
        "started_at": now(),
        "finished_at": None,
        "config": study.config,
        "apps": plan.apps,
        "seed": study.seed,
        "models": plan.models,
        "profiles": recorded["profiles"] if recorded else _profiles(plan),
        "factors": {
            name: [level.value for level in levels] for name, levels in study.factors.items()
        },
        "versions": versions(),
        "totals": {},
        "cells": [
            {
                "cell": name,
                "levels": planned.cell.levels,
                "participants": planned.cell.participants,
                "replications": planned.cell.replications,
                "prompt_hash": planned.sample.texts.digest(),
                "settings": planned.settings,
            }
            for name, planned in plan.cells.items()
        ],
        "sessions": [
            {"session_code": draw_code(run_id, s.cell, s.replication, s.part), **vars(s)}
            for s in plan.sessions
        ],
        "sources": sources.digests(plan),
        "project_code": sources.project_code(),
        "changes": [],
        "accepted_missing": [],
    }


def _profiles(plan: StudyPlan) -> Json:
    """Gives the options that llm_profiles.toml adds to each model's requests."""
    return {model: resolve(model)[1].options for model in plan.called_models}


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "system": platform.system()}
    for name in _PACKAGES:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return found | {"lab_code": sources.lab_code()}
