"""Recognizes a seat's holder, who is whoever has its participant code, as in oTree."""

from collections.abc import Callable
from typing import Any

import otree.api
from itsdangerous import BadData
from otree.channels.consumers import parse_querystring
from otree.common import signer_unsign
from otree.models import Participant

from llm_bots.otree_internals.patching import Repair, around


def put_codes_in_wait_pages() -> None:
    @around(
        otree.api.WaitPage,
        "socket_url",
        Repair("Anyone can open a wait page's socket, and mark its person as gone."),
    )
    def socket_url(original: Callable[[Any], str], page: Any) -> str:
        return f"{original(page)}&participant_code={page.participant.code}"


def is_held(scope: Any, was_held: Callable[[str], bool]) -> bool:
    """Say whether the request has the code of the seat that it is about. It needs the lock.

    `was_held(code)` is true of a code that a seat had before it went to someone else.
    """
    try:
        given = parse_querystring(scope["query_string"]) if scope["type"] == "websocket" else {}
        given |= scope["path_params"]
        code, number = given.get("participant_code") or given["code"], given.get("participant_id")
        if scope["path"] == "/chat":
            _, number = map(signer_unsign, (given["channel"], given["participant_id"]))
    except (KeyError, ValueError, BadData):
        return False
    participant: Any = Participant.objects_first(code=code)
    if participant is None:
        return scope["endpoint"].__module__.startswith("llm_bots") and was_held(code)
    return number in (None, str(participant.id))
