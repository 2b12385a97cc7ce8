"""Shows the experimenter a seat's calls. A whole prompt, being long, has its own page."""

import json
from typing import Any

from llm_bots._base.csv_files import encodable
from llm_bots.calls.record import FORM, Call
from llm_bots.journal import calls, seats

_MOST_CHARACTERS = 20_000


def page(session: Any, number: int) -> dict[str, Any]:
    code = _code_of(session, number)
    made = calls.store.each(whole=False, participant_code=code) if code else ()
    return {"number": number, "attempts": list(map(_summary, made))}


def request(session: Any, number: int, page_index: int, call_id: str) -> dict[str, Any]:
    seat = {"session_code": session.code, "participant_code": _code_of(session, number)}
    made = calls.store.find(page_index=page_index, **seat)
    for call in (call for call in made if call.id == call_id):
        parts = [(message["role"], message["content"]) for message in call.messages]
        parts += [
            ("sent", json.dumps(call.sent)),
            ("thinking", call.thinking),
            ("reply", call.reply),
        ]
        return {"title": _title(call), "parts": [[n, encodable(text)] for n, text in parts if text]}
    return {"title": f"P{number} has made no such call.", "parts": []}


def _code_of(session: Any, number: int) -> str:
    seat = seats.numbered(session.code, number)
    return seat.participant_code if seat else ""


def _title(call: Call) -> str:
    place = call.page if call.series == FORM else f"{call.page}, {call.purpose}"
    attempt = f"Round {call.round_number}, {place}, attempt {call.attempt}"
    return f"{attempt}: {call.model}, {call.outcome}"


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
        "path": f"{call.page_index}/{call.id}",
    }


def _shortened(text: str) -> str:
    return encodable(f"{text[:_MOST_CHARACTERS]}…" if len(text) > _MOST_CHARACTERS else text)
