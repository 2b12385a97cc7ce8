"""Makes the files that say what happened to each person, and when a session stood still."""

from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from functools import partial

from llm_bots.export.columns import TABLES
from llm_bots.export.logs import by_session, screens_jsonl
from llm_bots.journal import stops, visitors
from llm_bots.otree_internals.sessions import find
from llm_bots.seating import standing

EVENT_COLUMNS = tuple(TABLES["standing"])
STOP_COLUMNS = tuple(TABLES["stops"])


def _event_rows(session_code: str) -> list[list[object]]:
    rows = [list(vars(event).values()) for event in standing.history_of(find(session_code))]
    rows += [
        [session_code, "", None, visitor.last_seen, None, "ended", "turned_away"]
        for visitor in visitors.of_session(session_code)
        if visitor.status in ("unmatched", "surplus", "closed")
    ]
    at = EVENT_COLUMNS.index("at")
    rows.sort(key=lambda row: row[at])
    return [[*row[:at], _in_utc(row[at]), *row[at + 1 :]] for row in rows]


def _stop_rows(session_code: str) -> list[list[object]]:
    return [
        [
            *(session_code, stop.cause, _in_utc(stop.started_at), _in_utc(stop.ended_at)),
            stop.ended_at and round(stop.ended_at - stop.started_at, 1),
        ]
        for stop in stops.clock_of(session_code).stops
    ]


def _in_utc(moment: float | None) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds") if moment else ""


FILES: dict[str, Callable[[str | None], AsyncIterator[str]]] = {
    "llm_screens.jsonl": screens_jsonl,
    "llm_standing.csv": partial(by_session, EVENT_COLUMNS, _event_rows),
    "llm_stops.csv": partial(by_session, STOP_COLUMNS, _stop_rows),
}
