"""Speaks to a worker process. There is one for each model, shared by every event loop."""

import asyncio
import atexit
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from llm_bots.providers.base import CallError

ENVIRONMENT = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    # Threads that spin for long are many times slower once the lab needs one of their cores.
    "GOMP_SPINCOUNT": "10000",
    "KMP_BLOCKTIME": "1",
    # Or Intel's library rounds by where a thread's memory lies, and so by the number of threads.
    "MKL_CBWR": "AUTO",
    # Or Linux takes back each layer's working memory, only to hand it out again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**23),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
_workers: dict[tuple[str, ...], "Worker"] = {}
_workers_lock = threading.Lock()


def worker_for(command: list[str]) -> "Worker":
    """Gives the running worker for this command, started now if there is none."""
    with _workers_lock:
        worker = _workers.get(tuple(command))
        if worker is None or worker.ended:
            worker = _workers[tuple(command)] = Worker(command)
        return worker


@atexit.register
def stop_workers() -> None:
    with _workers_lock:
        while _workers:
            _workers.popitem()[1].stop()


def _shared_future() -> Future[None]:
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()  # so that one waiter who gives up cannot cancel it
    return future


class Worker:
    """Speaks JSON lines over pipes. The worker exits when they close, however the lab ends.

    Threads do the reading and writing, since Windows' selector loop cannot run subprocesses.
    """

    def __init__(self, command: list[str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed when the worker ends
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | ENVIRONMENT,
        )
        self.ended = False
        #: The tokens that the model has been run on; None until it is loaded.
        self.tokens_done: int | None = None
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._pending: dict[int, Future[dict[str, Any]]] = {}
        self._loaded = _shared_future()
        self._outbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, name="local-reader", daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, name="local-writer", daemon=True).start()

    async def loaded(self) -> None:
        await asyncio.wrap_future(self._loaded)

    async def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        reply: Future[dict[str, Any]] = Future()
        with self._lock:
            if self.ended:
                raise CallError("transient", "The local model stopped, and will be started again.")
            number = next(self._numbers)
            self._pending[number] = reply
        self._outbox.put({"id": number, **request})
        try:
            return await asyncio.wrap_future(reply)
        except asyncio.CancelledError:
            self._outbox.put({"cancel": number})
            raise
        finally:
            with self._lock:
                self._pending.pop(number, None)

    def stop(self) -> None:
        self._outbox.put(None)
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self._reader.join(5)

    def _write(self) -> None:
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as pipe:
            while (message := self._outbox.get()) is not None:
                pipe.write(json.dumps(message).encode() + b"\n")
                pipe.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            for line in pipe:
                with suppress(ValueError, InvalidStateError):  # half a line, or a cancelled call
                    self._receive(json.loads(line))
        self._fail_everyone()

    def _receive(self, message: dict[str, Any]) -> None:
        if "id" not in message:
            self.tokens_done = message["tokens_done"]
            if not self._loaded.done():
                self._loaded.set_result(None)
        elif reply := self._pending.get(message["id"]):
            reply.set_result(message)

    def _fail_everyone(self) -> None:
        self._outbox.put(None)
        status = self.process.wait()
        with self._log as log:
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2][:500]
        why = f"(exit status {status}): {last_words or 'it may have run out of memory.'}"
        if self.tokens_done is not None:
            error = CallError("transient", f"The local model stopped {why}")
        else:
            error = CallError("fatal", f"The local model could not be loaded {why}")
        with self._lock:
            self.ended = True
            waiting = list(self._pending.values())
        for reply in waiting:
            with suppress(InvalidStateError):
                reply.set_exception(error)
        with suppress(InvalidStateError):
            self._loaded.set_exception(error)
