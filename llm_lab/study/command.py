"""Takes the steps of `llm-lab run`, once the project is loaded."""

import asyncio
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from llm_bots.calls.record import now
from llm_bots.errors import LabError
from llm_bots.offline.preview import ANY_MODEL
from llm_lab.study.calls.replay import PREFIX, Recording
from llm_lab.study.cost import estimate
from llm_lab.study.cost.pilot import Pilot
from llm_lab.study.design import earlier, registration
from llm_lab.study.design.changes import compare, listed, require_room, upgrade_lines
from llm_lab.study.design.file import Study
from llm_lab.study.design.plan import StudyPlan, named_models, plan_study
from llm_lab.study.going_on import FLAG, Restart
from llm_lab.study.messages import Json
from llm_lab.study.output import missing, package, unpacking
from llm_lab.study.output.folder import Folder, read_manifest
from llm_lab.study.output.manifest import describe, versions
from llm_lab.study.output.summary import summary
from llm_lab.study.progress import counted
from llm_lab.study.running import Run
from llm_lab.study.workers.cluster import ray_workers, require_ray
from llm_lab.study.workers.pool import Workers
from llm_lab.study.workers.process import WorkerProcess

#: What a manifest carries from one start to the next.
_KEPT = ("started_at", "changes", "accepted_missing", "totals")


@dataclass(frozen=True)
class Choices:
    models: list[str]
    pilot: bool
    changes: dict[str, str]
    cap_usd: float | None
    workers: int | None
    ray: str | None
    batch_size: int | None
    accept_changes: bool = False
    accept_missing: bool = False
    ask_again: bool = False


def dry_run(study: Study, choices: Choices, pilot_folder: Path | None, out: Path | None) -> None:
    """Prints the estimate. The `--out` folder is the pilot, if it has this config's calls."""
    pilot = Pilot.read(pilot_folder, study.config) if pilot_folder else None
    if out and not pilot:
        with suppress(LabError):
            pilot = Pilot.read(out, study.config)
    models = named_models(study, choices.models) or (pilot.models if pilot else [ANY_MODEL])
    if _recording(models):
        raise LabError("A replay makes no call and costs nothing. Run it without --dry-run.")
    plan = _plan(study, models, choices.pilot, choices.changes)
    _announce(plan, choices.pilot)
    workers, batch = choices.workers or _cores(), bool(choices.batch_size)
    print(estimate.dry_run(plan, workers, pilot, batch=batch, cap_usd=choices.cap_usd))


def run(study: Study, out: Path, choices: Choices) -> None:
    models, pilot, changes = named_models(study, choices.models), choices.pilot, choices.changes
    recorded = None
    if recording := _recording(models):
        recorded = recording.manifest
        models, pilot = recorded["models"], pilot or recorded["pilot"]
        changes = recorded["set"] | changes
        if recorded["pilot"]:  # a later release may ship a larger one
            as_recorded = {"replications": recorded["cells"][0]["replications"]}
            study = replace(study, pilot_sizes=study.pilot_sizes | as_recorded)
    stored = read_manifest(out)
    if begun := stored or recorded:
        changes = earlier.changes_to_play_as(begun, study) | changes
    if choices.ray:
        require_ray()
    plan = _plan(study, models, pilot, changes)
    _announce(plan, pilot)
    kept = begun.get("kept_defaults", {}) if begun else {}
    if begun and upgrade_lines(begun["versions"], versions()):
        source = recording.path if recording and not stored else out
        if defaults := earlier.changed_defaults(begun, source, plan):
            pairs = ", ".join(f"{key}={value}" for key, value in defaults.items())
            print(f"Some defaults have changed. The study keeps those that it began with: {pairs}")
            kept, changes = kept | defaults, defaults | changes
            plan = _plan(study, models, pilot, changes)
    if recording:
        print(f"Replaying {recording.path}: no call is made.")
    elif not models:
        print(f"No model is named, so the rule {plan.models[0]} plays. Name one with --model.")
    run_id = (recorded or stored or {"run_id": secrets.token_hex(8)})["run_id"]
    manifest = describe(plan, run_id, pilot=pilot, changes=changes, recorded=recorded)
    manifest["kept_defaults"] = kept
    registered = _registration_beside(study, manifest)
    start = None
    if stored:
        require_room(stored, manifest, out)
        start = Restart(out, stored, compare(stored, manifest, plan), choices.accept_changes)
        start.require_design()
        manifest |= {key: stored[key] for key in _KEPT if key in stored}
        manifest["changes"] = list(manifest["changes"])
        if stored["complete"] and not _has_more_to_play(start, plan, manifest, choices):
            return
    if recording:
        recording.check(manifest)
        recording.allows_changes = (
            choices.accept_changes
            or compare(recording.manifest, manifest, plan).is_upgrade_alone
            or any(entry["accepted_by"] for entry in recording.manifest.get("changes", []))
        )
    folder = Folder(out)
    ledger = folder.open_ledger()
    with closing(ledger), _workers(plan, choices) as workers:
        if read_manifest(out) != stored:
            raise LabError(f"--out {out}: Another run has just used it. Run this again.")
        work = Run(plan, manifest, folder, ledger, choices.cap_usd, choices.batch_size, recording)
        # First, so that a study that cannot begin does not bind the folder.
        if start:
            _go_on(start, work, workers, choices)
        else:
            work.check_first()
            folder.write_manifest(manifest)
        if registered and not (out / registration.IN_A_STUDY).exists():
            shutil.copyfile(registered, out / registration.IN_A_STUDY)
        _carry_out(work, workers, choices)
    print(f"The data, the call log and the codebook are in {out}")


