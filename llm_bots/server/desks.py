"""Lists and sorts the desks of a room, by their labels."""

import re
from collections.abc import Mapping
from typing import Any

from llm_bots.otree_internals import sessions
from llm_bots.otree_internals.access import entrances
from llm_bots.otree_internals.repairs import sockets


def in_order(label: str) -> list[str | tuple[int, str]]:
    """Return a key that sorts PC2 before PC10."""
    parts = re.split("([0-9]+)", label.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if n % 2 else p for n, p in enumerate(parts)]


def present(query: Mapping[str, str]) -> dict[str, Any]:
    """List the desks that wait for a session, or have a page of the room's session open."""
    room = query.get("room", "")
    labels = set(entrances.waiting_labels(room))
    if code := sessions.by_room().get(room):
        labels |= {
            p.label for p in sessions.find(code).get_participants() if sockets.is_connected(p)
        }
    return {"labels": sorted(filter(None, labels), key=in_order)}
