"""Keeps what holds for a whole session: its wording, its later model and its room."""

import time
from dataclasses import asdict
from typing import Any

from sqlalchemy import select

from llm_bots.journal.tables import sessions
from llm_bots.language import language_of, speaking, translated
from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.sessions import config_of
from llm_bots.prompt.texts import Texts, built_in_wrapper


def save(session_code: str, texts: Texts) -> None:
    """Stores the texts, so that editing a file does not change a running session."""
    execute(
        sessions.insert(),
        session_code=session_code,
        texts=asdict(texts),
        prompt_hash=texts.digest(),
    )


def set_later_model(session_code: str, model: str) -> None:
    execute(sessions.update().where(sessions.c.session_code == session_code), later_model=model)


def later_model(session_code: str) -> str:
    return str(_rows(session_code)[0].later_model or "")


def note_room_left(session_code: str, room: str, *, was_closed: bool) -> None:
    change = sessions.update().where(sessions.c.session_code == session_code)
    execute(change, left_room=room, left_room_at=time.time(), was_closed=was_closed)


def earlier_in(room: str) -> list[Any]:
    """Gives a room's earlier sessions with when they left it and how, the latest first."""
    query = select([sessions.c.session_code, sessions.c.left_room_at, sessions.c.was_closed])
    query = query.where(sessions.c.left_room == room).order_by(sessions.c.left_room_at.desc())
    return list(execute(query))


def texts_of(session_code: str) -> Texts:
    stored = _rows(session_code)[0].texts
    # A session from an earlier release lacks the wording that has been added since.
    added = built_in_wrapper()
    if stored.get("language"):
        with speaking(language_of(config_of(session_code))):
            added = {name: translated(text) for name, text in added.items()}
    return Texts(**stored | {"wrapper": added | stored["wrapper"]})


def prompt_hashes() -> dict[str, str]:
    return {row.session_code: row.prompt_hash for row in _rows(None)}


def _rows(session_code: str | None) -> list[Any]:
    query = sessions.select()
    if session_code:
        query = query.where(sessions.c.session_code == session_code)
    return list(execute(query))
