"""Joins each app's own exports, tidy or oTree's, into a table of its players and rounds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

import pandas as pd

from llm_bots._base.package import ROOT
from llm_bots.export.columns import TABLES
from llm_bots.results.files import KEY, Found, Sheet
from llm_bots.results.frames import has_key, stacked
from llm_bots.results.overlaps import each_once
from llm_bots.results.unplayed import IS_STOCK, PROGRESS, as_played
from llm_bots.results.values import spelled_alike
from llm_bots.settings.declarations import Column, Declarations, Setting

#: What the rounds say of a row. A field with one of these names gets `field_` before it.
ABOUT_A_ROUND = (
    *KEY,
    *("group", "id_in_group", "role", "cluster", "who", "decided_by", "model", "counted"),
    *("reasoning", "id_in_session", "seat", "company", "persona", "after_missing", "config"),
    *("spoiled", "partners", "help_offered", "persona_text", "seed", "ending"),
)
_BUILT_IN = {
    "session.code": "session_code",
    "participant.code": "participant_code",
    "subsession.round_number": "round_number",
    "participant.id_in_session": "id_in_session",
    "group.id_in_subsession": "group",
    "player.id_in_group": "id_in_group",
    "player.role": "role",
    "participant.payoff": "participant_payoff",
    "participant.ending": "ending",
    "participant.owed": "owed",
    **PROGRESS,
}


@dataclass
class AppTable:
    #: Text, under plain names.
    cells: pd.DataFrame
    #: For each of the app's own fields, its column in oTree's export, such as `group.sent`.
    fields: dict[str, str] = field(default_factory=dict)
    is_tidy: bool = False

    def is_of_group(self, name: str) -> bool:
        return self.fields.get(name, "").startswith("group.")


def plain_name(name: str) -> str:
    return f"field_{name}" if name in ABOUT_A_ROUND else name


@cache
def _declarations(project: Path) -> dict[str, Declarations]:
    files = [*ROOT.glob("*/declarations.toml"), *project.glob("*/declarations.toml")]
    return {file.parent.name: Declarations(file) for file in files}


def declared_columns(app: str) -> dict[str, Column]:
    declared = declarations_of(app)
    tables = reversed(declared.columns.values()) if declared else ()
    return {name: column for table in tables for name, column in table.items()}


def declares_decisions(app: str) -> bool:
    """Tells a game like ours, which has its own rules for missing decisions, from a plain app."""
    return any(column.decided for column in declared_columns(app).values())


def declared_settings(app: str) -> dict[str, str]:
    """Returns the meaning of each of a game's own settings."""
    return {name: each.help for name, each in settings_of(app).items()}


def settings_of(app: str) -> dict[str, Setting]:
    declared = declarations_of(app)
    return declared.settings if declared else {}


def declarations_of(app: str) -> Declarations | None:
    return _declarations(Path.cwd()).get(app)


def app_tables(found: Found, forms: pd.DataFrame) -> dict[str, AppTable]:
    """Makes each app's table. `forms` has the sessions, apps and fields that the logs know."""
    tables: dict[str, list[tuple[Path, AppTable]]] = {}
    in_wide = [
        (app, sheet.path, _otrees(cells))
        for sheet in found.of_kind("wide")
        for app, cells in _rounds_in_wide(sheet.cells)
    ]
    for sheet in found.of_kind("tidy", "otree"):
        if len(sheet.cells):
            table = _tidy(sheet.cells) if sheet.kind == "tidy" else _otrees(sheet.cells)
            # A file may have been renamed, but the wide one names its apps.
            alike = {
                app
                for app, _, other in in_wide
                if other.fields == table.fields and has_key(table.cells, other.cells, KEY).any()
            }
            app = alike.pop() if len(alike) == 1 else _app_of(sheet, table, forms)
            tables.setdefault(app, []).append((sheet.path, table))
    with_own_file = {app: stacked(t.cells[KEY] for _, t in own) for app, own in tables.items()}
    for app, path, table in in_wide:
        if app in with_own_file:
            table.cells = table.cells[~has_key(table.cells, with_own_file[app], KEY[:1])]
        if len(table.cells):
            tables.setdefault(app, []).append((path, table))
    joined = {app: _joined(app, own, found.notes) for app, own in tables.items()}
    for app, table in joined.items():
        own = [name for name, column in table.fields.items() if column.startswith("player.")]
        table.cells = as_played(app, table.cells, own, found)
    return {app: table for app, table in joined.items() if len(table.cells)}


def _tidy(cells: pd.DataFrame) -> AppTable:
    names = list(cells)
    own = names[: names.index("id_in_session")] if "id_in_session" in names else names
    shared = {*ABOUT_A_ROUND, *TABLES["trailing"], *TABLES["study"]}
    fields = {name: name for name in own if name not in shared and not name.startswith("llm_")}
    return AppTable(cells, fields, is_tidy=True)


