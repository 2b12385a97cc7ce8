"""The pre-testers' remarks, as a page to read and as a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, fields
from html import escape
from pathlib import Path

from llm_bots._base.csv_files import as_csv
from llm_bots.offline.pretest import VERDICTS, Remark
from llm_bots.seat.seeing import describe_unseen, unseen_so_far

PAGE = "pretest.html"
TABLE = "pretest.csv"

_STYLE = Path(__file__).parents[2] / "report" / "report.css"
_HEADS = ("Seat", "Verdict", "What it understood", "What is unclear", "Its suggestion")


def write(folder: Path, config: str, remarks: Sequence[Remark]) -> None:
    pages = _by_page(remarks)
    rows = [astuple(remark) for found in pages.values() for remark in found]
    table = as_csv([[field.name for field in fields(Remark)], *rows])
    (folder / TABLE).write_text(table, "utf-8", errors="replace", newline="")
    models = ", ".join(sorted({remark.model for remark in remarks}))
    parts = [
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
        f"<title>Pre-test of {escape(config)}</title><style>{_STYLE.read_text('utf-8')}</style>",
        f"<main><h1>Pre-test of {escape(config)}</h1>",
        f"<p>Every remark here was written by a language model: {escape(models)}. A model can miss "
        "a fault or make one up, and people may stumble elsewhere.</p>",
        *(_section(name, found) for name, found in pages.items()),
        "</main></html>",
    ]
    (folder / PAGE).write_text("\n".join(parts), "utf-8", errors="replace")


def summary(remarks: Sequence[Remark]) -> str:
    return "\n".join(f"  {name}: {_tally(found)}" for name, found in _by_page(remarks).items())


def _by_page(remarks: Sequence[Remark]) -> dict[str, list[Remark]]:
    pages: dict[str, list[Remark]] = {}
    for remark in sorted(remarks, key=lambda each: (each.page_index, each.id_in_session)):
        pages.setdefault(f"{remark.app}.{remark.page}", []).append(remark)
    return pages


def _tally(remarks: Sequence[Remark]) -> str:
    counts = Counter(remark.verdict or "no answer" for remark in remarks)
    return ", ".join(f"{counts[v]} {v}" for v in (*VERDICTS, "no answer") if counts[v])


def _section(name: str, remarks: Sequence[Remark]) -> str:
    unseen = describe_unseen(name, list(unseen_so_far[name])) if name in unseen_so_far else ""
    rows = []
    for each in remarks:
        seat = f"P{each.id_in_session} {each.role}"
        verdict = each.verdict or f"no answer ({each.missing_reason})"
        cells = (seat, verdict, each.understanding, each.unclear, each.suggestion)
        rows.append("".join(f"<td>{escape(cell)}</td>" for cell in cells))
    heads = "".join(f"<th>{head}</th>" for head in _HEADS)
    return (
        f"<h2>{escape(name)}</h2><p>{_tally(remarks)}. {escape(unseen)}</p><table>"
        f"<thead><tr>{heads}</tr></thead>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    )
