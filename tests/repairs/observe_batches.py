"""Prints what jobs that share a commit leave behind. Runs in a lab with the fragile app."""

import asyncio
import json
import math
import threading
from contextvars import ContextVar

from otree.main import setup

setup()

from otree.database import db, engine, session_scope  # noqa: E402
from otree.middleware import lock2  # noqa: E402
from otree.models import Participant  # noqa: E402
from otree.session import create_session  # noqa: E402
from sqlalchemy import event  # noqa: E402

from llm_bots.otree_internals import database, jobs  # noqa: E402
from llm_bots.otree_internals.database import under_lock  # noqa: E402
from llm_bots.otree_internals.jobs import FOR_A_PERSON, UNDER_WAY  # noqa: E402
from llm_bots.otree_internals.outages import trouble  # noqa: E402

jobs._BATCH_SECONDS = math.inf  # so that a slow computer makes the same batches
database.beat_before_work(lambda was_away: None)
commits = []
event.listen(engine, "commit", commits.append)


def participant(number):
    return Participant.objects_get(id_in_session=number)


def marks(number, then=lambda: None):
    """A job that adds a mark to one participant's label."""

    def work():
        participant(number).label += "x"
        db._db.flush()
        then()

    return under_lock(work)


def a_mistake():
    raise ZeroDivisionError


def a_refused_row():
    db.add(Participant(code=participant(1).code))


def its_own_rollback():
    db.rollback()


def its_own_commit_and_a_mistake():
    db.commit()
    participant(2).label += "undone"
    a_mistake()


def taken_labels():
    """What is stored, which is then cleared."""
    with session_scope():
        labels = [participant(number).label for number in (1, 2, 3)]
        for number in (1, 2, 3):
            participant(number).label = ""
    return labels


async def outcomes(*work):
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result and type(result).__name__ for result in results]
    return {"errors": errors, "labels": taken_labels()}


async def commits_when_the_first_has_its_result():
    async def first():
        await marks(1)
        return len(commits)

    await under_lock(lambda: None)
    commits.clear()
    seen, *_ = await asyncio.gather(first(), marks(2), marks(3))
    return [seen, len(commits), taken_labels()]


async def after_an_outage():
    left = ["the database is away"]

    def lose_the_database_once():
        trouble.words = left.pop() if left else ""

    return await outcomes(marks(1), marks(2, lose_the_database_once), marks(3))


async def after_cancelling():
    """The first is under way by then, and the second has not begun."""
    begun, may_end = threading.Event(), threading.Event()
    work = [marks(1, lambda: (begun.set(), may_end.wait())), marks(2), marks(3)]
    tasks = [asyncio.create_task(each) for each in work]
    await asyncio.to_thread(begun.wait)
    for task in tasks[:2]:
        task.cancel()
    await asyncio.wait(tasks[1:2])
    ended_early = tasks[0].done()
    may_end.set()
    return await outcomes(*tasks) | {"ended_early": ended_early}


async def contexts():
    seat = ContextVar("seat")

    async def as_seat(name):
        seat.set(name)
        return await under_lock(seat.get)

    return await asyncio.gather(*map(as_seat, "abc"))


async def order_at_the_lock(priorities):
    """A person's request comes while the first of these jobs is under way."""
    order, loop = [], asyncio.get_running_loop()
    requests = []

    async def request():
        async with lock2:
            order.append("person")

    async def arrive():
        requests.append(asyncio.create_task(request()))
        await asyncio.sleep(0)

    def work(priority):
        order.append("partner" if priority == FOR_A_PERSON else "other")
        if len(order) == 1:
            asyncio.run_coroutine_threadsafe(arrive(), loop).result()

    await asyncio.gather(*(under_lock(lambda p=p: work(p), p) for p in priorities))
    await requests[0]
    return order


async def requests_ahead_of_a_seat(count):
    """A seat that nobody waits for is next in the queue, and `count` people then come in turn."""
    order = []

    async def requests(left):
        async with lock2:
            following = asyncio.create_task(requests(left - 1)) if left else None
            await asyncio.sleep(0)
            order.append("person")
        await (following or asyncio.sleep(0))

    async with lock2:
        seat = asyncio.create_task(under_lock(lambda: order.append("seat")))
        while not lock2._waiters:
            await asyncio.sleep(0)
        people = asyncio.create_task(requests(count - 1))
        await asyncio.sleep(0)
    await asyncio.gather(seat, people)
    return order.index("seat")


async def end_with_a_job_queued():
    async with lock2:
        seat = asyncio.create_task(marks(1))
        while not lock2._waiters:
            await asyncio.sleep(0)
    return seat, list(database._workers)


def after_a_loop_has_ended():
    _, workers = asyncio.run(end_with_a_job_queued())
    left = {"new_worker": database._workers != workers, "locked": lock2.locked()}
    return left | asyncio.run(outcomes(marks(2)))


with session_scope():
    create_session("fragile", num_participants=4)
taken_labels()
observed = {}
for fail in (a_mistake, a_refused_row, its_own_rollback, its_own_commit_and_a_mistake):
    observed[fail.__name__] = asyncio.run(outcomes(marks(1), marks(2, fail), marks(3)))
observed["first_fails"] = asyncio.run(outcomes(marks(1, a_mistake), marks(2), marks(3)))
observed["last_fails"] = asyncio.run(outcomes(marks(1), marks(2), marks(3, a_refused_row)))
for observe in (after_an_outage, after_cancelling, contexts):
    observed[observe.__name__] = asyncio.run(observe())
database._heartbeat.beat = None
observed["commits"] = asyncio.run(commits_when_the_first_has_its_result())
observed["among_partners"] = asyncio.run(order_at_the_lock([UNDER_WAY] + [FOR_A_PERSON] * 6))
observed["among_others"] = asyncio.run(order_at_the_lock([UNDER_WAY] * 3))
observed["passed"] = [asyncio.run(requests_ahead_of_a_seat(count)) for count in (3, 30)]
observed["next_loop"] = after_a_loop_has_ended()
print(json.dumps(observed))