def _registration_beside(study: Study, manifest: Json) -> Path | None:
    """Finds the study's registration, and says where this run departs from it."""
    if not (path := registration.beside(study.path)).is_file():
        return None
    found = registration.departures(registration.read_registration(path), [manifest])
    lines = list(dict.fromkeys(each.text for each in found))
    print(f"It departs from {path}:\n{listed(lines)}" if lines else f"It is as in {path}.")
    return path


def _has_more_to_play(start: Restart, plan: StudyPlan, manifest: Json, choices: Choices) -> bool:
    """Tells whether a complete study has more to play. If not, it says how the study stands."""
    out, stored = start.path, start.stored
    faults = missing.in_results(out) if not stored["is_replay"] else missing.Faults()
    if faults.sessions and choices.ask_again:
        return True
    is_open = faults.sessions - set(manifest["accepted_missing"])
    if is_open and not choices.accept_missing:
        raise LabError(
            f"{out} is marked complete, but {faults}. Add --ask-again to ask "
            "for them again, with all that followed from them, or --accept-missing."
        )
    manifest["accepted_missing"] = sorted(faults.sessions)
    if len(manifest["sessions"]) > len(stored["sessions"]):
        return True
    local = Workers(WorkerProcess, choices.workers or _cores(), are_local=True)
    latest = start.look_at_complete(plan, manifest, local)
    if is_open:
        latest = latest | {"accepted_missing": sorted(faults.sessions)}
    if latest != stored:
        Folder(out).write_manifest(latest)
    print(f"{out} is complete already.\n{summary(stored)}")
    return False


def _go_on(start: Restart, work: Run, workers: Workers, choices: Choices) -> None:
    folder, manifest, stored = work.folder, work.manifest, start.stored
    codes = {session["session_code"] for session in stored["sessions"]}
    if stored["complete"] and not folder.has_whole_work(stored):
        folder.mark_work_whole(False)
        unpacking.unpack(folder.path, stored, folder, codes)
        unpacking.refill(work.ledger, folder.path, stored)
        folder.mark_work_whole(True)
    if choices.ask_again:
        manifest["accepted_missing"] = []
    asks = choices.ask_again or not (choices.accept_missing or work.recording)
    again = _faults(work).sessions if asks else set()
    if stored["complete"]:
        again = unpacking.with_shared_rows(again, stored, folder)
    start.prepare(work, again, workers)
    if added := len(manifest["sessions"]) - len(codes):
        print(f"The study grows by {counted(added, 'session')}.")


