"""Copied into each project. Runs the tasks of stock oTree's timeout worker, when asked.

Stock's own process polls every 3 s, deadlocks SQLite when two tasks are due, and opens pages at
moments that depend on the computer's speed. So it exits at once, and this one calls the same two
methods: one task at a time, while no other request is under way, and only for the participants
whose codes come in a line of standard input. An empty line in answer says that it is done.
"""

import sys
import time
from typing import Any

from otree.database import session_scope
from otree.models import Participant
from otree.models_concrete import TaskQueueMessage as Task
from otree.tasks import Worker


def take_due_tasks(codes: list[str]) -> list[tuple[str, dict[str, Any]]]:
    with session_scope():
        ids = {each.id for each in Participant.objects_filter(Participant.code.in_(codes))}
        due = Task.objects_filter(Task.epoch_time <= time.time()).order_by("epoch_time", "id")
        tasks = [(task.method, task.kwargs()) for task in due]
        Task.objects_filter(Task.id.in_([task.id for task in due])).delete(False)
    return [
        (method, details)
        for method, details in tasks
        if details.get("participant_code") in codes or ids & {*details.get("participant_pks", ())}
    ]


if __name__ == "__main__":
    with session_scope():
        worker = Worker(sys.argv[1])
    print(flush=True)
    for line in sys.stdin:
        for method, details in take_due_tasks(line.split()):
            with session_scope():
                getattr(worker, method)(**details)
        print(flush=True)
