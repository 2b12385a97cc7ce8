"""Decides the order in which work gets oTree's lock, and how much shares one hold of it.

A commit and a change of thread cost as much as a page does, so jobs share them where they can.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any

# People's own requests are ahead of all four priorities.
URGENT = -1  # a paid reply, which a crash would lose, and the experimenter's buttons
FOR_A_PERSON = 0
UNDER_WAY = 1
NEW_SEAT = 2

# No job gets its result before the batch's commit.
_BATCH_SECONDS = 0.025
# With one job a batch, a room of people would starve its partners.
_MOST_AHEAD_OF_A_PERSON = 4
# So that work for people never starves the rest, which gets a job in after so many.
_PATIENCE = 4


@dataclass(eq=False)
class QueuedJob:
    """One piece of work that waits for the lock. Make it in the task that awaits its result."""

    work: Callable[[], Any]
    priority: int
    context: Context = field(default_factory=copy_context)
    #: Done once its work is stored, or has failed.
    ended: asyncio.Future[None] = field(default_factory=asyncio.Future)
    batch: "JobBatch | None" = None
    result: Any = None
    error: BaseException | None = None


@dataclass
class JobBatch:
    """The jobs that share one hold of the lock, and one transaction."""

    jobs: list[QueuedJob] = field(default_factory=list)
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class Queue:
    """The jobs by priority. The event loop adds them while the lock's thread takes them."""

    def __init__(self) -> None:
        self._jobs: dict[int, deque[QueuedJob]] = {
            priority: deque() for priority in (URGENT, FOR_A_PERSON, UNDER_WAY, NEW_SEAT)
        }
        self._overtaken = 0

    def __bool__(self) -> bool:
        return any(self._jobs.values())

    @property
    def is_awaited(self) -> bool:
        """Whether any job is still wanted. Do not ask while the lock's thread takes jobs."""
        return any(not job.ended.cancelled() for jobs in self._jobs.values() for job in jobs)

    @property
    def keeps_a_person_waiting(self) -> bool:
        return bool(self._jobs[URGENT] or self._jobs[FOR_A_PERSON])

    def add(self, job: QueuedJob) -> None:
        self._jobs[job.priority].append(job)

    def put_back(self, batch: JobBatch) -> None:
        """Return the jobs of a batch that was undone to the front of the queue."""
        while batch.jobs:
            job = batch.jobs.pop()
            self._jobs[job.priority].appendleft(job)

    def take(self, batch: JobBatch, is_lock_wanted: Callable[[], bool]) -> Iterator[QueuedJob]:
        """Yield the jobs of one batch. It ends within a few if someone else wants the lock."""
        ends_at = time.monotonic() + _BATCH_SECONDS
        while self and (not batch.jobs or time.monotonic() < ends_at):
            is_wanted = bool(batch.jobs) and is_lock_wanted()
            is_full = len(batch.jobs) >= _MOST_AHEAD_OF_A_PERSON
            if is_wanted and (is_full or not self.keeps_a_person_waiting):
                return
            job = self._next(only_for_people=is_wanted)
            # In this order, a task that is being cancelled cannot miss that its job has begun.
            job.batch = batch
            if not job.ended.cancelled():
                batch.jobs.append(job)
                yield job

    def _next(self, *, only_for_people: bool) -> QueuedJob:
        waiting = [priority for priority, jobs in self._jobs.items() if jobs]
        others = [priority for priority in waiting if priority > FOR_A_PERSON]
        is_due = others and self._overtaken >= _PATIENCE and not only_for_people
        priority = others[0] if is_due else waiting[0]
        self._overtaken = self._overtaken + 1 if others and priority <= FOR_A_PERSON else 0
        return self._jobs[priority].popleft()