def _otrees(cells: pd.DataFrame) -> AppTable:
    if not all(f"player.{name}" in cells for name in ("decided_by", "model")):
        cells = cells.assign(**{"player.llm_decided_by": "", "player.llm_model": "", IS_STOCK: "1"})
    names = {column: name for column, name in _BUILT_IN.items() if column in cells}
    for name in ("decided_by", "model"):
        ours = f"player.llm_{name}" if f"player.llm_{name}" in cells else f"player.{name}"
        names[ours] = name
    # Earlier releases added no such column, and an app may have a field of that name.
    following = dict(pairwise(cells)).get(ours, "")
    names |= {following: "spoiled"} if re.fullmatch(r"player\.(llm_)?spoiled", following) else {}
    fields: dict[str, str] = {}
    for column in cells:
        model, dot, name = column.partition(".")
        if not dot and column not in names.values():
            names[column] = column  # a study has added it
        elif column not in names and model in ("player", "group", "subsession"):
            name = f"{model}_{name}" if plain_name(name) in fields else plain_name(name)
            fields[name] = column
    names = {column: name for column, name in names.items() if name not in fields}
    names |= {column: name for name, column in fields.items()}
    plain = cells[[column for column in names if column in cells]].rename(columns=names)
    whole = {name: plain[name].map(spelled_alike) for name in ("round_number", "group")}
    return AppTable(plain.assign(**whole), fields)


def _rounds_in_wide(cells: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    shared = [column for column in cells if column in _BUILT_IN]
    rounds: dict[str, list[pd.DataFrame]] = {}
    for first in cells:
        if found := re.fullmatch(r"((\w+)\.\d+\.)player\.id_in_group", first):
            own = {c: c.removeprefix(found[1]) for c in cells if c.startswith(found[1])}
            played = cells.loc[cells[first] != "", [*shared, *own]].rename(columns=own)
            rounds.setdefault(found[2], []).append(played)
    return ((app, stacked(frames)) for app, frames in rounds.items())


def _app_of(sheet: Sheet, table: AppTable, forms: pd.DataFrame) -> str:
    """Tells a sheet's app by the file's name, as oTree gives it, or else by what it holds."""
    own = forms[has_key(forms, table.cells, KEY[:1])]
    played, stem = sorted(set(own["app"])), sheet.path.stem
    games = _declarations(Path.cwd())
    marked = [app for app in games if sheet.kind == "tidy" and _has_decisions_of(app, table)]
    if named := [app for app in [*played, *marked] if re.match(rf"{re.escape(app)}(\b|_)", stem)]:
        # An app without a form, such as trust_results, is in no log.
        is_longer = sheet.kind == "otree" and re.fullmatch(r"\w+?(_otree)?", stem)
        if not (is_longer and _unnamed(stem) not in played and not _asks(own, table)):
            return str(max(named, key=len))
    if fitting := marked or _asks(own, table):
        return fitting[0]
    is_renamed = not re.fullmatch(r"\w+(_\d{4}|-\d{4})-\d\d-\d\d", stem)
    has_decisions = (table.cells["decided_by"] != "").any()
    return played[0] if len(played) == 1 and is_renamed and has_decisions else _unnamed(stem)


def _has_decisions_of(app: str, table: AppTable) -> bool:
    declared = _declarations(Path.cwd())[app].columns
    decided = [name for name, column in declared_columns(app).items() if column.decided]
    is_whole = any(set(columns) <= set(table.cells) for columns in declared.values())
    return is_whole or any(name in table.cells for name in decided)


def _asks(forms: pd.DataFrame, table: AppTable) -> list[str]:
    """Lists the apps whose forms have one of the table's fields, or just its rounds."""
    if apps := list(forms.loc[forms["field"].isin(table.fields), "app"].unique()):
        return apps
    decided = table.cells[table.cells["decided_by"] != ""]
    return [
        app
        for app, own in forms[forms["field"] == ""].groupby("app")
        if has_key(own, decided, KEY).all() and has_key(decided, own, KEY).all()
    ]


def _unnamed(stem: str) -> str:
    """Makes an app's name from a file's, in a form that is safe as part of another file's."""
    name = re.sub(r"(_custom(_export)?|_otree)?([-_]\d{4}-\d\d-\d\d)?( ?\(\d+\))?$", "", stem)
    return re.sub(r"\W+", "_", name) or "app"


def _joined(app: str, tables: list[tuple[Path, AppTable]], notes: list[str]) -> AppTable:
    """Joins an app's exports. Where a session has a tidy one, oTree's own is not used."""
    if any(table.is_tidy for _, table in tables):
        tidy = stacked(table.cells[KEY] for _, table in tables if table.is_tidy)
        for _, table in tables:
            if not table.is_tidy:
                table.cells = table.cells[~has_key(table.cells, tidy, KEY[:1])]
        tables = [(path, table) for path, table in tables if len(table.cells)]
    else:
        _note_other_fields(app, dict(tables), notes)
    rows = each_once([Sheet(path, "tidy", table.cells) for path, table in tables], KEY)
    fields = {name: column for _, table in tables for name, column in table.fields.items()}
    return AppTable(rows, fields, any(table.is_tidy for _, table in tables))


def _note_other_fields(app: str, tables: Mapping[Path, AppTable], notes: list[str]) -> None:
    every = {name for table in tables.values() for name in table.fields}
    for path, table in tables.items():
        if lacking := sorted(every - set(table.fields)):
            notes.append(
                f"The exports come from different versions of {app}: {path} lacks "
                f"{', '.join(lacking)}. Those cells are empty."
            )
