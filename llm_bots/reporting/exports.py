"""Finds tidy exports, and joins them into one frame in which each decision stands once."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting import groups
from llm_bots.reporting.layout import COUNT, FLAG, Kind, Layout, one_of, text, typed
from llm_bots.reporting.sheets import read_sheets

PathLike = str | os.PathLike[str]
KEY = ["session_code", "participant_code", "round_number"]
_REQUIRED: dict[str, Kind] = {
    "session_code": text,
    "participant_code": text,
    "round_number": COUNT,
    "decided_by": one_of("human", "llm", "baseline", "agent", "replay", "missing"),
    "model": text,
}
_OPTIONAL: dict[str, Kind] = {
    **dict.fromkeys(("reasoning", "seat", "missing_reason", "fallback", "replaces"), text),
    **dict.fromkeys(("model_version", "changes", "persona", "llm_model", "llm_seats"), text),
    "prompt_hash": text,
    "after_missing": FLAG,
    "spoiled": FLAG,
    "replication": COUNT,
}
_LOGS = ("llm_answers", "llm_calls", "llm_decisions")
_FORMS = Layout("forms", decision={"app": text, "page_index": COUNT})


def load(paths: Iterable[PathLike], layout: Layout) -> pd.DataFrame:
    paths = list(paths)
    exports = load_all(paths, [layout])
    if layout.name not in exports:
        raise LabError(f"There is no {layout.name} export in {', '.join(map(str, paths))}.")
    return exports[layout.name]


def load_all(
    paths: Iterable[PathLike], layouts: Sequence[Layout], *, may_hold_none: bool = False
) -> dict[str, pd.DataFrame]:
    """A frame for each layout that has rows. See `groups.label` for the added columns."""
    found: dict[str, list[pd.DataFrame]] = {}
    for path in map(Path, paths):
        fitting = [
            (file, sheet, layout)
            for file in _files_in(path)
            for sheet in read_sheets(file)
            for layout in layouts
            if layout.fits(sheet) and not {"field", "value", "app"} <= set(sheet)
        ]
        if not (fitting or may_hold_none or path.name.startswith(_LOGS)):
            raise LabError(
                f"{path} holds no tidy export of {', '.join(each.name for each in layouts)}. "
                "Name a study's folder, or a game's custom export, such as APP_custom.csv."
            )
        for file, sheet, layout in fitting:
            if (sheet["participant_code"] + sheet["decided_by"]).any():
                found.setdefault(layout.name, []).append(_checked(file, sheet, layout))
    return {
        layout.name: groups.label(_each_once(found[layout.name], layout), layout)
        for layout in layouts
        if layout.name in found
    }


def read_forms(path: Path) -> pd.DataFrame:
    """`llm_decisions.csv`, which has a row for each submitted form of any app."""
    sheets = read_sheets(path)
    if not sheets or sheets[0].empty:
        raise LabError(f"{path} holds no decision.")
    return _checked(path, sheets[0], _FORMS)


def join_forms(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(frames).drop_duplicates([*KEY, "page_index"], ignore_index=True)
    return groups.label(rows, _FORMS)


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise LabError(f"{path} does not exist. Check its path.")
    files = [path]
    if path.is_dir():
        files = sorted(file for part in ("*", "data/*", "*/data/*") for file in path.glob(part))
        files = [f for f in files if f.is_file() and f.suffix.lower() in (".csv", ".xlsx", ".tsv")]
    # Excel keeps a ~$ file beside each open workbook, and macOS a ._ file beside each copy.
    return [f for f in files if not f.name.startswith((*_LOGS, "~$", "._"))]


def _checked(path: Path, sheet: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    required = {**_REQUIRED, **layout.decision, **layout.required}
    if absent := [name for name in required if name not in sheet]:
        raise LabError(f"{path} lacks the columns {', '.join(absent)}. Use the whole export.")
    # A row of totals, or a note under the table, is nobody's decision.
    sheet = sheet[(sheet["participant_code"] != "") | (sheet["decided_by"] != "")]
    blank = pd.Series("", index=sheet.index, dtype=object)
    kinds = {**_OPTIONAL, **layout.optional, **required}
    columns = {name: typed(path, sheet.get(name, blank), kind) for name, kind in kinds.items()}
    frame = pd.DataFrame(columns)
    for name in (*KEY, "decided_by"):
        if len(empty := frame.index[frame[name].isna() | (frame[name] == "")]):
            raise LabError(
                f"{path}, row {empty[0]}: {name} is empty. Remove any row that is not a decision."
            )
    frame["settings"] = groups.settings_of(sheet, layout)
    frame["place"] = [f"{path}, row {row}" for row in sheet.index]
    return frame


def _each_once(frames: list[pd.DataFrame], layout: Layout) -> pd.DataFrame:
    """Of two exports of one decision, the fuller is the later."""
    rows = pd.concat(frames, ignore_index=True)
    repeats = rows[rows.duplicated(KEY, keep=False)]
    for name in layout.decision:
        given = repeats[repeats[name].notna() & (repeats[name] != "")]
        distinct = given.drop_duplicates([*KEY, name])
        clashes = distinct[distinct.duplicated(KEY, keep=False)].sort_values(KEY, kind="stable")
        if len(clashes):
            first, second = clashes["place"].iloc[:2]
            raise LabError(
                f"{first} and {second} are one decision, but differ in {name}. "
                "Leave out the file that was edited."
            )
    fullness = (rows.notna() & (rows != "")).sum(axis=1)
    ranked = rows.assign(fullness=fullness).sort_values([*KEY, "fullness"], kind="stable")
    once = ranked.drop_duplicates(KEY, keep="last").drop(columns=["fullness", "place"])
    once.attrs["repeated_rows"] = len(rows) - len(once)
    return once.reset_index(drop=True)
