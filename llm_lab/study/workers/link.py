"""Lets a worker process and the run speak, in JSON lines on the worker's standard streams."""

import json
import os
import queue
from concurrent.futures import Future
from itertools import count
from typing import Any


class Link:
    """Sends and receives at the worker's end of the line to the run."""

    def __init__(self) -> None:
        # Copies, so that an app's `print` or `input` cannot get in the way.
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.jobs: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._numbers = count()
        self._awaited: dict[int, Future[dict[str, Any]]] = {}

    def send(self, **message: object) -> None:
        try:
            self._out.write(json.dumps(message).encode() + b"\n")
            self._out.flush()
        except OSError:
            os._exit(0)

    def ask(self, ask: dict[str, Any]) -> Future[dict[str, Any]]:
        number = next(self._numbers)
        answer = self._awaited[number] = Future()
        self.send(kind="ask", number=number, ask=ask)
        return answer

    def listen(self) -> None:
        try:
            for line in self._in:
                message = json.loads(line)
                if "job" in message:
                    self.jobs.put(message["job"])
                elif (
                    answer := self._awaited.pop(message["number"])
                ).set_running_or_notify_cancel():
                    answer.set_result(message["answer"])
        finally:
            os._exit(0)
