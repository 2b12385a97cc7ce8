"""Times out the pages of people whose browser is closed, from inside the server.

oTree's own worker is a second process. It holds SQLite's write lock while it requests a page,
which deadlocks the two; it dies for good with a dropped connection; and it outlives the server.
"""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import otree.cli.prodserver1of2
import otree.tasks
from otree.models import Participant
from otree.models_concrete import TaskQueueMessage
from sqlalchemy import and_, bindparam, func, not_, select

from llm_bots.otree_internals import participants
from llm_bots.otree_internals.database import execute, fetch, under_lock
from llm_bots.otree_internals.hooks import timers, visits
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.patching import Hook, Repair, around, replace

logger = logging.getLogger("llm_bots")

_POLL_SECONDS = 1
# A browser that is there sends its own timeout first, with what was typed.
_GRACE_SECONDS = 6
_MAX_PAUSE_SECONDS = 300

_tasks: Any = TaskQueueMessage.__table__
_participants = Participant.__table__.c
_DUE = _tasks.select().where(_tasks.c.epoch_time <= bindparam("now")).order_by(_tasks.c.epoch_time)
_REMOVE = _tasks.delete().where(_tasks.c.id == bindparam("task"))
_POSTPONE = _tasks.update().where(_tasks.c.id == bindparam("task"))
_BEHIND = select([_participants.code]).where(
    and_(
        _participants.id.in_(bindparam("ids", expanding=True)),
        _participants._index_in_pages.between(bindparam("index"), bindparam("index") + 1),
        # Opening a page sets this, whether or not it has a timer.
        func.coalesce(_participants._timeout_page_index, -1) != _participants._index_in_pages,
    )
)

_UNOPENED = _BEHIND.where(not_(_participants.is_on_wait_page))

#: Whether the timer of the participant with this code stands still for now.
IsExcused = Callable[[str], bool]


@dataclass(frozen=True)
class _DueTask:
    """One of oTree's queued tasks that is due, with the participants whom it still concerns."""

    id: int
    codes: list[str]
    #: The page whose time is up, or `None` if a page is only to be opened.
    expired_page: int | None


def run_in_the_server() -> None:
    replace(
        otree.cli.prodserver1of2,
        "subprocess",
        SimpleNamespace(Popen=lambda *_, **__: None),
        Repair("The timeout worker's process deadlocks SQLite."),
    )

    @around(otree.tasks, "ensure_pages_visited", Hook("Times a task by the session's clock."))
    def enqueue(original: Callable[..., None], delay: int, **details: Any) -> None:
        first = Participant.objects_get(id=details["participant_pks"][0])
        session_code = first._session_code
        original(delay, **details, session_code=session_code, due=timers.now(session_code) + delay)


def open_unused_links(session: Any, after_seconds: int) -> None:
    """Open the first page, later, for whoever has not come by then, so that its timer starts.

    Otherwise a link that nobody opens holds up a wait page for good.
    """
    if session.config.get("llm_online"):
        return  # the lobby fills these seats, a cohort at a time
    absent = Participant.objects_filter(session=session, visited=False)
    if ids := [number for (number,) in absent.with_entities(Participant.id)]:
        otree.tasks.ensure_pages_visited(delay=after_seconds, participant_pks=ids, page_index=0)


def open_page_later(participant: Any) -> None:
    """Have the server open the participant's page soon, unless their browser does.

    A browser can vanish between two pages, and a page that is never opened has no timer.
    """
    index = participant._index_in_pages
    if index <= participant._max_page_index and not participant.is_browser_bot:
        otree.tasks.ensure_pages_visited(
            delay=10, participant_pks=[participant.id], page_index=index, unless_waiting=True
        )


async def serve(is_excused: IsExcused) -> None:
    failures: dict[int, int] = {}
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        try:
            for task in await under_lock(partial(_due, is_excused), FOR_A_PERSON):
                moved = [await _move_on(code, task.expired_page, is_excused) for code in task.codes]
                # A task stays until a later look finds nothing left of it to do.
                if not all(moved):
                    failures[task.id] = failures.get(task.id, 0) + 1
                    pause = min(2 ** failures[task.id], _MAX_PAUSE_SECONDS)
                    await under_lock(partial(_postpone, task.id, pause))
                elif task.expired_page is None:
                    await under_lock(partial(execute, _REMOVE, task=task.id))
        except Exception:
            logger.exception("Page timeouts could not be checked; trying again")


def _due(is_excused: IsExcused) -> list[_DueTask]:
    """Return the tasks that are due, and remove those with nothing left to do, as most are."""
    due = []
    for row in fetch(_DUE, now=time.time()):
        details = json.loads(row.kwargs_json)
        index = details["page_index"]
        if row.method == "submit_expired_url":
            code = details["participant_code"]
            wait = _wait_for_timeout(code, index, is_excused)
            task = _DueTask(row.id, [] if wait is None else [code], index)
        else:
            # Visiting the page after a wait page is what starts its timer.
            query = _UNOPENED if details.get("unless_waiting") else _BEHIND
            behind = execute(query, ids=details["participant_pks"], index=index)
            task = _DueTask(row.id, [code for (code,) in behind], None)
            wait = details["due"] - timers.now(details["session_code"]) if "due" in details else 0
        if not task.codes:
            execute(_REMOVE, task=task.id)
        elif wait and wait > 0:
            _postpone(task.id, wait)
        else:
            due.append(task)
    return due


def _wait_for_timeout(code: str, page_index: int, is_excused: IsExcused) -> float | None:
    """Return the seconds until that page is to be turned, or `None` if a later one is open."""
    participant: Any = Participant.objects_first(code=code)
    if participant is None or participant._timeout_page_index != page_index:
        return None
    if participant.is_on_wait_page or participant._index_in_pages > participant._max_page_index:
        return None
    left = timers.seconds_left(participant)
    if left is None:
        return 0  # they have left the page, and not opened the next
    is_stopped = is_excused(code) or timers.is_paused(participant._session_code)
    return max(left + _GRACE_SECONDS, _POLL_SECONDS if is_stopped else 0)


async def _move_on(code: str, expired_page: int | None, is_excused: IsExcused) -> bool:
    def work() -> None:
        if expired_page is not None:
            # Asked again, as an outage or the person may have come between.
            if _wait_for_timeout(code, expired_page, is_excused) != 0:
                return
            visits.submit(code, expired_page, None)
            participants.reload_browser(code)
        visits.open_page(code)

    try:
        await under_lock(work, FOR_A_PERSON)
    except Exception:
        logger.exception("The page of participant %s failed after its timeout; trying again", code)
        return False
    return True


def _postpone(task_id: int, seconds: float) -> None:
    execute(_POSTPONE, task=task_id, epoch_time=int(time.time() + seconds))