def _faults(work: Run, among: set[str] | None = None) -> missing.Faults:
    """Gives the faults of the finished sessions, apart from those that have been accepted."""
    codes = {s["session_code"] for s in work.manifest["sessions"]}
    codes = codes if among is None else codes & among
    codes -= set(work.manifest["accepted_missing"])
    return missing.in_sessions(work.folder, filter(work.folder.is_finished, codes))


def _carry_out(work: Run, workers: Workers, choices: Choices) -> None:
    folder, manifest = work.folder, work.manifest
    package.write_design(folder, work.plan)
    accepts, faults = choices.accept_missing or work.recording, missing.Faults()
    # A session that had not ended may hold failures from an earlier start.
    with_errors = work.ledger.sessions(state="reusable", outcome="error")
    doubtful = {code for code in with_errors if not folder.is_finished(code)}
    try:
        asyncio.run(work.play(workers))
        failed = _faults(work, doubtful)
        if not accepts and (again := {code for code, _, _ in failed.of_provider}):
            for code in again:
                missing.set_failures_aside(folder, work.ledger, code)
                folder.reopen(code)
            asyncio.run(work.play(workers))
        faults = _faults(work)
        if accepts or not faults.sessions:
            folder.mark_work_whole(True)
            accepted = sorted({*manifest["accepted_missing"], *faults.sessions})
            manifest |= {"complete": True, "finished_at": now(), "accepted_missing": accepted}
    finally:
        if work.recording:
            _note_replayed_changes(work.recording, manifest, choices)
        manifest["totals"] = package.write_results(folder, manifest, work.ledger)
        folder.write_manifest(manifest)
        print(summary(manifest), flush=True)
        if not (manifest["complete"] or faults.sessions):
            print(
                f"The run has stopped, and {folder.path} keeps all so far. Run it again to go on."
            )
    if not manifest["complete"]:
        raise LabError(
            f"The study is not complete: {faults}. The column error of "
            f"{folder.path / 'llm_calls.csv'} says what went wrong. Run it again to ask for "
            "them again, or add --accept-missing to keep them as missing."
        )


def _note_replayed_changes(recording: Recording, manifest: Json, choices: Choices) -> None:
    if lines := recording.prompts.lines:
        print(f"Since the recorded run:\n{listed(lines)}\n{recording.prompts.example}")
        print("The replies and the prompts in the call log are the recorded ones.")
        accepted_by = FLAG if choices.accept_changes else "upgrade"
        manifest["changes"].append({"at": now(), "what": lines, "accepted_by": accepted_by})


def _recording(models: list[str]) -> Recording | None:
    if not any(name.startswith(PREFIX) for name in models):
        return None
    if len(models) > 1:
        raise LabError("replay: stands for all the models of its run. Name no other beside it.")
    return Recording(models[0])


def _plan(study: Study, models: list[str], pilot: bool, changes: dict[str, str]) -> StudyPlan:
    try:
        changed = study.with_changes(changes)
    except LabError as error:
        raise LabError(f"{study.path}: {error}") from None
    return plan_study(changed.as_pilot() if pilot else changed, models)


def _announce(plan: StudyPlan, pilot: bool) -> None:
    study = plan.study
    participants = sum(session.participants for session in plan.sessions)
    print(
        f"{study.title}{' (pilot)' if pilot else ''}: {counted(len(plan.cells), 'cell')}, "
        f"{counted(len(plan.sessions), 'session')}, {counted(participants, 'participant')}",
        flush=True,
    )
    shares = {level.changes.get("models") for f in study.factors.values() for level in f}
    if {"first", "rest"} <= shares and len(plan.models) == 1:
        print("The design compares two models. With one, it plays the cells of both.")


@contextmanager
def _workers(plan: StudyPlan, choices: Choices) -> Iterator[Workers]:
    if choices.ray:
        with ray_workers(plan, choices.ray, choices.workers) as workers:
            yield workers
    else:
        yield Workers(WorkerProcess, choices.workers or _cores(), are_local=True)


def _cores() -> int:
    # A cluster's job or a container may have fewer than the computer.
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
