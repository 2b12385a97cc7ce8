"""The steps of `llm-lab run`, once the project is loaded."""

import asyncio
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from llm_bots.errors import LabError
from llm_bots.journal.calls import now
from llm_bots.preview import ANY_MODEL
from llm_lab.study import earlier, estimate, package
from llm_lab.study.cluster import ray_workers, require_ray
from llm_lab.study.file import Study
from llm_lab.study.folder import Folder, read_manifest
from llm_lab.study.manifest import describe, require_same_study
from llm_lab.study.messages import Json
from llm_lab.study.plan import Plan, named_models, plan_study
from llm_lab.study.process import WorkerProcess
from llm_lab.study.progress import counted, dollars
from llm_lab.study.replay import PREFIX, Recording
from llm_lab.study.running import Run, Workers


@dataclass(frozen=True)
class Choices:
    models: list[str]
    pilot: bool
    changes: dict[str, str]
    cap_usd: float | None
    workers: int | None
    ray: str | None
    batch_size: int | None


def dry_run(study: Study, choices: Choices) -> None:
    models = named_models(study, choices.models) or [ANY_MODEL]
    if _recording(models):
        raise LabError("A replay makes no call and costs nothing. Run it without --dry-run.")
    plan = _plan(study, models, choices.pilot, choices.changes)
    workers, batch = choices.workers or _cores(), bool(choices.batch_size)
    print(estimate.dry_run(plan, workers, batch=batch, cap_usd=choices.cap_usd))


def run(study: Study, out: Path, choices: Choices) -> None:
    models, pilot, changes = named_models(study, choices.models), choices.pilot, choices.changes
    recorded = None
    if recording := _recording(models):
        recorded = recording.manifest
        models, pilot = recorded["models"], pilot or recorded["pilot"]
        changes = recorded["set"] | changes
    stored = read_manifest(out)
    if begun := stored or recorded:
        changes = earlier.changes_to_play_as(begun) | changes
    if choices.ray:
        require_ray()
    plan = _plan(study, models, pilot, changes)
    if recording:
        print(f"Replaying {recording.path}: no call is made.")
    elif not models:
        print(f"No model is named, so the rule {plan.models[0]} plays. Name one with --model.")
    run_id = (recorded or stored or {"run_id": secrets.token_hex(8)})["run_id"]
    manifest = describe(plan, run_id, pilot=pilot, changes=changes, recorded=recorded)
    if stored:
        require_same_study(stored, earlier.without_upgrades(manifest, stored), out)
        if stored["complete"]:
            print(f"{out} is complete already.\n{_summary(stored)}")
            return
        manifest["started_at"] = stored["started_at"]
    if recording:
        recording.check(manifest)
    folder = Folder(out)
    with closing(folder.open_ledger()) as ledger:
        if read_manifest(out) != stored:
            raise LabError(f"--out {out}: Another run has just used it. Run this again.")
        work = Run(plan, manifest, folder, ledger, choices.cap_usd, choices.batch_size, recording)
        _carry_out(work, choices, is_new=stored is None)
    folder.remove_work()
    print(f"The data, the call log and the codebook are in {out}")


def _carry_out(work: Run, choices: Choices, *, is_new: bool) -> None:
    folder, manifest = work.folder, work.manifest
    # First, so that a study that cannot begin does not bind the folder.
    asyncio.run(work.check())
    if is_new:
        folder.write_manifest(manifest)
    package.write_design(folder, work.plan)
    try:
        with _workers(work.plan, choices) as workers:
            asyncio.run(work.play(workers))
        manifest |= {"complete": True, "finished_at": now()}
    finally:
        manifest["totals"] = package.write_results(folder, manifest, work.ledger)
        folder.write_manifest(manifest)
        print(_summary(manifest), flush=True)
        if not manifest["complete"]:
            print(
                f"The run has stopped, and {folder.path} keeps all so far. Run it again to go on."
            )


def _recording(models: list[str]) -> Recording | None:
    if not any(name.startswith(PREFIX) for name in models):
        return None
    if len(models) > 1:
        raise LabError("replay: stands for all the models of its run. Name no other beside it.")
    return Recording(models[0])


def _plan(study: Study, models: list[str], pilot: bool, changes: dict[str, str]) -> Plan:
    try:
        changed = study.with_changes(changes)
    except LabError as error:
        raise LabError(f"{study.path}: {error}") from None
    plan = plan_study(changed.as_pilot() if pilot else changed, models)
    participants = sum(session.participants for session in plan.sessions)
    print(
        f"{study.title}{' (pilot)' if pilot else ''}: {counted(len(plan.cells), 'cell')}, "
        f"{counted(len(plan.sessions), 'session')}, {counted(participants, 'participant')}",
        flush=True,
    )
    shares = {level.changes.get("models") for f in changed.factors.values() for level in f}
    if {"first", "rest"} <= shares and len(plan.models) == 1:
        print("The design compares two models. With one, it plays the cells of both.")
    return plan


@contextmanager
def _workers(plan: Plan, choices: Choices) -> Iterator[Workers]:
    if choices.ray:
        with ray_workers(plan, choices.ray, choices.workers) as workers:
            yield workers
    else:
        yield Workers(WorkerProcess, choices.workers or _cores(), are_local=True)


def _cores() -> int:
    # A cluster's job or a container may have fewer than the computer.
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _summary(manifest: Json) -> str:
    totals = manifest["totals"]
    forms, reasons = totals["forms"], totals["missing_reasons"]
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    parts = [
        f"{totals['finished_sessions']:,} of {counted(len(manifest['sessions']), 'session')}",
        f"{counted(sum(forms.values()), 'form')}, {forms.get('missing', 0):,} missing"
        + (f" ({why})" if why else ""),
    ]
    if manifest["is_replay"]:
        return "; ".join([*parts, f"{counted(totals['calls'], 'call')} replayed"])
    parts.append(
        f"{counted(totals['calls'], 'call')}, {totals['input_tokens']:,} input and "
        f"{totals['output_tokens']:,} output tokens"
    )
    unpriced = totals["unpriced_calls"]
    if unpriced and not totals["cost_usd"]:
        parts.append("cost unknown")
    elif totals["calls"]:
        more = f" and {counted(unpriced, 'call')} unpriced" if unpriced else ""
        parts.append(dollars(totals["cost_usd"]) + more)
    changed = [
        f"Warning: {model} answered as {' and as '.join(versions)}. See model_version."
        for model, versions in totals["model_versions"].items()
        if len(versions) > 1
    ]
    if pages := totals.get("partly_seen_pages"):
        changed.append(
            f"Warning: models did not get all of {', '.join(pages)}. See llm-lab doctor."
        )
    return "\n".join(["; ".join(parts), *changed])
