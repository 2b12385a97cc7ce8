"""Serves the socket on which a person's page hears how things stand."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from otree.models import Participant
from starlette.routing import WebSocketRoute

from llm_bots.otree_internals import startup
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.jobs import FOR_A_PERSON, UNDER_WAY
from llm_bots.otree_internals.outages import trouble
from llm_bots.otree_internals.repairs import releases

PATH = "/llm_bots/watch"
# What happens in this process is announced. This is for what another server does.
_LOOK_SECONDS = 30
_CHAT_LOOK_SECONDS = 2
_MOST_NOTES, _LONGEST_NOTE = 10, 8000

#: Takes the socket's query, and what the page has sent since the last look. Gives its state.
Look = Callable[[Mapping[str, str], Sequence[str]], dict[str, Any]]


def announce(code: str) -> None:
    """Have the open pages of a session or a participant look again, after this transaction."""
    releases.ring(f"watch-{code}")


def add_route(look: Look) -> None:
    async def serve(socket: Any) -> None:
        await socket.accept()
        alarm, query = releases.Alarm(), socket.query_params
        notes: deque[str] = deque(maxlen=_MOST_NOTES)
        code = query["participant_code"]
        await under_lock(lambda: alarm.listen(_channels(code)), FOR_A_PERSON)
        jobs = (_report(socket, look, alarm, notes), _report_outages(socket, alarm))
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            while (received := await socket.receive())["type"] == "websocket.receive":
                notes.append((received.get("text") or "")[:_LONGEST_NOTE])
                alarm.ring()
        finally:
            alarm.listen(())
            for task in tasks:
                task.cancel()

    startup.add_route(WebSocketRoute(PATH, serve, name="Watch"))


def _channels(code: str) -> list[str]:
    participant: Any = Participant.objects_first(code=code)
    return [f"watch-{code}", f"watch-{participant and participant._session_code}"]


async def _report(socket: Any, look: Look, alarm: releases.Alarm, notes: deque[str]) -> None:
    query, has_news = socket.query_params, False
    while True:
        sent = list(notes)
        notes.clear()
        # A room full of pages that look with no reason must not hold up people's partners.
        priority = FOR_A_PERSON if has_news else UNDER_WAY
        await socket.send_json(await under_lock(partial(look, query, sent), priority))
        await asyncio.sleep(0.2)  # however often a browser writes
        has_news = await alarm.sleep(_CHAT_LOOK_SECONDS if query.get("chat") else _LOOK_SECONDS)


async def _report_outages(socket: Any, alarm: releases.Alarm) -> None:
    while True:
        await asyncio.sleep(1)
        if trouble.words:
            await socket.send_json({"lab_is_away": True})
            alarm.ring()
