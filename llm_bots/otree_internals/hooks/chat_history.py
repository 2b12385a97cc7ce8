"""Changes the names on the earlier lines that a browser is sent when it opens a chat."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from otree.models import Participant

from llm_bots.otree_internals.hooks.messaging import Said, said_since
from llm_bots.otree_internals.patching import Hook, around


def rename_lines(nicknames: Callable[[str, Sequence[Said]], dict[int, str]]) -> None:
    """Show earlier lines under the names that `nicknames(reader's code, lines)` gives by id."""
    chat = import_module("otree.channels.consumers").WSChat

    @around(chat, "_get_history", Hook("Marks the chat lines of a seat's earlier holder."))
    def history(original: Callable[..., Any], socket: Any, channel: str) -> Any:
        reader: Any = Participant.objects_first(id=socket.cleaned_kwargs["participant_id"])
        said = said_since([channel], 0)
        names = nicknames(reader.code, said) if reader else {}
        if not names:
            return original(socket, channel)
        # Without an id, oTree's script does not call a line the reader's own.
        return [
            {
                "nickname": names.get(line.id, line.nickname),
                "body": line.body,
                "participant_id": reader.id
                if line.participant_code == reader.code and line.id not in names
                else None,
            }
            for line in said
        ]
