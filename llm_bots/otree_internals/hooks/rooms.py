"""Notes who is waiting in a room. Without a file of labels, oTree only counts them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from otree.room import ROOM_DICT, NoLabelRoom

from llm_bots.otree_internals.patching import Hook, around

_tabs: defaultdict[str, Counter[str]] = defaultdict(Counter)


def note_labels() -> None:
    @around(NoLabelRoom, "presence_add", Hook("Notes which desk waits in a room."))
    def add(original: Callable[[Any, str], None], room: Any, label: str) -> None:
        original(room, label)
        _tabs[room.name] += Counter([label])

    @around(NoLabelRoom, "presence_remove", Hook("Notes which desk has left a room."))
    def remove(original: Callable[[Any, str], None], room: Any, label: str) -> None:
        original(room, label)
        _tabs[room.name] -= Counter([label])


def waiting_labels(name: str) -> list[str]:
    room: Any = ROOM_DICT.get(name)
    return list(room.present_list if room and room.has_participant_labels else _tabs.get(name, ()))
