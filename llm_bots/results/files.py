"""Finds the files under some paths, and tells by its columns what each one is."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.archives import unpacked
from llm_bots.results.kinds import COUNT, FLAG, Kind, checked, one_of
from llm_bots.results.sheets import read_sheets
from llm_bots.results.values import NO_VALUE

SheetKind = Literal["answers", "forms", "messages", "tidy", "otree", "wide"]
KEY = ["session_code", "participant_code", "round_number"]
IN_A_GROUP = ["session_code", "round_number", "group"]
#: The newest format of a study's folder that can be read.
FORMAT = 2

_SUFFIXES = (".csv", ".tsv", ".xlsx")
_NOT_ANALYSED = (
    *("llm_payments", "llm_bonuses", "llm_standing", "llm_stops", "llm_screens", "llm_images"),
    *("pagetimes", "chatmessages"),
)
_WHO = (*KEY, "decided_by", "model")
REQUIRED = {
    "answers": (*_WHO, "app", "page", "page_index", "field", "value", "group"),
    "forms": (*_WHO, "app", "page", "page_index"),
    "messages": _WHO,
    "tidy": _WHO,
    "otree": ("group.id_in_subsession",),
    "wide": (),
}
_CHECKED: dict[str, Kind] = {
    "round_number": COUNT,
    "page_index": COUNT,
    "after_missing": FLAG,
    "spoiled": FLAG,
    "is_practice": FLAG,
    "decided_by": one_of("human", "llm", "baseline", "agent", "replay", "missing"),
}
#: Columns that are often empty, and in which nobody can have typed NA or NULL.
_NEVER_TYPED = ("model", "fallback", "replaces", "missing_reason", "participant.mturk_worker_id")


@dataclass(frozen=True)
class Sheet:
    path: Path
    kind: SheetKind
    #: Text, indexed by the row in a spreadsheet.
    cells: pd.DataFrame


@dataclass
class Found:
    sheets: list[Sheet] = field(default_factory=list)
    call_logs: list[Path] = field(default_factory=list)
    #: Each study's manifest, by its folder.
    manifests: dict[Path, dict[str, Any]] = field(default_factory=dict)
    #: What a reader must know of the files, such as one that could not be used.
    notes: list[str] = field(default_factory=list)
    #: Files of the lab and of oTree that hold no decisions, such as the payment list.
    not_analysed: list[Path] = field(default_factory=list)
    #: Whether a spreadsheet has saved a file so that `1,2` may be a number.
    has_decimal_commas: bool = False
    #: The codes of the demo sessions that are left out, and the sheets without those.
    demos: set[str] = field(default_factory=set)
    kept: list[Sheet] = field(default_factory=list)
    #: The codes of the seats that nobody took.
    untaken: set[str] = field(default_factory=set)
    #: The app in which each seat stopped, of those that did so before their last page.
    unfinished: dict[str, str] = field(default_factory=dict)

    def of_kind(self, *kinds: SheetKind) -> list[Sheet]:
        return [sheet for sheet in self.kept or self.sheets if sheet.kind in kinds]


def find(paths: Iterable[Path], only: Collection[str] | None = None) -> Found:
    """Reads and checks every export under the paths. `only` names the columns to keep."""
    found = Found()
    is_usable: dict[Path, bool] = {}
    for path in unpacked(_expanded(paths), found.notes):
        for file in (files := _files_in(path)):
            if file.resolve() not in is_usable:
                is_usable[file.resolve()] = _add(found, file, only)
        if not any(is_usable[file.resolve()] for file in files):
            raise LabError(
                f"{path} holds no tidy export, no llm_answers.csv and none of oTree's own exports. "
                "Name a study's folder, or the files of the admin's Data page."
            )
        beside = path if path.is_dir() else path.parent
        for folder in [beside.parent if beside.name == "data" else beside, *path.glob("*/")]:
            if manifest := _manifest(folder / "manifest.json"):
                found.manifests[folder.resolve()] = manifest
    return found


def files_under(paths: Iterable[Path]) -> list[Path]:
    """Lists the files that `find` would read, each once."""
    files = (file for path in unpacked(_expanded(paths)) for file in _files_in(path))
    return list({file.resolve(): file for file in files}.values())


def _expanded(paths: Iterable[Path]) -> list[Path]:
    """Expands patterns such as *.csv, which Windows' shells and Python pass on as they are."""
    expanded = []
    for path in paths:
        is_pattern = path.name and not path.exists()
        expanded += (sorted(path.parent.glob(path.name)) if is_pattern else []) or [path]
    return expanded


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise LabError(f"{path} does not exist. Check its path.")
    if not path.is_dir():
        return [path]
    studies = [manifest.parent for manifest in path.glob("*/manifest.json")]
    patterns = [(path, "*/data/*"), *((f, p) for f in [path, *studies] for p in ("*", "data/*"))]
    # Excel keeps a ~$ file beside each open workbook, and macOS a ._ file beside each copy.
    return sorted(
        {
            file
            for folder, pattern in patterns
            for file in folder.glob(pattern)
            if file.is_file() and file.suffix.lower() in (*_SUFFIXES, ".jsonl")
            if not file.name.startswith(("~$", "._"))
        }
    )


