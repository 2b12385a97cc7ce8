"""What `manifest.json` says of a study, and how a changed study is told from it."""

import platform
from importlib import metadata

from llm_bots.errors import LabError
from llm_bots.journal.calls import now
from llm_bots.otree_internals.scratch import draw_code
from llm_bots.providers.registry import resolve
from llm_lab.study import sources
from llm_lab.study.folder import FORMAT
from llm_lab.study.messages import Json
from llm_lab.study.plan import Plan

_PACKAGES = ("otree-llm-lab", "otree", "openai", "anthropic", "boto3", "genai-prices")
# The budget, the workers and the study file's comments may change between two starts.
_DESIGN = ("pilot", "config", "seed", "is_replay", "models", "profiles", "factors")


def describe(plan: Plan, run_id: str, *, pilot: bool, changes: Json, recorded: Json | None) -> Json:
    """`run_id` gives the codes, so that a replay has the codes of its run, and no other has."""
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
        "versions": _versions(),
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
    }


def _profiles(plan: Plan) -> Json:
    """The options that llm_profiles.toml adds to each model's requests."""
    return {model: resolve(model)[1].options for model in plan.called_models}


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.system()}
    for name in _PACKAGES:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return versions


def require_same_study(stored: Json, wanted: Json, folder: object) -> None:
    before, after = _design(stored), _design(wanted)
    if None in (before["otree-llm-lab"], after["otree-llm-lab"]):
        before["otree-llm-lab"] = after["otree-llm-lab"]  # a clone that is not installed has none
    differences = [
        f"  {key}: was {_shown(before, key)}, is {_shown(after, key)}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    if differences:
        more = [f"  and {len(differences) - 5} more"] if len(differences) > 5 else []
        fix = "Undo the change to go on, or give a new --out folder."
        raise LabError("\n".join([f"{folder} holds another study:", *differences[:5], *more, fix]))


def _design(manifest: Json) -> Json:
    design = {key: manifest[key] for key in _DESIGN}
    design["the recorded run"] = manifest["run_id"] if manifest["is_replay"] else None
    design |= {f"the file {name}": digest for name, digest in manifest["sources"].items()}
    design["otree-llm-lab"] = manifest["versions"].get("otree-llm-lab")
    for cell in manifest["cells"]:
        sizes = {key: cell[key] for key in ("participants", "replications", "prompt_hash")}
        design |= {f"{k} in {cell['cell']}": v for k, v in (sizes | cell["settings"]).items()}
    design["the largest session"] = max(s["participants"] for s in manifest["sessions"])
    return design


def _shown(design: Json, key: str) -> str:
    return repr(design[key])[:200] if key in design else "absent"
