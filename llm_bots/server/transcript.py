"""A seat's calls, for the experimenter. A whole prompt has a page of its own, as it can be long."""

import json
from typing import Any

from llm_bots._base.csv_files import encodable
from llm_bots.journal import calls, seats
from llm_bots.journal.calls import ATTEMPTS_A_SERIES, Call

_MOST_CHARACTERS = 20_000


def page(session: Any, number: int) -> dict[str, Any]:
    code = _code_of(session, number)
    return {"number": number, "attempts": list(map(_summary, calls.of_seat(code) if code else ()))}


def request(session: Any, number: int, page_index: int, attempt: int) -> dict[str, Any]:
    made = calls.of_page(_code_of(session, number), page_index, attempt // ATTEMPTS_A_SERIES)
    for call in (call for call in made if call.attempt == attempt):
        parts = [(message["role"], message["content"]) for message in call.messages]
        parts += [
            ("sent", json.dumps(call.sent)),
            ("thinking", call.thinking),
            ("reply", call.reply),
        ]
        return {"title": _title(call), "parts": [[n, encodable(text)] for n, text in parts if text]}
    return {"title": f"P{number} has made no such call.", "parts": []}


def _code_of(session: Any, number: int) -> str:
    seated = seats.of_session(session.code)
    return next((seat.participant_code for seat in seated if seat.id_in_session == number), "")


def _title(call: Call) -> str:
    place = f"{call.page}, {call.purpose}" if call.series else call.page
    attempt = call.attempt % ATTEMPTS_A_SERIES
    return f"Round {call.round_number}, {place}, attempt {attempt}: {call.model}, {call.outcome}"


def _summary(call: Call) -> dict[str, Any]:
    parts = [
        ("Last message", call.messages[-1]["content"]),
        ("Thinking", call.thinking),
        ("Reply", call.reply),
        ("Error", call.error),
    ]
    return {
        "title": _title(call),
        "parts": [[name, _shortened(text)] for name, text in parts if text],
        "path": f"{call.page_index}/{call.attempt}",
    }


def _shortened(text: str) -> str:
    return encodable(text[:_MOST_CHARACTERS]) + "…" * (len(text) > _MOST_CHARACTERS)
