"""Writes the manual's generated tables: python docs/generate.py

A page marks the place of one with `<!-- generated: KIND FILE TABLE… -->` and `<!-- end -->`.
"""

import ast
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from cyclopts import App

from llm_bots.settings.declarations import Column, Declarations, Setting
from llm_lab.cli import COMMANDS, app_with

ROOT = Path(__file__).resolve().parent.parent
_PLACE = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_TYPES = {"flag": "1 or 0", "whole": "whole number", "number": "number", "text": "text"}
_COMMON = (
    "session_code",
    "participant_code",
    "id_in_session",
    "app",
    "round_number",
    "page",
    "page_index",
)


def settings(file: str) -> Iterator[str]:
    declared = Declarations(ROOT / file).settings.values()
    yield from ("| Setting | Default | Allowed | Meaning |", "|---|---|---|---|")
    for group in dict.fromkeys(setting.group for setting in declared):
        yield f"| **{group}** | | | |"
        for each in (setting for setting in declared if setting.group == group):
            default = "empty" if each.default == "" else f"`{each.default}`"
            yield f"| `{each.name}` | {default} | {_allowed(each)} | {each.help}{_link(each)} |"


def _allowed(setting: Setting) -> str:
    low, high = setting.range
    words = {"flag": "true or false", "money": "0 or more", "currency": "a code such as EUR"}
    words |= dict.fromkeys(("whole", "number"), f"{low:,} to {high:,}")
    words["seconds"] = f"{low} to {high:,} seconds"
    if high == 86_400:  # The page of settings says once that a time can be up to a day.
        words["seconds"] = f"seconds, from {low}" if low else "seconds"
    return _choices(setting) or words.get(setting.type, "text")


def columns(file: str, *tables: str) -> Iterator[str]:
    """The tables' columns, less those that `common` explains in the same words."""
    declared = Declarations(ROOT / file).columns
    every = [column for table in tables for column in declared[table].values()]
    known = {(column.name, column.meaning) for column in _common()}
    own = [column for column in every if (column.name, column.meaning) not in known]
    yield from _rows(own)
    if names := ", ".join(f"`{column.name}`" for column in every if column not in own):
        yield f"| {names} | | [As above](#columns-that-many-files-have). |"


def common() -> Iterator[str]:
    return _rows(_common())


def _common() -> list[Column]:
    declared = Declarations(ROOT / "llm_bots/export/columns.toml").columns
    every = [column for table in declared.values() for column in table.values()]
    return [next(column for column in every if column.name == name) for name in _COMMON]


def _rows(declared: list[Column]) -> Iterator[str]:
    yield from ("| Column | Values | Meaning |", "|---|---|---|")
    for meaning, alike in groupby(declared, lambda column: column.meaning):
        same = list(alike)
        names = ", ".join(f"`{column.name}`" for column in same)
        values = _choices(same[0]) or _TYPES[same[0].type]
        yield f"| {names} | {values} | {meaning}{_link(same[0])} |"


def _choices(declared: Setting | Column) -> str:
    return ", ".join(f"`{choice}`" for choice in declared.choices)


def _link(declared: Setting | Column) -> str:
    return f" [More](../{declared.see})" if declared.see else ""


def commands() -> Iterator[str]:
    """Each command's arguments. Those that it shares with `report` are explained there."""
    app = app_with(COMMANDS)
    tables = {name: dict(_arguments(app[name])) for name in COMMANDS}
    for name, rows in tables.items():
        shared = [usage for usage in rows if rows[usage] == tables["report"].get(usage)]
        if name == "report" or len(shared) < 3:
            shared = []
        summary = app[name].help.partition("\n")[0]
        yield from (f"## {name}", "", summary, "", "| Argument | Meaning |", "|---|---|")
        yield from (f"| `{usage}` | {rows[usage]} |" for usage in rows if usage not in shared)
        if names := ", ".join(f"`{usage.split()[0]}`" for usage in shared):
            yield f"| {names} | These are as for [`report`](#report). |"
        yield ""


def _arguments(command: App) -> Iterator[tuple[str, str]]:
    for each in command.assemble_argument_collection(parse_docstring=True):
        is_option = each.name.startswith("--") and not each.is_flag()
        usage = f"{each.name} {each.parameter.metavar or '…'}" if is_option else each.name
        needed = " It is required." if is_option and each.required else ""
        yield usage, f"{each.parameter.help}{needed}"


def patches(kind: str) -> Iterator[str]:
    targets: dict[str, list[str]] = {}
    for path in sorted(ROOT.glob("llm_*/**/*.py")):
        calls = (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Call))
        for call in sorted(calls, key=lambda call: call.lineno):
            purpose = call.args[-1] if call.args else None
            if isinstance(purpose, ast.Call) and ast.unparse(purpose.func) == kind:
                owner, name = (ast.unparse(each).strip("'") for each in call.args[:2])
                why = ast.literal_eval(purpose.args[0])
                targets.setdefault(why, []).append(f"`{owner}.{name}`")
    yield from ("| What is patched | Why |", "|---|---|")
    yield from (f"| {', '.join(names)} | {why} |" for why, names in targets.items())


def current(page: Path) -> str:
    """The page's text, with its generated tables up to date."""

    def fill(place: re.Match[str]) -> str:
        kind, *arguments = place[2].split()
        rows = globals()[kind](*arguments)
        return place[1] + "".join(f"{row}\n" for row in rows) + place[3]

    return _PLACE.sub(fill, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in (ROOT / "docs").rglob("*.md"):
        page.write_text(current(page), "utf-8", newline="\n")
