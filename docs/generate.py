"""Writes the manual's generated tables: python docs/generate.py

A page marks the place of one with `<!-- generated: KIND FILE TABLE… -->` and `<!-- end -->`.
"""

import ast
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from llm_bots.settings.declarations import Column, Declarations, Setting
from llm_lab.cli import COMMANDS, app_with

ROOT = Path(__file__).resolve().parent.parent
_PLACE = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_TYPES = {"flag": "1 or 0", "whole": "whole number", "number": "number", "text": "text"}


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
    return _choices(setting) or words.get(setting.type, "text")


def columns(file: str, *tables: str) -> Iterator[str]:
    declared = Declarations(ROOT / file).columns
    yield from ("| Column | Values | Meaning |", "|---|---|---|")
    for table in tables:
        for meaning, alike in groupby(declared[table].values(), lambda column: column.meaning):
            same = list(alike)
            names = ", ".join(f"`{column.name}`" for column in same)
            values = _choices(same[0]) or _TYPES[same[0].type]
            yield f"| {names} | {values} | {meaning}{_link(same[0])} |"


def _choices(declared: Setting | Column) -> str:
    return ", ".join(f"`{choice}`" for choice in declared.choices)


def _link(declared: Setting | Column) -> str:
    return f" [More](../{declared.see})" if declared.see else ""


def commands() -> Iterator[str]:
    app = app_with(COMMANDS)
    for name in COMMANDS:
        arguments = app[name].assemble_argument_collection(parse_docstring=True)
        summary = app[name].help.partition("\n")[0]
        yield from (f"## {name}", "", summary, "", "| Argument | Meaning |", "|---|---|")
        for each in arguments:
            is_option = each.name.startswith("--") and not each.is_flag()
            usage = f"{each.name} {each.parameter.metavar or '…'}" if is_option else each.name
            needed = " It is required." if is_option and each.required else ""
            yield f"| `{usage}` | {each.parameter.help}{needed} |"
        yield ""


def patches(kind: str) -> Iterator[str]:
    yield from ("| File | What is patched | Why |", "|---|---|---|")
    for path in sorted(ROOT.glob("llm_*/**/*.py")):
        calls = (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Call))
        for call in sorted(calls, key=lambda call: call.lineno):
            purpose = call.args[-1] if call.args else None
            if isinstance(purpose, ast.Call) and ast.unparse(purpose.func) == kind:
                owner, name = (ast.unparse(each).strip("'") for each in call.args[:2])
                target = f"{owner}.{name}"
                yield f"| `{path.name}` | `{target}` | {ast.literal_eval(purpose.args[0])} |"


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
