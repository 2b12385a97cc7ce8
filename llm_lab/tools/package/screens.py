"""Reads and cleans `llm_screens.jsonl`: the pages that people saw, with what they answered."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from llm_bots.errors import LabError
from llm_bots.results.files import Found
from llm_lab.tools.package.private import Private, is_private_field
from llm_lab.tools.package.striking import REMOVED
from llm_lab.tools.twin.reading import is_named, rows_of

Row = dict[str, Any]


def files_in(found: Found, name: str = "llm_screens") -> list[Path]:
    return [file for file in found.not_analysed if is_named(file, name)]


def rows_in(files: Iterable[Path]) -> Iterator[Row]:
    for file in files:
        for row in rows_of(file):
            if not (isinstance(row, dict) and row.keys() >= {"page_index", "fields", "answer"}):
                raise LabError(f"{file} has been changed. Download it again, or move it away.")
            yield row


def _answer(row: Row) -> dict[str, Any]:
    return dict(json.loads(row["answer"] or "{}"))


def typed(found: Found) -> Iterator[tuple[Row, str, str]]:
    """Gives each text that a person typed, with its screen and field."""
    for row in rows_in(files_in(found)):
        answer = _answer(row) if row["decided_by"] == "human" else {}
        for field in row["fields"]:
            if field["kind"] == "text" and (text := answer.get(field["name"])):
                yield row, field["name"], str(text)


def private_answers(found: Found) -> Iterator[str]:
    for row in rows_in(files_in(found)):
        yield from (str(value) for name, value in _answer(row).items() if is_private_field(name))


def write(rows: Iterable[Row], to: Path, private: Private) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    with to.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            answer = _answer(row)
            if removed := {n: REMOVED for n in answer if is_private_field(n) and answer[n]}:
                row["answer"] = json.dumps(answer | removed, ensure_ascii=False)
            file.write(private.out_of_text(json.dumps(row), to) + "\n")
