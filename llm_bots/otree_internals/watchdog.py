"""Runs a thread that reports a lock that is held too long, and makes Ctrl+C end the lab.

It is a thread because the server's loop may be the very thing that is stuck.
"""

import asyncio
import logging
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from otree.middleware import lock2

from llm_bots.otree_internals.patching import Hook, Repair, around

logger = logging.getLogger("llm_bots")

TOO_LONG_SECONDS = 10
# Seats get 20 s to log the replies that are on their way, and Heroku kills after 30.
_STOP_SECONDS = 25
_STUCK_SECONDS = 3
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass
class _Hold:
    """The present hold of oTree's lock."""

    task: asyncio.Task[Any] | None
    since: float
    #: The file and line at which it was found to be stuck.
    where: str = ""
    #: Why the work may take long, if that is expected.
    reason: str = ""


_holds: list[_Hold] = []


def lock_problem() -> str:
    """Return a sentence if the lock has been held for too long, and otherwise ""."""
    for hold in _holds[:1]:
        if (seconds := time.monotonic() - hold.since) >= TOO_LONG_SECONDS:
            place = f", at {hold.where}" if hold.where else ""
            place = f", as {hold.reason}{place}" if hold.reason else place
            return f"oTree's lock has been held for {seconds:.0f} s{place}. Every page waits."
    return ""


def explain(reason: str) -> None:
    """Note why the lock, which the caller holds, may be held for long."""
    for hold in _holds[:1]:
        hold.reason = reason


def enable() -> None:
    @around(lock2, "acquire", Hook("Times the lock."))
    async def acquire(original: Callable[[], Awaitable[bool]]) -> bool:
        await original()
        _holds[:] = [_Hold(asyncio.current_task(), time.monotonic())]
        return True

    @around(lock2, "release", Hook("Times the lock."))
    def release(original: Callable[[], None]) -> None:
        _holds.clear()
        original()

    @around(
        uvicorn.Server, "install_signal_handlers", Repair("Ctrl+C does not stop a stuck server.")
    )
    def install(_: object, server: Any) -> None:
        # Python writes a signal's number here at once, even while the main thread is blocked.
        signals, writer = socket.socketpair()
        writer.setblocking(False)
        for number in _STOP_SIGNALS:
            signal.signal(number, server.handle_exit)
        signal.set_wakeup_fd(writer.detach())
        threading.Thread(target=_watch, args=[signals], name="watchdog", daemon=True).start()


def _watch(signals: socket.socket) -> None:
    signals.settimeout(0.5)
    asked_to_stop: list[float] = []
    while True:
        with suppress(TimeoutError):
            asked_to_stop += [time.monotonic() for n in signals.recv(64) if n in _STOP_SIGNALS]
        now, hold = time.monotonic(), next(iter(_holds[:1]), None)
        if hold and not hold.where and now - hold.since >= TOO_LONG_SECONDS:
            _report(hold)
        if asked_to_stop:
            is_stuck = hold and now - hold.since >= _STUCK_SECONDS
            patience = _STUCK_SECONDS if is_stuck or len(asked_to_stop) > 1 else _STOP_SECONDS
            if now - asked_to_stop[0] >= patience:
                logger.warning("Stopping without waiting longer. What was stored is kept.")
                os._exit(1)


def _report(hold: _Hold) -> None:
    """Log where the lock's holder is stuck: in a worker thread, the loop or its own task."""
    threads = map(traceback.extract_stack, sys._current_frames().values())
    at_work = [stack for stack in threads if any(map(_is_otrees_work, stack))]
    stacks = at_work or [_stack_of(hold.task)]
    frames = [frame for stack in stacks for frame in stack]
    own = [
        frame for frame in frames if not frame.filename.startswith((sys.prefix, sys.base_prefix))
    ]
    hold.where = "an unknown place"
    for frame in (own or frames)[-1:]:
        hold.where = f"{'/'.join(Path(frame.filename).parts[-2:])}, line {frame.lineno}"
    if hold.reason:
        logger.warning("%s", lock_problem())
        return
    logger.error("%s\n%s", lock_problem(), "\n".join("".join(s.format()[-12:]) for s in stacks))


def _is_otrees_work(frame: traceback.FrameSummary) -> bool:
    return frame.name in ("inner_dispatch", "transaction", "dispatch", "create_session_in_thread")


def _stack_of(task: asyncio.Task[Any] | None) -> traceback.StackSummary:
    frames, step = [], task and task.get_coro()
    while frame := getattr(step, "cr_frame", None):
        frames.append((frame, frame.f_lineno))
        step = getattr(step, "cr_await", None)
    return traceback.StackSummary.extract(frames)
