"""Lays a table out as a journal prints it, for the page and for LaTeX."""

import math
import re
from dataclasses import dataclass

import pandas as pd

from llm_bots.reporting import fonts
from llm_bots.reporting.parts import INDENT, Table
from llm_bots.reporting.words import condition_in_words, number_in_words
from llm_lab.report.latex import as_text, beyond_latin

_HEADINGS = {
    "who": "Decided by",
    "n": "N",
    "sd": "SD",
    "se": "SE",
    "p": "p",
    "p_value": "p",
    "p_holm": "p, Holm",
    "p_permutation": "p, perm.",
    "ks": "KS",
    "sd_ratio": "Ratio of SDs",
    "interval": "95% interval",
    "ci90_interval": "90% interval",
    "prompts_interval": "Across prompts",
    "people_interval": "Their interval",
    "people_estimate": "People alone",
    "model_estimate": "Twins alone",
    "way": "Asked with",
    "left_out_percent": "% left out",
    "by_stand_in": "By a stand-in",
    "with_a_stand_in": "With a stand-in",
    **{f"condition_{letter}": f"Condition {letter.upper()}" for letter in "abc"},
}
_SHORTER = {"percent ": "% ", "p ": "p, "}
#: Columns that say what a row is about. A value that repeats the row above is printed once.
_STUBS = ("outcome", "field", "source", "question", "condition", "treatment", "who", "scenario")
_LONG_TEXT, _LONG_HEADING, _NOTE_LINE = 45, 12, 110
#: A table with more columns and fewer rows than these is turned on its side.
_WIDE, _SHORT = 11, 6
#: A heading may break after each of these. In Chinese and Japanese it is any character.
_WORD = re.compile(r"[\u3041-\u9fff][、。，？）ー]*\s*|[^\s/:]*[/:]\s*|[^\s/:\u3041-\u9fff]+\s*")


@dataclass(frozen=True)
class Printed:
    headings: list[str]
    is_number: list[bool]
    #: The rows under each panel's title. A table without panels has one, with no title.
    panels: dict[str, list[list[str]]]
    #: How many of the first columns say what a row is about.
    stubs: int = 0

    def below(self, above: list[str], row: list[str]) -> list[str]:
        """Returns the row without the stubs that it repeats from the row above."""
        same = 0
        while above and same < self.stubs and row[same] == above[same]:
            same += 1
        return [""] * same + row[same:]

    @property
    def rows(self) -> list[list[str]]:
        return [row for rows in self.panels.values() for row in rows]


