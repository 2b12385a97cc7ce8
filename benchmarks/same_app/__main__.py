"""Plays apps with stock oTree and with the lab, on SQLite and Postgres, and compares every cell.

    python -m benchmarks.same_app --seed 1 --apps 500
    python -m benchmarks.same_app --only 17        # the case with that seed, alone
    python -m benchmarks.same_app --samples DIR    # a checkout of oTree's sample games

A case is one session of one to three generated apps, played by scripted people.

Small apps are generated from a seed, with every type of field, payoffs, regrouping, other rounds,
`vars`, `ExtraModel`, live methods, chat, timeouts and skipped apps. Scripted people play each on
`otree prodserver`, with and without the lab, on SQLite and on Postgres. They also reload, go back,
send bad forms and leave, and the admin advances them and opens the console.

The two sides must agree on every cell of the database and the exports, on each page's HTML, on live
replies, and on which of the app's functions ran, in which order and with what values. The test
suite plays three sessions, and plants a fault in the payoffs to see that it is caught. `--lab DIR`
judges another checkout.

Where stock oTree differs from itself, the judge removes the luck. Python's collector of cyclic
garbage is off on both sides, since it decides when oTree reads a row again. Rows that Postgres
gives in no fixed order are sorted, random codes are replaced by names, and a time need only lie
within its own play. Stock's worker for timeouts is run one task at a time.
"""

# The helpers in tests/support have no annotations.
# mypy: allow-untyped-calls

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import pytest

from benchmarks.same_app import people
from benchmarks.same_app.allowed import ALLOWED, EMPTIED
from benchmarks.same_app.generator import cases, fields, pages, statements
from benchmarks.same_app.playing import DATABASES, STOCK, lab_in, play_project
from benchmarks.same_app.records import Project
from benchmarks.same_app.samples import sample_project
from benchmarks.same_app.verdicts import Verdict, compare
from benchmarks.storm.__main__ import between, clear_up_when_stopped
from tests.support.needs import ROOT
from tests.support.postgres import postgres_programs

_FEATURES = {name for part in (cases, fields, pages, statements, people) for name in part.FEATURES}
_MOST_SOURCES_SHOWN = 6


def read_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.same_app",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=between(1, 10**9), default=1, help="of the first case; the next is 1 more")
    add("--apps", type=between(1, 100_000), default=500, help="how many apps to generate, at least")
    add("--only", type=between(1, 10**9), metavar="CASE", help="play only the case with this seed")
    add("--samples", type=Path, metavar="DIR", help="play the games in this folder instead")
    add("--lab", type=Path, default=ROOT, metavar="DIR", help="the folder that holds llm_bots")
    add("--jobs", type=between(1, 32), default=3, help="servers at once")
    options = parser.parse_args(arguments)
    if not (options.lab / "llm_bots").is_dir():
        parser.error(f"{options.lab} holds no llm_bots")
    if options.samples and options.only:
        parser.error("--only is for generated cases")
    if options.samples and not all(
        any(options.samples.glob(name)) for name in ("settings.py", "*/__init__.py")
    ):
        parser.error(f"{options.samples} holds no oTree project")
    try:
        postgres_programs()
    except (pytest.skip.Exception, pytest.fail.Exception) as lack:
        parser.error(str(lack.msg))
    return options


def projects_of(options: argparse.Namespace) -> list[Project]:
    if options.samples:
        return [sample_project(options.samples, options.seed)]
    seeds = [options.only] if options.only else cases.seeds_for(options.apps, options.seed)
    return cases.projects_of(seeds)


def judge(lab: Path, out: Path, job: tuple[Project, str]) -> list[Verdict]:
    project, database = job
    folder = out / f"{project.name}-{database}"
    outcomes = [
        play_project(project, side, database, folder / side.name) for side in (STOCK, lab_in(lab))
    ]
    verdicts = list(map(compare, project.cases, *outcomes))
    if all(verdict.is_same for verdict in verdicts):
        shutil.rmtree(folder)
    return verdicts


def print_differences(verdict: Verdict, database: str) -> None:
    case, count = verdict.case, len(verdict.differences)
    print(f"Seed {case.seed} ({case.config}) on {database}: {count} cells differ")
    for failure in verdict.failures:
        print(f"  Not played to its end by {failure}")
    # One fault spreads to many cells, so each table or file shows only its first.
    firsts = {each.place.source: each for each in reversed(verdict.differences)}
    for difference in sorted(firsts.values(), key=verdict.differences.index)[:_MOST_SOURCES_SHOWN]:
        print(f"  {difference}")


def print_totals(verdicts: list[Verdict], are_generated: bool) -> None:
    needed = sum((verdict.allowed for verdict in verdicts), Counter[str]())
    for allowed in (*ALLOWED, EMPTIED):
        print(f"Allowed in {needed[allowed.name]} cells: {allowed.reason}")
    if are_generated:
        missed = sorted(_FEATURES.difference(*(verdict.features for verdict in verdicts)))
        print(f"{len(_FEATURES) - len(missed)} of {len(_FEATURES)} features ran.", end=" ")
        print(f"Not run: {'; '.join(missed) or 'none'}")
    apps = {app for verdict in verdicts for app in verdict.case.apps}
    print(f"Compared {sum(verdict.cells for verdict in verdicts)} cells of {len(apps)} apps")


def main(arguments: list[str] | None = None) -> int:
    options, began = read_arguments(arguments), time.monotonic()
    jobs = [(project, database) for project in projects_of(options) for database in DATABASES]
    out, verdicts = Path(tempfile.mkdtemp(prefix="same-app-")), []
    with Pool(options.jobs, clear_up_when_stopped) as pool:
        results = pool.imap(partial(judge, options.lab, out), jobs)
        for (project, database), found in zip(jobs, results, strict=True):
            for verdict in found:
                if not verdict.is_same:
                    print_differences(verdict, database)
            same = sum(verdict.is_same for verdict in found)
            print(f"{project.name} on {database}: {same} of {len(found)} the same", flush=True)
            verdicts += found
        pool.close()
        pool.join()
    print_totals(verdicts, are_generated=not options.samples)
    played = {verdict.case.seed for verdict in verdicts}
    differing = sorted({verdict.case.seed for verdict in verdicts if not verdict.is_same})
    print(
        f"{len(played) - len(differing)} of {len(played)} cases the same on both databases "
        f"(target: all), in {time.monotonic() - began:.0f} s"
    )
    if differing:
        print(f"Seeds that differ: {' '.join(map(str, differing))}")
        print(f"Their projects, traces and logs are in {out}")
        return 1
    out.rmdir()
    return 0


if __name__ == "__main__":
    sys.exit(main())
