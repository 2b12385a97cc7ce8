"""Logs what passes between browsers and oTree, and hands it to the seats that it is for."""

import json
from collections.abc import Callable
from typing import Any

from llm_bots.journal import messages, seats, tabs, turns
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks.messaging import Whereabouts
from llm_bots.page.hooks import hooks_of

# A live page may stream whole drawings, which its app stores if it needs them.
MAX_LOGGED_CHARACTERS = 10_000


def admit(where: Whereabouts, kind: str, channel: str, content: Any) -> bool:
    """Log a person's message, and refuse one from a browser whose seat a machine now holds."""
    seat = seats.find(where.participant_code)
    if seat and seat.kind == "human":
        messages.add(where, kind, channel, _within_limit(content), decided_by="human")
    return seat is None or seat.kind == "human"


def _within_limit(content: Any) -> Any:
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return content if len(text) <= MAX_LOGGED_CHARACTERS else text[:MAX_LOGGED_CHARACTERS] + "…"


def deliver(code: str, page_index: int, app: str, page: str, get_data: Callable[[], Any]) -> None:
    """Hand a live message to a machine's seat if, as a browser must be, it is on the page."""
    listens = hooks_of(app, page).live or tabs.is_open(code, page_index)
    seat = seats.find(code) if listens else None
    if seat and seat.kind != "human" and participants.progress_of(code).page_index == page_index:
        turns.receive(code, page_index, get_data())
