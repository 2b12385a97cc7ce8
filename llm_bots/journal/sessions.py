"""Keeps what holds for a whole session: its wording, its later model and its room."""

import time
from dataclasses import asdict
from typing import Any

from llm_bots.journal import tables
from llm_bots.language import language_of, speaking, translated
from llm_bots.otree_internals.sessions import config_of
from llm_bots.prompt.texts import Texts, built_in_wrapper

_rows = tables.table(
    "session",
    tables.session_column(primary_key=True),
    texts=dict,
    prompt_hash=str,
    later_model=str,
    # The room that it was in, and when that closed or got another session.
    left_room=str,
    left_room_at=float,
    was_closed=bool,
)


def save(session_code: str, texts: Texts) -> None:
    """Stores the texts, so that editing a file does not change a running session."""
    _rows.insert(session_code=session_code, texts=asdict(texts), prompt_hash=texts.digest())


def set_later_model(session_code: str, model: str) -> None:
    _rows.change({"later_model": model}, session_code=session_code)


def later_model(session_code: str) -> str:
    return _rows.value("later_model", session_code=session_code) or ""


def note_room_left(session_code: str, room: str, *, was_closed: bool) -> None:
    left = {"left_room": room, "left_room_at": time.time(), "was_closed": was_closed}
    _rows.change(left, session_code=session_code)


def earlier_in(room: str) -> list[Any]:
    """Gives a room's earlier sessions with when they left it and how, the latest first."""
    latest_first = _rows.sorted_by(_rows.table.c.left_room_at.desc())
    return latest_first.select("session_code", "left_room_at", "was_closed", left_room=room)


def texts_of(session_code: str) -> Texts:
    [stored] = _rows.values("texts", session_code=session_code)
    # A session from an earlier release lacks the wording that has been added since.
    added = built_in_wrapper()
    if stored.get("language"):
        with speaking(language_of(config_of(session_code))):
            added = {name: translated(text) for name, text in added.items()}
    return Texts(**stored | {"wrapper": added | stored["wrapper"]})


def prompt_hashes() -> dict[str, str]:
    return dict(_rows.select("session_code", "prompt_hash"))
