"""Readies a folder's study for another start: after a stop, an edit, an upgrade, or to grow."""

import asyncio
import tempfile
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from llm_bots.calls.record import now
from llm_bots.errors import LabError
from llm_lab.study.calls.rehearsal import Match, Rehearsal
from llm_lab.study.design import sources
from llm_lab.study.design.changes import StudyChanges, listed
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Json
from llm_lab.study.output import missing, unpacking
from llm_lab.study.output.folder import Folder
from llm_lab.study.progress import counted
from llm_lab.study.running import Run
from llm_lab.study.workers.pool import Workers

FLAG = "--accept-changes"


@dataclass(frozen=True)
class Restart:
    """Stands for one more start of the study that `stored` describes."""

    path: Path
    stored: Json
    changes: StudyChanges
    accepts_changes: bool

    def require_design(self) -> None:
        if self.changes.design and not self.accepts_changes:
            raise self._refusal(self.changes.lines)

    def look_at_complete(self, plan: StudyPlan, wanted: Json, workers: Workers) -> Json:
        """Name the changes to a study that has nothing left to play. Gives its manifest."""
        stored = self.stored
        if not self.changes.lines:
            return stored
        # No data will be mixed, so one session of each cell will do.
        codes = {s["cell"]: s["session_code"] for s in reversed(stored["sessions"])}.values()
        with tempfile.TemporaryDirectory(prefix="llm-lab-") as scratch:
            if not (folder := Folder(self.path)).has_whole_work(stored):
                folder = Folder(Path(scratch))
                unpacking.unpack(self.path, stored, folder, set(codes))
            with closing(Ledger(None)) as ledger:
                work = Run(plan, wanted, folder, ledger, None, None, None)
                entry = self._judge(self._rehearse(work, codes, set(), workers), [])
        if entry["accepted_by"] != FLAG:
            return stored
        files = {key: wanted[key] for key in ("sources", "project_code")}
        return stored | files | {"changes": [*stored.get("changes", []), entry]}

    def prepare(self, work: Run, again: set[str], workers: Workers) -> None:
        """Check the stored sessions against today's project, and reopen those in `again`."""
        folder, ledger, stored = work.folder, work.ledger, self.stored
        codes = [session["session_code"] for session in stored["sessions"]]
        finished = [code for code in codes if folder.is_finished(code)]
        stopped = (ledger.sessions() & set(codes)) - set(finished)
        is_changed = bool(self.changes.files or self.changes.upgrade or self.changes.design)
        if is_changed and ledger.open_batches():
            asyncio.run(work.collect())
        # Replies that came from a call log have yet to be matched with their questions.
        rehearsed = {*finished, *stopped} if is_changed else again
        rehearsal = self._rehearse(work, rehearsed, again | stopped, workers)
        entry = self._judge(rehearsal, finished) if self.changes.lines else None
        work.check_first(again, trusts_trials=not self.changes.design)
        # Nothing above has changed the study.
        is_edit = entry is not None and entry["accepted_by"] == FLAG
        if entry:
            work.manifest["changes"].append(entry)
        if is_edit:
            folder.keep_design_as(f"earlier/{len(work.manifest['changes'])}")
        for code in again:
            missing.set_failures_aside(folder, ledger, code)
        unfinished = set(codes) - set(finished)
        # A session's database holds its settings, its tables and its past screens. Played again
        # from its replies, it has today's.
        outdated = {
            code
            for code in (unfinished if is_changed else ())
            if is_edit or _can_be_rebuilt(work, code, rehearsal.matches.get(code, []))
        }
        for code in () if self.changes.design else (outdated | again):
            # A finished session may date from before an edit that an earlier start accepted.
            is_edited = is_edit or (code in again and was_edited(work.manifest))
            _carry_over(ledger, rehearsal.matches.get(code, []), is_edited=is_edited)
        for code in outdated:
            folder.reopen(code)
        folder.write_manifest(work.manifest)
        for code in again:
            folder.reopen(code)
        if again:
            print(f"Asking again for what is missing in {counted(len(again), 'session')}.")

    def _rehearse(
        self, work: Run, codes: Collection[str], to_be_played: set[str], workers: Workers
    ) -> Rehearsal:
        rehearsal = Rehearsal(work.folder, work.ledger, to_be_played)
        # A replay is checked against its recording as it goes.
        if codes and not self.stored["is_replay"]:
            print(f"Checking {counted(len(codes), 'stored session')}. No call is made.", flush=True)
            asyncio.run(work.rehearse(codes, rehearsal, replace(workers, are_local=False)))
        return rehearsal

    def _judge(self, rehearsal: Rehearsal, finished: list[str]) -> Json:
        """Say what has changed, or refuse it. Gives the entry for the manifest."""
        changes, rules = self.changes, rehearsal.rule_lines
        effects = [*rules, *rehearsal.prompts.lines]
        if may_be_edited := bool(rules and changes.own_rules_are_unknown):
            effects.insert(0, f"{sources.PROJECT} may have changed")
        is_excused = changes.is_upgrade_alone and not may_be_edited
        needs_flag = bool(changes.design or (effects and not is_excused))
        lines, example = [*changes.design, *effects], rehearsal.prompts.example
        lines += [line for line in changes.lines if line not in changes.design]
        if needs_flag and not self.accepts_changes:
            raise self._refusal(lines, example)
        print(f"Since {self.path} was last run:\n{listed(lines)}")
        print(example or "No stored prompt differs.", flush=True)
        return {
            "at": now(),
            "what": lines,
            "accepted_by": FLAG if needs_flag else "upgrade" if effects else "",
            "versions_before": self.stored["versions"],
            "sessions_before": finished,
        }

    def _refusal(self, lines: list[str], example: str = "") -> LabError:
        fix = (
            f"Undo the change, give a new --out folder, or add {FLAG} "
            "to go on and have it recorded in the manifest."
        )
        parts = [f"The study in {self.path} has changed:", listed(lines), example, fix]
        return LabError("\n".join(filter(None, parts)))


def was_edited(manifest: Json) -> bool:
    return any(entry["accepted_by"] == FLAG for entry in manifest["changes"])


def _can_be_rebuilt(work: Run, code: str, matches: list[Match]) -> bool:
    """Tells whether its replies play a session again. A user's app may draw without a seed."""
    is_repeatable = all(map(sources.is_released, work.plan.apps))
    # With pages in the browser, no database is kept that the session could go on with instead.
    is_repeatable |= all(c.settings["llm_scripts"] == "run" for c in work.plan.cells.values())
    is_same = not any(match.is_reworded for match in matches)
    num_stored = work.ledger.count(session_code=code, state="reusable")
    return len(matches) == num_stored and (is_repeatable or is_same)


def _carry_over(ledger: Ledger, matches: list[Match], *, is_edited: bool) -> None:
    """Keeps replies through a release's rewording. After the user's own, they are bought again."""
    kept = (match for match in matches if not (is_edited and match.is_reworded))
    ledger.move((match.place, match.values) for match in kept)
