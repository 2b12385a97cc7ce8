"""Writes the codebook: each column's declared meaning, beside what this run holds in it."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from llm_bots.export.columns import TABLES
from llm_bots.otree_internals.hooks.schedules import field_meanings
from llm_bots.settings import declarations as declared
from llm_bots.settings.games import game
from llm_bots.settings.shared import SHARED
from llm_lab.study.messages import Json

_MAX_LISTED = 8
_MAX_LISTED_LENGTH = 40

_INTRODUCTION = """\
# Codebook: {title}

Written by `llm-lab run`. An empty cell is a missing value, and booleans are 1 and 0. Text that a
spreadsheet would run as a formula starts with an added apostrophe.

| File | Holds |
|---|---|
| `study.toml` | the study file |
| `manifest.json` | versions, models, every cell's settings, every session's seed, and totals |
| `data/` | the tidy data, one row a decision; for any other app, its own exports and oTree's |
| `llm_answers.csv` | each field of each form, with who decided, the group and the treatments |
| `llm_decisions.csv` | who decided each submitted form, quizzes included |
| `llm_calls.jsonl`, `llm_calls.csv` | every attempt to call a model, with its prompt and reply |
| `llm_messages.csv`, `images/` | chat and live messages, and the prompts' images, if any |
| `prompts/` | the wording that is added to the pages, by `prompt_hash` |
| `inputs/` | the project's own files that the study read, if any |
| `work/` | what the study goes on or grows from. No analysis needs it |

This folder holds no code. To share the study, run this in the oTree project that played it:

    llm-lab package FOLDER --out PACKAGE

The package runs by itself: its `replicate.py` rebuilds the data and the tables with no key.
"""


class ColumnSummary:
    """Sums up a column's cells, and stays small however many there are."""

    def __init__(self) -> None:
        self.empty = 0
        self._values: dict[str, None] = {}
        self._range: tuple[float, float] | None = (math.inf, -math.inf)

    def note(self, text: str) -> None:
        if not text:
            self.empty += 1
        elif text not in self._values:
            if len(self._values) <= _MAX_LISTED:
                self._values[text] = None
            if self._range:
                try:
                    number = float(text)
                    self._range = (min(self._range[0], number), max(self._range[1], number))
                except ValueError:
                    self._range = None

    def values(self) -> str:
        longest = max(map(len, self._values), default=0)
        if len(self._values) <= _MAX_LISTED and longest <= _MAX_LISTED_LENGTH:
            return ", ".join(sorted(self._values, key=float if self._range else str))
        return "{:g} to {:g}".format(*self._range) if self._range else "text"


def write(manifest: Json, tables: dict[str, dict[str, ColumnSummary]], log: Iterable[str]) -> str:
    shared = dict.fromkeys(manifest["factors"], "A factor: see `study.toml`.") | _settings(SHARED)
    names = ("study", "forms", "leading", "trailing", "of_a_person", "help", "otree")
    shared |= _meanings(*(TABLES[name] for name in names))
    by_app = {app: _meanings_of_app(app) for app in manifest["apps"]}
    lines = [_INTRODUCTION.format(title=manifest["title"])]
    for name, columns in tables.items():
        lines += [f"## {name}\n", "| Column | Meaning | Values | Empty |", "|---|---|---|---|"]
        own = field_meanings(app) if (app := _app_of(name, manifest["apps"])) else {}
        meanings = shared.copy()
        # A file's own app comes last, as two games may mean different things by one name.
        for each in sorted(by_app, key=lambda app: name.startswith(f"data/{app}")):
            meanings |= by_app[each]
        for key, column in columns.items():
            # The wide file has APP.ROUND. before each of these.
            meaning = own.get(key) or meanings.get(re.sub(r"^\w+\.\d+\.", "", key), "")
            cells = [key.join("``"), _cell(meaning), _cell(column.values()), str(column.empty)]
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    meanings = shared | _meanings(TABLES["answers"])
    lines += ["## llm_answers.csv\n", "| Column | Meaning |", "|---|---|"]
    lines += [f"| `{key}` | {meanings[key]} |" for key in [*TABLES["leading"], *TABLES["answers"]]]
    lines.append("\nThen come the shared columns, the settings, and a column for each treatment.\n")
    meanings = shared | _meanings(TABLES["calls"])
    lines += ["## The call log\n", "| Column | Meaning |", "|---|---|"]
    lines += [f"| `{key}` | {meanings.get(key, '')} |" for key in log]
    return "\n".join([*lines, ""])


def _app_of(file: str, apps: list[str]) -> str | None:
    return next((app for app in apps if file in (f"data/{app}.csv", f"data/{app}_otree.csv")), None)


def _cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())


def _meanings(*tables: Mapping[str, declared.Column]) -> dict[str, str]:
    return {
        name: f"{column.meaning} {_one_of(column.choices)}".strip()
        for table in tables
        for name, column in table.items()
    }


def _meanings_of_app(app: str) -> dict[str, str]:
    own = game(app).declarations
    return _settings(own) | _meanings(*own.columns.values()) if own else {}


def _settings(declarations: declared.Declarations) -> dict[str, str]:
    return {
        name: f"A setting. {setting.help} {_one_of(setting.choices)}".strip()
        for name, setting in declarations.settings.items()
    }


def _one_of(choices: Sequence[str]) -> str:
    return f"One of `{'`, `'.join(choices)}`." if choices else ""
