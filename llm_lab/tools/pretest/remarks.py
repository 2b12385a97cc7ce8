"""Writes the pre-testers' remarks, as a page to read and as a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, fields
from pathlib import Path

from llm_bots._base.csv_files import as_csv
from llm_bots.offline.pretest import VERDICTS, PretestRemark
from llm_bots.seat.seeing import describe_unseen, unseen_so_far
from llm_lab.templating import render

PAGE = "pretest.html"
TABLE = "pretest.csv"


def write(folder: Path, config: str, remarks: Sequence[PretestRemark]) -> None:
    pages = _by_page(remarks)
    rows = [astuple(remark) for found in pages.values() for remark in found]
    table = as_csv([[field.name for field in fields(PretestRemark)], *rows])
    (folder / TABLE).write_text(table, "utf-8", errors="replace", newline="")
    page = render(
        "pretest.html",
        title=f"Pre-test of {config}",
        models=", ".join(sorted({remark.model for remark in remarks})),
        pages=pages,
        tally=_tally,
        unseen={name: describe_unseen(name, list(parts)) for name, parts in unseen_so_far.items()},
    )
    (folder / PAGE).write_text(page, "utf-8", errors="replace")


def summary(remarks: Sequence[PretestRemark]) -> str:
    return "\n".join(f"  {name}: {_tally(found)}" for name, found in _by_page(remarks).items())


def _by_page(remarks: Sequence[PretestRemark]) -> dict[str, list[PretestRemark]]:
    pages: dict[str, list[PretestRemark]] = {}
    for remark in sorted(remarks, key=lambda each: (each.page_index, each.id_in_session)):
        pages.setdefault(f"{remark.app}.{remark.page}", []).append(remark)
    return pages


def _tally(remarks: Sequence[PretestRemark]) -> str:
    counts = Counter(remark.verdict or "no answer" for remark in remarks)
    return ", ".join(f"{counts[v]} {v}" for v in (*VERDICTS, "no answer") if counts[v])
