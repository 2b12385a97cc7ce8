"""Serves the Results tab, whose report `llm-lab report` makes in a process of its own."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from llm_bots._base.package import how_to_add
from llm_bots.errors import LabError
from llm_bots.journal import decisions
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.server import archive

logger = logging.getLogger("llm_bots")

_MOST_SECONDS = 900
_KEPT_REPORTS = 20


@dataclass
class _Report:
    #: How many forms had been sent when the report was begun.
    forms: int
    #: The folder is deleted with this object.
    folder: TemporaryDirectory[str] = field(default_factory=TemporaryDirectory)
    begun_at: float = field(default_factory=time.time)
    task: asyncio.Task[None] | None = None
    error: str = ""

    @property
    def out(self) -> Path:
        return Path(self.folder.name, "report").resolve()

    @property
    def is_under_way(self) -> bool:
        return not (self.task and self.task.done())


_reports: dict[str, _Report] = {}
_one_at_a_time = asyncio.Lock()


def page(_session: Any) -> dict[str, Any]:
    return {"missing_extra": "" if find_spec("statsmodels") else how_to_add("report")}


def state(session: Any) -> dict[str, Any]:
    report, forms = _reports.get(session.code), decisions.rows.count(session_code=session.code)
    if report is None:
        return {"status": "none", "new_forms": forms}
    status = "making" if report.is_under_way else "failed" if report.error else "ready"
    about = {"error": report.error, "begun_at": report.begun_at, "new_forms": forms - report.forms}
    return {"status": status, **about}


def file(code: str, name: str) -> Path | None:
    if (report := _reports.get(code)) is None:
        return None
    return {p.relative_to(report.out).as_posix(): p for p in report.out.rglob("*.*")}.get(name)


async def start(_form: Mapping[str, str], code: str) -> None:
    forms = await under_lock(partial(decisions.rows.count, session_code=code), FOR_A_PERSON)
    if not forms:
        raise LabError("Nobody has made a decision yet.")
    if code in _reports and _reports[code].is_under_way:
        return
    for old in [old for old, each in _reports.items() if not each.is_under_way][:-_KEPT_REPORTS]:
        del _reports[old]
    report = _reports[code] = _Report(forms)
    report.task = asyncio.create_task(_make(code, report))


async def _make(code: str, report: _Report) -> None:
    path = Path(report.folder.name, f"session_{code}.zip")
    try:
        async with _one_at_a_time:
            with path.open("wb") as zipped:
                async for chunk in archive.chunks(code):
                    zipped.write(chunk)
            report.error = await _run_report(path, report.out)
    except Exception as error:
        logger.exception("The report of %s failed", code)
        report.error = repr(error)
    finally:
        path.unlink(missing_ok=True)


async def _run_report(path: Path, out: Path) -> str:
    """Run `llm-lab report` on an archive, and return what went wrong, or ""."""
    # One thread, as a session may be running meanwhile.
    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "llm_lab", "report", str(path), "--out", str(out)]
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    try:
        _, errors = await asyncio.to_thread(process.communicate, timeout=_MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return (
            f"It took over {_MOST_SECONDS} s. Download the archive, and run llm-lab report on it."
        )
    finally:  # also when the server stops
        process.kill()
    last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return (last_line or "Its process was stopped.") if process.returncode else ""
