"""Plays mixed sessions through every kind of trouble, and checks each of them.

    python -m benchmarks.storm --seed 1 --sessions 500
    python -m benchmarks.storm --seed 1 --sessions 500 --batch 7    # that batch alone

The people are scripts, and the models are a loopback server. This is what each does.

- People, over HTTP and real websockets: They arrive late, never or just as a wait in the lobby
  ends. They leave a page or the lobby, sleep in it, return, and let a timer run out. They stall or
  vanish in mid-request, stop reading, lose their sockets, and send a form twice, reload it or
  change it afterwards. Some decline or fail the quiz. Some get advice, and some hand decisions to a
  model.
- The experimenter: Hands seats to a model and back, pauses the machines or the session, adds time,
  moves a seat on, retries a hung call, and closes the room.
- A stranger: Writes to the admin's sockets without the password.
- The provider: Answers with an error, refuses the key, drops the connection, hangs, and replies
  with nonsense. It also hangs or delays single calls while it answers the others.
- The lab: In each batch the server is killed once, and the database goes away once: Postgres is
  stopped as in a crash, and SQLite's file is locked. One of the two outages lasts longer than a
  page's timer.

Only the lab knows when it replaced someone by itself, reused a seat or ended a part, so the checks
take those times from `llm_standing.csv`. The experimenter's own requests never meet an outage, so
that their effect is certain.

The seed fixes what everyone sets out to do, but not the timing, so a fault may not recur on every
run. For a batch that fails, the storm keeps each failed session's record and the server's log, and
prints the command that plays the batch again. `--jobs` is the number of batches at once. The test
suite runs a storm of eight sessions.
"""

import argparse
import json
import signal
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict
from multiprocessing import Pool
from pathlib import Path

import pytest

from benchmarks.storm.batch import play_batch
from benchmarks.storm.checks import faults_of
from benchmarks.storm.checks.replies import lone_hangs
from benchmarks.storm.plan import plan_storm
from tests.support.postgres import postgres_programs


def between(low, high):
    def whole_number(text):
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return int(text)

    return whole_number


def read_arguments(arguments):
    parser = argparse.ArgumentParser(
        "python -m benchmarks.storm",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--sessions", type=between(1, 10_000), default=500)
    add("--batch", type=between(1, 10_000), help="play only the batch with this number")
    add("--batch-size", type=between(1, 100), default=25, help="sessions that share a server")
    add("--timer", type=between(4, 120), default=12, help="seconds that a page allows")
    add("--jobs", type=between(1, 32), default=3, help="batches at once")
    add("--out", type=Path, help="the folder for the records and logs of batches that fail")
    options = parser.parse_args(arguments)
    plans = plan_storm(options.seed, options.sessions, options.batch_size, options.timer)
    if options.batch and options.batch > len(plans):
        parser.error(f"there is no batch {options.batch}. Allowed: 1 to {len(plans)}.")
    plans = [plan for plan in plans if options.batch in (None, plan.number)]
    try:
        if any(plan.database == "postgres" for plan in plans):
            postgres_programs()
    except (pytest.skip.Exception, pytest.fail.Exception) as lack:
        parser.error(lack.msg)
    return options, plans


def keep(plan, batch, failed, options):
    options.out = options.out or Path(tempfile.mkdtemp(prefix="storm-"))
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / f"b{plan.number}.log").write_text(batch.server_log, "utf-8")
    for session in failed:
        text = json.dumps(asdict(session), indent=1)
        (options.out / f"{session.name}.json").write_text(text, "utf-8")
    print(
        f"  Its records are in {options.out}. To play it again: python -m benchmarks.storm "
        f"--seed {options.seed} --sessions {options.sessions} --batch-size {options.batch_size} "
        f"--timer {options.timer} --batch {plan.number}"
    )


def count_events(batch, counts):
    """What really happened, since a plan may come to nothing: a leaver may be replaced first."""
    counts["Outages"].update(outage.kind for outage in batch.outages)
    counts["Calls that the provider failed"].update(batch.provider_failures)
    for session in batch.sessions:
        counts["The experimenter"].update(a.name for a in session.actions if not a.refusal)
        counts["Endings"].update(row["ending"] for row in session.exports.get("payments", ()))
        counts["Checked"]["replies"] += len(session.replies)
        counts["Checked"]["hangs"] += len(list(lone_hangs(session)))
        counts["Checked"]["strangers"] += len(session.strangers)
        for person in session.people:
            counts["People"].update(person.mishaps)
            sent = [form for form in person.forms if form.acknowledged]
            counts["Checked"].update(
                people=1,
                forms=sum(bool(form.values) for form in sent),
                sentences=sum(len(form.page.told) for form in sent),
                totals=bool(person.last_look and person.last_look.total),
            )


def clear_up_when_stopped():
    """At Ctrl+C the pool ends its workers, and each must first end its server and its database."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def main(arguments=None):
    options, plans = read_arguments(arguments)
    headings = ("Checked", "People", "The experimenter", "Calls that the provider failed")
    counts = {heading: Counter() for heading in (*headings, "Outages", "Endings")}
    began, played, clean, tracebacks = time.monotonic(), 0, 0, 0
    with Pool(options.jobs, clear_up_when_stopped) as pool:
        for plan, batch in zip(plans, pool.imap(play_batch, plans), strict=True):
            faults = {session.name: faults_of(session) for session in batch.sessions}
            failed = [session for session in batch.sessions if faults[session.name]]
            good = len(batch.sessions) - len(failed)
            print(f"Batch {plan.number}, on {plan.database}: {good} of {len(faults)} clean")
            for session in plan.sessions:
                for fault in faults[session.name]:
                    print(f"  {session.name} ({session.game}): {fault}")
            if in_this_log := batch.server_log.count("Traceback"):
                print(f"  The server's log has {in_this_log} tracebacks.")
            tracebacks += in_this_log
            if failed or in_this_log:
                keep(plan, batch, failed, options)
            played, clean = played + len(faults), clean + good
            count_events(batch, counts)
            sys.stdout.flush()
        pool.close()
        pool.join()
    for heading, counted in counts.items():
        print(f"{heading}: {', '.join(f'{name} {n}' for name, n in sorted(counted.items()))}")
    print(f"Tracebacks in the servers' logs: {tracebacks} (target: 0)")
    print(f"{clean} of {played} sessions clean (target: all), in {time.monotonic() - began:.0f} s")
    return int(clean < played or tracebacks > 0)


if __name__ == "__main__":
    sys.exit(main())