def _manifest(path: Path) -> dict[str, Any] | None:
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = manifest["format"] > FORMAT
        is_ours = {"factors", "cells", "sessions"} <= manifest.keys()
    except (OSError, ValueError, KeyError, TypeError):
        return None  # another program's, or none
    if is_newer and "run_id" in manifest:
        raise LabError(f"{path} was written by a newer otree-llm-lab. Install that one.")
    return manifest if is_ours else None


def _add(found: Found, file: Path, only: Collection[str] | None) -> bool:
    name = file.name.lower()
    if name.startswith("llm_calls"):
        found.call_logs.append(file)
        return True
    if name.startswith(_NOT_ANALYSED):
        found.not_analysed.append(file)
        return True
    tables = []
    if not name.endswith(".jsonl"):
        tables = read_sheets(file, is_export, keeps_case=True, only=only)
    if not tables and name.startswith(("llm_answers", "llm_decisions")):
        raise LabError(
            f"{file} lacks one of the columns session_code, participant_code and decided_by. "
            "Use the file as it was exported."
        )
    if not tables:
        found.notes.append(f"{file} was not used, as it is no export of oTree's or of the lab's.")
    for cells in tables:
        found.has_decimal_commas |= cells.attrs.pop("separator") != "," or _has_commas(cells)
    found.sheets += [_sheet(file, cells) for cells in tables]
    return bool(tables)


def _has_commas(cells: pd.DataFrame) -> bool:
    """Tells whether a column that must hold numbers has a comma."""
    numbers = [cells[name] for name in cells if re.fullmatch(r"(.*\.)?payoff|owed", name)]
    if {"value", "field_type"} <= set(cells):
        numbers.append(cells.loc[cells["field_type"] == "number", "value"])
    return any("," in cell for column in numbers for cell in column.unique())


def is_export(names: set[str]) -> bool:
    ours, otrees = {*KEY[:2], "decided_by"}, {"session.code", "participant.code"}
    # An app's custom export may have some of oTree's columns too.
    has_groups = any(name.endswith("group.id_in_subsession") for name in names)
    return names >= ours or (names >= otrees and has_groups)


def _kind(path: Path, names: set[str]) -> SheetKind:
    if "session.code" in names:
        return "otree" if "subsession.round_number" in names else "wide"
    if names >= {"field", "value", "app"} or path.name.lower().startswith("llm_answers"):
        return "answers"
    if names >= {"channel", "content", "sent_at"}:
        return "messages"
    return "forms" if names >= {"app", "page_index"} else "tidy"


def _sheet(path: Path, cells: pd.DataFrame) -> Sheet:
    kind = _kind(path, set(cells))
    if absent := [name for name in REQUIRED[kind] if name not in cells]:
        raise LabError(
            f"{path} lacks the columns {', '.join(absent)}. It has been edited, or comes from "
            "another version of the export. Export it again."
        )
    cells = _without_marks(cells)
    if kind in ("otree", "wide"):
        return Sheet(path, kind, cells[cells["participant.code"] != ""])
    # A row of totals, or a note under the table, is nobody's decision.
    cells = cells[(cells["participant_code"] != "") | (cells["decided_by"] != "")].copy()
    for name in (*KEY, "decided_by"):
        if len(empty := cells.index[cells[name] == ""]):
            raise LabError(
                f"{path}, row {empty[0]}: {name} is empty. Remove any row that is not a decision."
            )
    for name, check in _CHECKED.items():
        if name in cells:
            cells[name] = checked(path, cells[name], check)
    return Sheet(path, kind, cells)


def _without_marks(cells: pd.DataFrame) -> pd.DataFrame:
    """Empties the cells again, if a program has written NA or NULL for each empty one.

    In any other file those words are text, such as a participant's answer.
    """
    marks = {cell for name in _NEVER_TYPED if name in cells for cell in cells[name].unique()}
    marks &= set(NO_VALUE) - {""}
    return cells.mask(cells.isin(marks), "") if marks else cells
