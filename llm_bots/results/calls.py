"""Reads the call logs."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from llm_bots.calls.earlier import upgraded
from llm_bots.errors import LabError
from llm_bots.export.columns import TABLES
from llm_bots.results.sheets import read_sheets

_CALL = ("session_code", "participant_code", "page_index", "attempt", "started_at", "model")
_NUMBERS = [name for name, column in TABLES["calls"].items() if column.type in ("whole", "number")]


def preferred_logs(logs: list[Path]) -> list[Path]:
    """Leaves out each CSV log that has a JSON Lines log beside it, which keeps more."""
    with_lines = {log.parent for log in logs if log.suffix == ".jsonl"}
    return [log for log in logs if log.suffix == ".jsonl" or log.parent not in with_lines]


def logged_calls(logs: list[Path]) -> Iterator[dict[str, Any]]:
    for log in preferred_logs(logs):
        yield from (call for call, _ in calls_in(log))


def _identity(call: Mapping[str, Any]) -> tuple[str, ...]:
    """Tells a call from all others, in whichever log it stands."""
    return tuple(str(call[name]) for name in (*_CALL, "purpose", "turn"))


def distinct_calls(logs: list[Path]) -> Iterator[dict[str, Any]]:
    seen = set()
    for call in logged_calls(logs):
        if (key := _identity(call)) not in seen:
            seen.add(key)
            yield call


def calls_in(log: Path, *, prompts: bool = True) -> Iterator[tuple[dict[str, Any], int | None]]:
    """Yields each call of a log, with its line's offset unless the log is a CSV file.

    A JSON Lines log is read much faster without its `prompts`.
    """
    if log.suffix != ".jsonl":
        for sheet in read_sheets(log, {*_CALL, "outcome"}.issubset):
            yield from ((_checked(call, str(log)), None) for call in sheet.to_dict("records"))
        return
    offset = 0
    with log.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                text = line if prompts else _without_prompt(line)
                yield _call_in(text, f"{log}, line {number}"), offset
            offset += len(line)


def call_at(log: Path, offset: int) -> dict[str, Any]:
    """Reads the call whose line starts at this offset."""
    with log.open("rb") as lines:
        lines.seek(offset)
        return _call_in(lines.readline(), f"{log}, byte {offset:,}")


def _without_prompt(line: bytes) -> bytes:
    # In a JSON string each quote is escaped, so these two can only be keys.
    start, end = line.find(b', "messages": ['), line.rfind(b'], "sent": ')
    return line[:start] + line[end + 1 :] if 0 < start < end else line


def _call_in(line: bytes, place: str) -> dict[str, Any]:
    try:
        call = json.loads(line)
    except ValueError:
        call = None
    return _checked(call, place)


def _checked(call: Any, place: str) -> dict[str, Any]:
    """Gives the call with today's columns, whichever release logged it."""
    if isinstance(call, dict) and call.keys() >= {*_CALL, "outcome"}:
        with suppress(ValueError, TypeError):
            return upgraded(call)
    raise LabError(f"{place} is not a logged call. Export it again, or move it away.")


def messages_in(call: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Returns a call's prompt. A CSV log holds it as JSON, which a spreadsheet may cut short."""
    messages = call.get("messages") or []
    try:
        return list(json.loads(messages) if isinstance(messages, str) else messages)
    except ValueError:
        return [{"role": "user", "content": messages}]


def calls_frame(logs: list[Path]) -> pd.DataFrame:
    calls = {_identity(call): call for call in logged_calls(logs)}
    columns = dict.fromkeys([*TABLES["calls"], *(name for c in calls.values() for name in c)])
    # As objects, since a reply may hold what pandas' own text type cannot.
    frame = pd.DataFrame(list(calls.values()), columns=list(columns), dtype=object)
    return frame.assign(**{name: pd.to_numeric(frame[name], errors="coerce") for name in _NUMBERS})
