"""Deals sessions to workers, answers their calls, and replaces a worker that dies."""

import asyncio
import json
import threading
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from llm_bots.errors import LabError
from llm_lab.study.messages import Ask, Delivery, Json, SessionJob
from llm_lab.study.progress import StudyProgress

MAX_DEATHS = 3
_LOOK_SECONDS, _LONG_START_SECONDS = 0.1, 60


class Endpoint(Protocol):
    """Stands for a worker, here or on a cluster. See `WorkerProcess`."""

    def has_started(self) -> bool: ...

    def read(self) -> bytes: ...

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class _Line:
    """Reads from a worker in a thread, since Windows' pipes cannot be polled."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.has_ended = False
        self.inbox: asyncio.Queue[Json | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, **message: object) -> None:
        self.endpoint.write(json.dumps(message).encode() + b"\n")

    def _read(self) -> None:
        begun: list[bytes] = []
        try:
            while data := self.endpoint.read():
                *ends, rest = data.split(b"\n")
                for end in ends:
                    self._deliver(json.loads(b"".join([*begun, end])))
                    begun = []
                begun.append(rest)
        finally:
            self.has_ended = True
            self._deliver(None)

    def _deliver(self, message: Json | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self.inbox.put_nowait, message)


@dataclass(frozen=True)
class Workers:
    start: Callable[[], Endpoint]
    count: int
    #: If so, they keep each session's database in the folder.
    are_local: bool


@dataclass(eq=False)
class Pool:
    start_worker: Callable[[], Endpoint]
    answer: Callable[[Ask], Awaitable[Delivery]]
    keep: Callable[[str, Json], None]
    progress: StudyProgress
    _deaths: Counter[str] = field(default_factory=Counter)
    _idle: list[_Line] = field(default_factory=list)
    _has_told_of_a_wait: bool = False

    async def play(self, jobs: Iterable[SessionJob], workers: int) -> None:
        """Play each session to its end, or until it awaits a batch."""
        waiting = deque(jobs)
        try:
            async with asyncio.TaskGroup() as self._tasks:
                for _ in range(min(workers, len(waiting))):
                    self._tasks.create_task(self._work(waiting))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def close(self) -> None:
        """Let the workers go. Until then they are kept for the next `play`."""
        while self._idle:
            await asyncio.to_thread(self._idle.pop().endpoint.close)

    async def _work(self, waiting: deque[SessionJob]) -> None:
        while line := await self._free_line(waiting):
            job = waiting.popleft()
            is_free = False
            try:
                is_free = await self._play(line, job)
            finally:
                if is_free:
                    self._idle.append(line)
                else:
                    await asyncio.to_thread(line.endpoint.close)
            if not is_free:
                self._note_death(job)
                waiting.appendleft(job)

    async def _free_line(self, waiting: deque[SessionJob]) -> _Line | None:
        """Gives an idle worker or a new one, whichever comes first, or `None` if no session waits.

        A cluster that is busy or has lost a node may never start a new one.
        """
        new, began = None, time.monotonic()
        try:
            while waiting:
                if self._idle:
                    if not (line := self._idle.pop()).has_ended:
                        return line
                    await asyncio.to_thread(line.endpoint.close)  # no session's fault
                elif (new := new or self.start_worker()).has_started():
                    line, new = _Line(new), None
                    return line
                else:
                    self._tell_of_a_long_wait(time.monotonic() - began)
                    await asyncio.sleep(_LOOK_SECONDS)
            return None
        finally:
            if new:
                new.close()

    def _tell_of_a_long_wait(self, seconds: float) -> None:
        if seconds > _LONG_START_SECONDS and not self._has_told_of_a_wait:
            self._has_told_of_a_wait = True
            self.progress.say(
                "The cluster has no free core for a worker. The study goes on with those that "
                "it has, and starts more when a node has room."
            )

    async def _play(self, line: _Line, job: SessionJob) -> bool:
        """Has a worker play a session. False if the worker died."""
        line.send(job=vars(job))
        while message := await line.inbox.get():
            match message["kind"]:
                case "ask":
                    self._tasks.create_task(self._reply(line, message))
                case "progress":
                    self.progress.advance(job.session_code, message["share"])
                case "failed":
                    name = self.progress.name_of(job.session_code)
                    raise LabError(f"The session of {name} failed: {message['problem']}")
                case "ended":
                    if message["exports"]:
                        self.keep(job.session_code, message["exports"])
                        self.progress.finish(job.session_code)
                    return True
        return False

    async def _reply(self, line: _Line, message: Json) -> None:
        answer = await self.answer(Ask(**message["ask"]))
        line.send(number=message["number"], answer=vars(answer))

    def _note_death(self, job: SessionJob) -> None:
        self._deaths[job.session_code] += 1
        name = self.progress.name_of(job.session_code)
        if self._deaths[job.session_code] >= MAX_DEATHS:
            raise LabError(
                f"{MAX_DEATHS} workers died on the session of {name}. If memory ran out, "
                "give fewer --workers, or a smaller session_size in a new folder."
            )
        self.progress.say(f"A worker died. Another takes over the session of {name}.")
