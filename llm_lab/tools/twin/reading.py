"""Reads the decisions that people faced from a session's downloads."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from llm_bots.errors import LabError
from llm_bots.journal.seats import Seat
from llm_bots.language import language_of
from llm_bots.page.view import Block, Field
from llm_bots.prompt.memory import Screen
from llm_bots.providers.base import Image
from llm_bots.results.archives import unpacked
from llm_bots.userfiles import decode
from llm_lab.tools.twin.asking import CIRCUMSTANCES, Faced


def rows_in(source: Path, name: str) -> Iterator[dict[str, Any]]:
    """Reads the lines of NAME.jsonl, in a folder or any archives, or beside the named file."""
    is_beside = source.is_file() and source.suffix.lower() != ".zip"
    folders = [source.parent] if is_beside else unpacked([source])
    for path in (path for folder in folders for path in sorted(folder.glob("*"))):
        if is_named(path, name):
            yield from rows_of(path)


def is_named(path: Path, name: str) -> bool:
    """Tells whether this is NAME.jsonl, which a browser may have numbered."""
    return path.name.lower().startswith(name) and path.suffix.lower() == ".jsonl"


def rows_of(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(decode(path.read_bytes(), path).split("\n"), start=1):
        try:
            yield from [json.loads(line)] if line.strip() else ()
        except ValueError:
            raise LabError(f"{path}, line {number} is damaged. Download it again.") from None


def decisions_in(source: Path, model: str) -> list[Faced]:
    """Gives each with a seat for `model`. Only what a person decided themselves counts."""
    images = {row["name"]: row["base64"] for row in rows_in(source, "llm_images")}
    try:
        rows = {(r["participant_code"], r["page_index"]): r for r in rows_in(source, "llm_screens")}
        if all(row.get("is_demo") for row in rows.values() if _is_a_decision(row)):
            rows = {place: row | {"is_demo": False} for place, row in rows.items()}
        people = groupby(sorted(rows.items(), key=lambda item: item[0]), lambda item: item[0][0])
        faced = [
            one
            for number, (_, own) in enumerate(people, start=1)
            for one in _faced_by(number, [row for _, row in own], model, images)
        ]
    except (KeyError, TypeError, ValueError) as error:
        raise LabError(f"llm_screens.jsonl in {source} has been changed: {error!r}.") from None
    if not faced:
        raise LabError(
            f"{source} has no decision of a person's with its screens. Download llm_screens.jsonl "
            "from the admin's Data page. Sessions of version 0.1.0 did not record enough for twins."
        )
    return faced


def _faced_by(
    number: int, rows: list[dict[str, Any]], model: str, images: dict[str, str]
) -> Iterator[Faced]:
    seat = Seat(rows[0]["participant_code"], rows[0]["session_code"], number, "llm", model)
    seen: list[Screen] = []
    for row in rows:
        place = (row["page_index"], row["app"], row["round_number"], row["page"], row["title"])
        blocks = tuple(Block(*block) for block in row["blocks"])
        pictures = tuple(Image(n, images[n], mark) for n, mark in row["images"] if n in images)
        labels = row.get("field_labels") or _labels_in(row)
        asked = (row["question"], row["answer"])
        seen.append(Screen(*place, blocks, *asked, pictures, field_labels=labels))
        if _is_a_decision(row):
            fields = tuple(map(Field.from_json, row["fields"]))
            circumstances = {name: row.get(name) or "unknown" for name in CIRCUMSTANCES}
            language = language_of({"llm_language": row.get("llm_language")})
            yield Faced(seat, tuple(seen), fields, circumstances, _left_out(row), language)


def _is_a_decision(row: dict[str, Any]) -> bool:
    return bool(row["decided_by"] == "human" and row["fields"])


def _left_out(row: dict[str, Any]) -> str | None:
    if "is_practice" not in row:
        return None
    flags = {"demo": row["is_demo"], "practice": row["is_practice"], "spoiled": row["spoiled"]}
    return next((reason for reason, holds in flags.items() if holds), "")


def _labels_in(row: dict[str, Any]) -> dict[str, str]:
    """Finds the labels that version 0.2.0 did not export for a page such as a quiz."""
    marked = re.findall(r"\[field: (\w+)\]", str(row["blocks"]))
    return dict.fromkeys(marked, "") | {one["name"]: one["label"] for one in row["fields"]}
