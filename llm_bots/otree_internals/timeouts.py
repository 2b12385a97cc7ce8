"""Page timeouts for people whose browser is closed, run inside the server.

oTree's own worker is a second process. It holds SQLite's write lock while it requests a page,
which deadlocks the two; it dies for good with a dropped connection; and it outlives the server.
"""

import asyncio
import json
import logging
import time
from functools import partial
from types import SimpleNamespace
from typing import Any

import otree.cli.prodserver1of2
import otree.tasks
from otree.models import Participant
from otree.models_concrete import TaskQueueMessage
from sqlalchemy import and_, bindparam, func, select

from llm_bots.otree_internals import visits
from llm_bots.otree_internals.database import FOR_A_PERSON, execute, turn
from llm_bots.otree_internals.patching import replace

logger = logging.getLogger("llm_bots")

_POLL_SECONDS = 1

_tasks: Any = TaskQueueMessage.__table__
_participants = Participant.__table__.c
_DUE = _tasks.select().where(_tasks.c.epoch_time <= bindparam("now")).order_by(_tasks.c.epoch_time)
_REMOVE = _tasks.delete().where(_tasks.c.id == bindparam("task"))
_BEHIND = select([_participants.code]).where(
    and_(
        _participants.id.in_(bindparam("ids", expanding=True)),
        _participants._index_in_pages.between(bindparam("index"), bindparam("index") + 1),
        # Opening a page sets this, whether or not it has a timer.
        func.coalesce(_participants._timeout_page_index, -1) != _participants._index_in_pages,
    )
)


def disable_stock_worker() -> None:
    replace(otree.cli.prodserver1of2, "subprocess", SimpleNamespace(Popen=lambda *_, **__: None))


def open_unused_links(session: Any, after_seconds: int) -> None:
    """Open the first page, later, for whoever has not come by then, so that its timer starts.

    Otherwise a link that nobody opens holds up a wait page for good.
    """
    if session.config.get("llm_online"):
        return  # the lobby fills these seats, a cohort at a time
    absent = Participant.objects_filter(session=session, visited=False)
    if ids := [number for (number,) in absent.with_entities(Participant.id)]:
        otree.tasks.ensure_pages_visited(delay=after_seconds, participant_pks=ids, page_index=0)


async def serve() -> None:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        try:
            for task_id, codes, expired_page in await turn(_due, FOR_A_PERSON):
                for code in codes:
                    await _move_on(code, expired_page)
                await turn(partial(_remove, task_id))
        except Exception:
            logger.exception("Page timeouts could not be checked; trying again")


def _due() -> list[tuple[int, list[str], int | None]]:
    """Removes at once the tasks with nothing left to do, as most are."""
    due: list[tuple[int, list[str], int | None]] = []
    for task in execute(_DUE, now=time.time()).fetchall():
        details = json.loads(task.kwargs_json)
        if task.method == "submit_expired_url":
            due.append((task.id, [details["participant_code"]], details["page_index"]))
            continue
        # Visiting the page after a wait page is what starts its timer.
        behind = execute(_BEHIND, ids=details["participant_pks"], index=details["page_index"])
        if codes := [code for (code,) in behind]:
            due.append((task.id, codes, None))
        else:
            _remove(task.id)
    return due


async def _move_on(code: str, expired_page: int | None) -> None:
    def work() -> None:
        if expired_page is not None:
            participant: Any = Participant.objects_first(code=code)
            if participant is None or _has_opened_a_later_page(participant, expired_page):
                return
            visits.submit(code, expired_page, None)
        visits.open_page(code)

    try:
        await turn(work)
    except Exception:
        logger.exception("The page of participant %s failed after its timeout", code)


def _has_opened_a_later_page(participant: Any, page_index: int) -> bool:
    return bool(participant.is_on_wait_page or participant._timeout_page_index != page_index)


def _remove(task_id: int) -> None:
    execute(_REMOVE, task=task_id)
