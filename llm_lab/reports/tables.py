"""A table as HTML, LaTeX and CSV. In each, text stays text."""

import re
from html import escape

import pandas as pd

from llm_bots.export.cells import inert
from llm_bots.reporting.parts import Table

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


def _shown(column: str, value: object) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    if column == "p_value":
        return "<0.0001" if value < 0.0001 else f"{value:.4f}"
    decimals = 4 if column.startswith(("slope", "at_50", "jump")) else 2
    return f"{round(value, decimals) + 0:.{decimals}f}"


def _cells(frame: pd.DataFrame) -> tuple[list[str], list[list[str]], list[bool]]:
    """The headings, the rows, and which columns hold numbers."""
    if "condition" in frame and set(frame["condition"]) == {"standard"}:
        frame = frame.drop(columns="condition")
    names = [str(name) for name in frame.columns]
    rows = [list(map(_shown, names, row)) for row in frame.itertuples(index=False)]
    headings = [name if ":" in name else name.replace("_", " ") for name in names]
    return headings, rows, [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def as_html(table: Table) -> str:
    headings, rows, is_number = _cells(table.frame)

    def line(tag: str, cells: list[str]) -> str:
        starts = [f'<{tag} class="number">' if right else f"<{tag}>" for right in is_number]
        pairs = zip(starts, cells, strict=True)
        return f"<tr>{''.join(f'{start}{escape(cell)}</{tag}>' for start, cell in pairs)}</tr>"

    body = "\n".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>"


def _latex(text: str) -> str:
    return "".join(_LATEX.get(mark, mark) for mark in re.sub(r"[\s\x00-\x1f\x7f]+", " ", text))


def as_latex(table: Table) -> str:
    headings, rows, is_number = _cells(table.frame)
    head, *body = [" & ".join(map(_latex, cells)) + r" \\" for cells in [headings, *rows]]
    lines = [
        f"% {_latex(table.title)}. {_latex(table.note)}",
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in is_number)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
    ]
    return "\n".join(lines) + "\n"


def _stored(value: object) -> object:
    return value + 0 if isinstance(value, float) else inert(value)  # never -0


def as_csv(table: Table) -> str:
    frame = table.frame.map(_stored).rename(columns=inert)
    return str(frame.to_csv(index=False, float_format="%.10g", lineterminator="\n"))
