"""Mends oTree's own calls to other hosts: to PyPI, to Mechanical Turk and to Sentry."""

import asyncio
import io
import os
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from otree.database import db
from otree.middleware import lock2
from otree.views.cbv import AdminView

from llm_bots.otree_internals.patching import Repair, around

_CALL_SECONDS = 30
_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("loop")


def move_off_the_lock() -> None:
    """Move the calls to PyPI and to Mechanical Turk out from under the lock."""
    turk_pages = [
        view
        for view in vars(import_module("otree.views.mturk")).values()
        if isinstance(view, type) and issubclass(view, AdminView) and "mturk" in view.__module__
    ]
    for view in (import_module("otree.views.admin").ServerCheck, *turk_pages):

        @around(view, "inner_dispatch", Repair("Calls to PyPI and MTurk block the server's loop."))
        async def in_thread(original: Callable[..., Any], page: Any, request: Any) -> Any:
            _loop.set(asyncio.get_running_loop())
            return await asyncio.to_thread(original, page, request)

    @around(
        import_module("otree.views.participant").MTurkStart,
        "dispatch",
        Repair("As above, for MTurk's start link."),
    )
    async def start(original: Callable[[Any], Awaitable[None]], view: Any) -> None:
        _loop.set(asyncio.get_running_loop())
        await original(view)

    @around(import_module("otree.mturk_client"), "urlopen", Repair("Those calls hold the lock."))
    def call(original: Callable[..., Any], *arguments: Any, **options: Any) -> io.BytesIO:
        # These views use the database on both sides of a call, so each side is a transaction.
        db.commit()
        loop = _loop.get()
        loop.call_soon_threadsafe(lock2.release)
        try:
            return io.BytesIO(original(*arguments, **options, timeout=_CALL_SECONDS).read())
        finally:
            asyncio.run_coroutine_threadsafe(lock2.acquire(), loop).result()


def report_no_secrets() -> None:
    """Keep keys and participants' text out of the error reports that oTree sends to Sentry."""
    if not os.environ.get("SENTRY_DSN"):
        return

    @around(
        import_module("sentry_sdk"), "init", Repair("Error reports would hold keys and answers.")
    )
    def init(original: Callable[..., Any], **options: Any) -> Any:
        # Its integrations would also patch the providers' SDKs, and oTree's old SQLAlchemy.
        collected = {"stack_frame_variables": False, "http_bodies": []}
        ours = {"data_collection": collected, "auto_enabling_integrations": False}
        return original(**options | ours)
