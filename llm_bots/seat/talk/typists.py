"""Tracks who is typing in a chat, person or machine. Their group sees it, and nothing is stored."""

import time
from typing import Any

from llm_bots.otree_internals import groups, participants
from llm_bots.otree_internals.hooks import watching

# By participant code. Changed only under oTree's lock.
_types_until: dict[str, float] = {}


def note(participant_code: str, seconds: float) -> None:
    now = time.monotonic()
    is_news = _types_until.get(participant_code, 0) <= now
    for code in [code for code, until in _types_until.items() if until <= now]:
        del _types_until[code]
    _types_until[participant_code] = now + seconds
    for code in _others(participants.find(participant_code)) if is_news else ():
        watching.announce(code)


def others_in_group(participant: Any) -> int:
    return sum(_types_until.get(code, 0) > time.monotonic() for code in _others(participant))


def _others(participant: Any) -> list[str]:
    player = participants.player(participant)
    group = groups.codes_in_group(player) if player else []
    return [code for code in group if code != participant.code]