def _shown(column: str, value: object) -> str:
    if pd.isna(value):
        return ""
    if column in ("condition", "panel", "way"):
        return condition_in_words(str(value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if not isinstance(value, float):
        return number_in_words(value)
    if column == "p" or column.startswith("p_"):
        return "<0.0001" if value < 0.0001 else f"{value:.4f}"
    decimals = 4 if column.startswith(("slope", "at_50", "jump")) else 2
    if column in ("estimate", "se", "low", "high") and 0 < abs(value) < 0.01:
        decimals = 4
    return number_in_words(value, decimals)


def _heading(name: str) -> str:
    # Any other name is a model's, a source's or already in words.
    if name in _HEADINGS or not re.fullmatch(r"[a-z][a-zA-Z0-9_]*", name):
        return _HEADINGS.get(name, name)
    words = name.replace("_interval", ", 95% interval").replace("_", " ")
    for start, short in _SHORTER.items():
        if words.startswith(start):
            return short + words.removeprefix(start)
    return words[0].upper() + words[1:]


def _as_texts(frame: pd.DataFrame) -> tuple[dict[str, list[str]], set[str]]:
    """Prints the columns that have something to show, and says which of them hold numbers."""
    if "condition" in frame and set(frame["condition"]) == {"standard"}:
        frame = frame.drop(columns="condition")
    frame = frame.replace({"way": {"standard": ""}})
    columns: dict[str, list[str]] = {}
    numbers = set()
    for key, values in frame.items():
        name, cells = str(key), [_shown(str(key), value) for value in values.astype(object)]
        is_high = re.fullmatch(r"(\w+_)?high", name)
        if is_high and (lows := columns.pop(f"{name[:-4]}low", None)) is not None:
            pairs = zip(lows, cells, strict=True)
            name, cells = f"{name[:-4]}interval", [low and f"[{low}, {top}]" for low, top in pairs]
        columns[name] = cells
        if all(re.fullmatch(r"[\d\s,.<−\[\]]*", cell) for cell in cells):
            numbers.add(name)
    return {name: cells for name, cells in columns.items() if any(cells)}, numbers


def printed(table: Table) -> Printed:
    frame = table.frame if table.printed is None else table.printed
    columns, numbers = _as_texts(frame.drop(columns="panel", errors="ignore"))
    stubs = next((n for n, name in enumerate(columns) if name not in _STUBS), 0)
    headings = [_heading(name) for name in columns]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    if stubs and len(columns) > _WIDE and len(rows) < _SHORT and "panel" not in frame:
        top = ["", *(", ".join(filter(None, row[:stubs])) for row in rows)]
        turned = [list(row) for row in zip(headings, *rows, strict=True)][stubs:]
        return Printed(top, [False, *[True] * len(rows)], {"": turned})
    panels: dict[str, list[list[str]]] = {}
    for title, row in zip(frame.get("panel", [""] * len(rows)), rows, strict=False):
        panels.setdefault(_shown("panel", title), []).append(row)
    return Printed(headings, [name in numbers for name in columns], panels, stubs)


def _stacked(heading: str, is_number: bool) -> str:
    """Breaks a long heading into several lines, so that its column stays narrow."""
    lines: list[str] = []
    for word in _WORD.findall(heading):
        if lines and fonts.width((lines[-1] + word).strip()) <= _LONG_HEADING:
            lines[-1] += word
        else:
            lines.append(word)
    if len(lines) < 2:
        return as_text(heading)
    body = r"\\".join(as_text(line.strip()) for line in lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{'r' if is_number else 'l'}@{{}}}}{body}\end{{tabular}}"


def _latex_cell(cell: str, width: float) -> str:
    text = (r"\quad " if cell.startswith(INDENT) else "") + as_text(cell.strip())
    if not (width and text):
        return text
    return rf"\parbox[t]{{{width:.2f}\linewidth}}{{\raggedright {text}\strut}}"


def _widths(rows: list[list[str]]) -> list[float]:
    """Gives each column of long texts, which wrap, its share of a line, and the others 0."""
    longest = [max(map(fonts.width, cells)) for cells in zip(*rows, strict=True)]
    weights = [math.sqrt(length) if length > _LONG_TEXT else 0 for length in longest]
    return [weight and 0.65 * weight / sum(weights) for weight in weights]


def tabulars(table: Table, most_lines: float = math.inf) -> list[str]:
    """Prints the table as one `tabular`, or as several of about `most_lines` lines each."""
    shown = printed(table)
    widths, kinds = _widths(shown.rows), ["r" if right else "l" for right in shown.is_number]
    head = " & ".join(map(_stacked, shown.headings, shown.is_number)) + r" \\"
    pages: list[list[str]] = [[]]
    used = 0
    for title, rows in shown.panels.items():
        for position, row in enumerate(rows):
            starts_panel = bool(title) and not position
            wrapped = (fonts.width(c) / (80 * w) for c, w in zip(row, widths, strict=True) if w)
            lines = 1 + int(max(wrapped, default=0))
            # The notes stand under the last part, and a panel's title takes a line too.
            is_last = starts_panel and title == list(shown.panels)[-1]
            needed = (
                1 + len(rows) + is_last * len(table.note) / _NOTE_LINE if starts_panel else lines
            )
            lines += starts_panel
            if used and used + needed > most_lines:
                pages.append([])
                used = 0
            if starts_panel:
                name = rf"\multicolumn{{{len(kinds)}}}{{l}}{{\emph{{{as_text(title)}}}}} \\"
                pages[-1].append(rf"\addlinespace {name}" if used else name)
            above = rows[position - 1] if used and position else []
            pages[-1].append(" & ".join(map(_latex_cell, shown.below(above, row), widths)) + r" \\")
            used += lines
    top = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule", head, r"\midrule"]
    return ["\n".join([*top, *page, r"\bottomrule", r"\end{tabular}"]) for page in pages]


def as_latex(table: Table) -> str:
    about = f"% {as_text(table.title)}. {as_text(table.note)}\n% Needs \\usepackage{{booktabs}}."
    if beyond_latin(tabular := tabulars(table)[0]):
        about += "\n% Also needs LuaLaTeX, and the lines on fonts from the top of paper.tex."
    return f"{about}\n{tabular}\n"
