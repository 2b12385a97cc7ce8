"""Finds the files under some paths, and tells by its columns what each one is."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting.layout import COUNT, FLAG, Kind, one_of, typed
from llm_bots.reporting.sheets import read_sheets
from llm_bots.results.archives import unpacked

SheetKind = Literal["answers", "forms", "messages", "tidy", "otree", "wide"]
KEY = ["session_code", "participant_code", "round_number"]
#: The newest format of a study's folder that can be read.
FORMAT = 1

_SUFFIXES = (".csv", ".tsv", ".xlsx")
_NOT_ANALYSED = (
    *("llm_payments", "llm_bonuses", "llm_standing", "llm_stops", "llm_screens", "llm_images"),
    *("pagetimes", "chatmessages"),
)
_WHO = (*KEY, "decided_by", "model")
_REQUIRED = {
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
    "decided_by": one_of("human", "llm", "baseline", "agent", "replay", "missing"),
}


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

    def of_kind(self, *kinds: SheetKind) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.kind in kinds]


def find(paths: Iterable[Path]) -> Found:
    found = Found()
    is_usable: dict[Path, bool] = {}
    for path in unpacked(_expanded(paths)):
        for file in (files := _files_in(path)):
            if file.resolve() not in is_usable:
                is_usable[file.resolve()] = _add(found, file)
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
    """What `find` would read, each file once."""
    files = (file for path in unpacked(_expanded(paths)) for file in _files_in(path))
    return list({file.resolve(): file for file in files}.values())


def _expanded(paths: Iterable[Path]) -> list[Path]:
    """Windows' shells pass *.csv on as it is, and Python does too."""
    matches = [(p, [] if p.exists() else sorted(p.parent.glob(p.name))) for p in paths]
    return [file for path, files in matches for file in files or [path]]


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


def _add(found: Found, file: Path) -> bool:
    name = file.name.lower()
    if name.startswith("llm_calls"):
        found.call_logs.append(file)
        return True
    if name.startswith(_NOT_ANALYSED):
        found.not_analysed.append(file)
        return True
    tables = [] if name.endswith(".jsonl") else read_sheets(file, is_export, keeps_case=True)
    if not tables and name.startswith(("llm_answers", "llm_decisions")):
        raise LabError(
            f"{file} lacks one of the columns session_code, participant_code and decided_by. "
            "Use the file as it was exported."
        )
    if not tables:
        found.notes.append(f"{file} was not used, as it does not say who decided each row.")
    found.sheets += [_sheet(file, cells) for cells in tables]
    return bool(tables)


def is_export(names: set[str]) -> bool:
    ours, otrees = {*KEY[:2], "decided_by"}, {"session.code", "participant.code"}
    return names >= ours or names >= {*otrees, "participant.id_in_session"}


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
    if absent := [name for name in _REQUIRED[kind] if name not in cells]:
        raise LabError(
            f"{path} lacks the columns {', '.join(absent)}. It has been edited, or comes from "
            "another version of the export. Export it again."
        )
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
            cells[name] = as_texts(typed(path, cells[name], check))
    return Sheet(path, kind, cells)


def as_texts(values: pd.Series) -> pd.Series:
    """Numbers as an export spells them, and an empty text for no value."""
    return values.map({value: as_text(value) for value in values.unique()}).astype(object)


def as_text(value: object) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)


def stacked(frames: Iterable[pd.DataFrame], columns: Iterable[str] = ()) -> pd.DataFrame:
    """Tables of text, one below the other. A column that a table lacks is empty there."""
    empty = pd.DataFrame(columns=list(columns), dtype=object)
    return pd.concat([empty, *frames], ignore_index=True).astype(object).fillna("").copy()
