"""Runs `llm-lab run` from a script or a notebook.

The study plays in a process of its own, since oTree can be loaded only once in a process, and
since a notebook's event loop is already running.
"""

import codecs
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import tomli_w

from llm_bots._base.progress import IN_A_NOTEBOOK
from llm_bots.errors import LabError
from llm_bots.results.loading import PathLike, Results, load

__all__ = ["Results", "load", "run_study"]


def run_study(
    study: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    models: str | Iterable[str] = (),
    settings: Mapping[str, object] | None = None,
    pilot: bool = False,
    budget_usd: float | None = None,
    workers: int | None = None,
    batch: bool = False,
    accept_changes: bool = False,
    accept_missing: bool = False,
    ask_again: bool = False,
    project: PathLike = ".",
    progress: bool = True,
) -> Results:
    """Plays a study into the folder `out`, or goes on with it, and returns its results.

    `study` is a study file, or a dict with the same keys. `project` is the oTree project's folder.
    """
    if not Path(project, "settings.py").is_file():
        raise LabError(
            f"There is no settings.py in {Path(project).resolve()}. Name your oTree project's "
            'folder, as in run_study(..., project="..").'
        )
    folder = Path(out).expanduser().resolve()
    names = [models] if isinstance(models, str) else models
    options = [f"--out={folder}", *(f"--model={_from_anywhere(name)}" for name in names)]
    options += [f"--set={key}={value}" for key, value in (settings or {}).items()]
    values = {"budget": budget_usd, "workers": workers}
    options += [f"--{name}={value}" for name, value in values.items() if value is not None]
    flags = {"pilot": pilot, "batch": batch, "ask-again": ask_again}
    flags |= {"accept-changes": accept_changes, "accept-missing": accept_missing}
    options += [f"--{name}" for name, is_set in flags.items() if is_set]
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch, "study.toml")
        if isinstance(study, Mapping):
            written.write_text(_as_toml(study), "utf-8")
        file = written if isinstance(study, Mapping) else Path(study).expanduser()
        name = str(file.resolve() if file.exists() else file)
        if problem := _play([*options, "--", name], Path(project), progress):
            raise LabError(problem.replace(str(written.resolve()), "The study"))
    return load(folder)


def _from_anywhere(model: str) -> str:
    kind, _, folder = model.partition(":")
    return f"replay:{Path(folder).expanduser().resolve()}" if kind == "replay" else model


def _as_toml(study: Mapping[str, Any]) -> str:
    try:
        return str(tomli_w.dumps(_plain(study)))
    except TypeError as error:
        raise LabError(
            f"The study holds something other than texts, numbers, lists and dicts: {error}"
        ) from None


def _plain(value: Any) -> Any:
    """Turns numpy's and pandas' values, paths and ranges into those that TOML has."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _play(arguments: list[str], project: Path, shows_progress: bool) -> str:
    """Gives the run's error, if it has one."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "llm_lab", "run", *arguments],
            cwd=project,
            env=os.environ | {IN_A_NOTEBOOK: "1", "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            bufsize=0,
            # So that it is interrupted once: a second Ctrl+C drops the calls that are under way.
            start_new_session=True,
        ) as run,
    ):
        assert run.stdout
        try:
            _relay(run.stdout, shows_progress)
        except KeyboardInterrupt:
            run.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            _relay(run.stdout, shows_progress)
            raise
        failed = run.wait()
        errors.seek(0)
        said = errors.read().strip()
    if said and not failed:
        print(said, file=sys.stderr)
    return (said.removeprefix("Error: ") or "The run was stopped.") if failed else ""


def _relay(output: IO[bytes], shows_progress: bool) -> None:
    """Passes the run's output on as it comes, until it ends."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for text in codecs.iterdecode(iter(lambda: output.read(4096), b""), "utf-8", "replace"):
        if shows_progress:
            shown = text.replace("\r\n", "\n").encode(encoding, "replace").decode(encoding)
            print(shown, end="", flush=True)
