"""Keeps the `--out` folder: its manifest, and the work from which a study goes on or grows."""

import csv
import gzip
import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from llm_bots.calls.earlier import upgraded
from llm_bots.errors import LabError
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Json

FORMAT = 2
MANIFEST = "manifest.json"
CALL_LOG = "llm_calls.jsonl"
ANSWERS = "llm_answers.csv"
DECISION_LOG = "llm_decisions.csv"
MESSAGE_LOG = "llm_messages.csv"
IMAGES = "images"
_WORK = "work"
_SYSTEM_FILES = ("desktop.ini", "thumbs.db", f"{MANIFEST}.new", _WORK)


@contextmanager
def replacing(path: Path) -> Iterator[IO[str]]:
    """Opens a file that is then there whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_name(f"{path.name}.new")
    with new.open("w", encoding="utf-8", newline="") as file:
        yield file
    try:
        new.replace(path)
    except PermissionError:
        new.unlink()
        raise LabError(
            f"{path} cannot be replaced. If a spreadsheet has it open, close it."
        ) from None


def rows_of(text: str) -> "csv.DictReader[str]":
    """Reads one of a session's exports."""
    csv.field_size_limit(2**31 - 1)
    return csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=""))


def calls_in(exports: Json) -> Iterator[Json]:
    """Gives the rows of a session's own call log."""
    for line in exports["calls"].splitlines():
        row = upgraded(json.loads(line))
        yield row | {"id_in_session": exports["seats"][row["participant_code"]]}


def read_manifest(folder: Path) -> Json | None:
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest: Json = json.loads(path.read_text("utf-8-sig"))
        is_newer = manifest["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise LabError(f"{path} is not the manifest of a study. Name another folder.") from None
    if is_newer:
        raise LabError(f"{path} was written by a newer otree-llm-lab. Install that one.")
    return manifest


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._work = path / _WORK
        self._ledger = self._work / "calls.sqlite3"
        self._whole = self._work / "whole"

    def open_ledger(self) -> Ledger:
        """Claims the folder for this run."""
        if manifest := read_manifest(self.path):
            if not (manifest["complete"] or self._ledger.exists()):
                raise LabError(
                    f"{self._ledger} is gone, and with it the replies so far. "
                    "Put it back, or start again in a new folder."
                )
        elif self.path.is_dir() and (foreign := self._foreign_file()):
            problem = f"It holds {foreign} and no study. Name a new or empty folder."
            raise LabError(f"--out {self.path}: {problem}")
        try:
            self._work.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LabError(f"--out {self.path}: {error.strerror}. Name another folder.") from None
        if not self._ledger.exists():
            self.mark_work_whole(False)
        ledger = Ledger(self._ledger)
        for plain in list(self._work.glob("*.json")):  # as format 1 kept a session's exports
            self.keep(plain.stem, json.loads(plain.read_bytes()))
            plain.unlink()
        return ledger

    def has_whole_work(self, manifest: Json) -> bool:
        """Tells whether a complete study still has its work. Format 1 did not keep it."""
        codes = (session["session_code"] for session in manifest["sessions"])
        return self._whole.exists() and all(map(self.is_finished, codes))

    def mark_work_whole(self, is_whole: bool) -> None:
        if is_whole:
            self._whole.touch()
        else:
            self._whole.unlink(missing_ok=True)

    def _foreign_file(self) -> str:
        names = [path.name for path in self.path.iterdir() if not path.name.startswith(".")]
        found = [name for name in names if name.lower() not in _SYSTEM_FILES]
        # Somebody else's folder of that name must not be taken for ours.
        found += [f"{_WORK}/{p.name}" for p in self._work.glob("*") if p.stem != "calls"]
        return next(iter(found), "")

    def write_manifest(self, manifest: Json) -> None:
        with replacing(self.path / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1) + "\n")

    def database_of(self, session_code: str) -> Path:
        return (self._work / f"{session_code}.sqlite3").resolve()

    def is_finished(self, session_code: str) -> bool:
        return self._exports_file(session_code).exists()

    def keep(self, session_code: str, exports: Json) -> None:
        """Stores a finished session's exports, packed, in place of its database."""
        new = self._work / f"{session_code}.new"
        self._work.mkdir(exist_ok=True)
        new.write_bytes(gzip.compress(json.dumps(exports).encode(), compresslevel=3))
        new.replace(self._exports_file(session_code))
        self.database_of(session_code).unlink(missing_ok=True)

    def reopen(self, session_code: str) -> None:
        """Have the session played from its start. Its replies are in the ledger."""
        for path in list(self._work.glob(f"{session_code}.*")):
            path.unlink()

    def keep_design_as(self, name: str) -> None:
        """Copy the study file and the inputs, before new ones take their place."""
        (self.path / name).mkdir(parents=True, exist_ok=True)
        for file in ("study.toml", MANIFEST):
            if (self.path / file).is_file():
                shutil.copyfile(self.path / file, self.path / name / f"{file}.txt")
        if (inputs := self.path / "inputs").is_dir():
            shutil.copytree(inputs, self.path / name / "inputs", dirs_exist_ok=True)

    def exports_of(self, session_code: str) -> Json:
        exports: Json = json.loads(gzip.decompress(self._exports_file(session_code).read_bytes()))
        return exports

    def _exports_file(self, session_code: str) -> Path:
        return self._work / f"{session_code}.json.gz"
