"""Plays a project's cases on a real server, with stock oTree or with the lab."""

# The helpers in tests/support have no annotations.
# mypy: allow-untyped-calls

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.same_app import stored, unanswered
from benchmarks.same_app.admin import PASSWORD, REST_KEY, ROOM, Admin
from benchmarks.same_app.clocks import name_times
from benchmarks.same_app.people import Play, PlayError
from benchmarks.same_app.records import Case, Outcome, Place, Project
from tests.support.lab import Lab, Server, browser_like, clean_env, kill_tree
from tests.support.postgres import running_postgres

DATABASES = ("sqlite", "postgres")
_POLL_SECONDS = 0.3
_RunTimeouts = Callable[[list[str]], None]
_LAST_SETTINGS = f"""
import os, random, sys, websockets.legacy.protocol
websockets.legacy.protocol.random = random.Random()  # or a ping would take one of an app's draws
ADMIN_USERNAME, ADMIN_PASSWORD = "admin", {PASSWORD!r}
ROOMS = [dict(name={ROOM!r}, display_name="The room")]
SECRET_KEY = os.environ["OTREE_SECRET_KEY"]
if "timeoutsubprocess" in sys.argv:
    sys.exit()  # stock_timeouts.py takes its place
"""

# oTree loads a row anew, and so rounds its values, once its object has been freed. Under the cycle
# collector that moment is luck, and stock would differ from itself.
_NO_COLLECTOR = "\nimport gc\n\ngc.disable()\n"


@dataclass(frozen=True)
class Side:
    name: str
    project_py: str
    #: The checkout that holds its `llm_bots`. `None` for stock oTree.
    lab: Path | None = None


# The lab may be installed in this Python, so any import of it is made to fail.
STOCK = Side("stock", "import sys\n\nsys.modules['llm_bots'] = None\n")


def lab_in(checkout: Path) -> Side:
    return Side("lab", "import llm_bots\n\nllm_bots.install()\n", checkout.resolve())


class ProjectFolder(Lab):
    """A project with nothing of the lab's in it but the side's `project.py`."""

    def __init__(self, folder: Path, project: Project, side: Side) -> None:
        self.folder = folder
        # Chat pages hold signatures, so both sides need the same key.
        self.env = clean_env(OTREE_SECRET_KEY=project.name * 8, PYTHONPATH=str(side.lab or ""))
        self.env |= {"OTREE_ADMIN_PASSWORD": PASSWORD, "OTREE_REST_KEY": REST_KEY}
        if project.in_production:
            self.env |= {"OTREE_PRODUCTION": "1", "OTREE_AUTH_LEVEL": "STUDY"}
        (folder / "_static").mkdir(parents=True)
        ours = {p.name: p.read_bytes() for p in Path(__file__).with_name("in_project").glob("*.py")}
        files = {**project.files, **ours, "project.py": side.project_py + _NO_COLLECTOR}
        files["settings.py"] = str(files["settings.py"]) + _LAST_SETTINGS
        for name, content in files.items():
            self.write(name, content)


def play_project(project: Project, side: Side, database: str, folder: Path) -> list[Outcome]:
    """Gives each case's outcome. The project and its server's log stay in `folder`."""
    place = ProjectFolder(folder, project, side)
    with ExitStack() as stack:
        url = stack.enter_context(running_postgres()) if database == "postgres" else None
        server = Server(place, "prodserver", place.env | ({"DATABASE_URL": url} if url else {}))
        stack.callback(lambda: server.process and server.kill())
        server.start()
        needs_worker = not side.lab and any(case.leaves_on for case in project.cases)
        run_timeouts = stack.enter_context(_stock_timeouts(server)) if needs_worker else None
        admin = Admin(server, has_console=bool(side.lab))
        http = stack.enter_context(browser_like(base_url=server.url, follow_redirects=True))
        plays = _play_all(project.cases, lambda c: Play(c, server, admin, http), run_timeouts)
        time.sleep(1)  # oTree notes that a wait page's socket has closed only after closing it
        tables = stored.read_tables(folder, url)
        # oTree carries on without a word if an import in project.py fails.
        if any(name.startswith("llm_bots_") for name in tables) != bool(side.lab):
            raise RuntimeError(f"The {side.name} side ran as the other:\n{server.log()}")
        _add_what_was_stored(plays, admin, tables)
    return [play.outcome for play in plays]


@contextmanager
def _stock_timeouts(server: Server) -> Iterator[_RunTimeouts]:
    with (server.lab.folder / "server.log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "stock_timeouts.py", str(server.port)],
            cwd=server.lab.folder,
            env=server.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )

    def wait() -> None:
        if not process.stdout or not process.stdout.readline():
            raise RuntimeError(f"Stock's timeout worker failed:\n{server.log()}")

    def run_due_tasks(codes: list[str]) -> None:
        print(*codes, file=process.stdin, flush=True)
        wait()

    try:
        wait()
        yield run_due_tasks
    finally:
        kill_tree(process)


def _guarded(play: Play) -> Iterator[bool]:
    try:
        for _ in play.moves():
            yield True
    except (PlayError, httpx.HTTPError, OSError) as error:
        play.outcome.failure = str(error) or repr(error)


def _play_all(
    cases: list[Case], new_play: Callable[[Case], Play], run_timeouts: _RunTimeouts | None
) -> list[Play]:
    """One request at a time. Cases with a leaver begin first, and wait while the rest play."""
    plays: dict[int, Play] = {}
    waiting: list[tuple[Play, Iterator[bool]]] = []
    polled = time.monotonic()

    def attend_to_leavers() -> None:
        nonlocal polled
        if waiting and time.monotonic() - polled > _POLL_SECONDS:
            if run_timeouts:
                run_timeouts([person.code for play, _ in waiting for person in play.people])
            waiting[:] = [(play, moves) for play, moves in waiting if next(moves, False)]
            polled = time.monotonic()

    for case in sorted(cases, key=lambda case: not case.leaves_on):
        plays[case.seed] = play = new_play(case)
        for _ in (moves := _guarded(play)):
            if case.leaves_on:
                waiting.append((play, moves))
                break
            attend_to_leavers()
    while waiting:
        time.sleep(_POLL_SECONDS)
        attend_to_leavers()
    return [plays[case.seed] for case in cases]


def _add_what_was_stored(plays: list[Play], admin: Admin, tables: stored.Tables) -> None:
    plays = [play for play in plays if play.people]
    all_apps = {app for play in plays for app in play.case.apps}
    whole = {name: admin.export(name) for name in ("page_times", "chat", "wide") if plays}
    for play in plays:
        cells, apps, session = play.outcome.cells, play.case.apps, play.session
        cells |= stored.cells_of_tables(tables, session, apps, all_apps)
        exports = {
            name: [r for r in rows if session in (r.get("session_code"), r.get("session.code"))]
            for name, rows in whole.items()
        }
        exports["page_times"] = stored.with_waits_sorted(exports["page_times"])
        exports["wide"] = stored.without_apps(exports["wide"], all_apps - {*apps})
        for app in apps:
            exports[app] = admin.export("app", app=app, session_code=session)
            if f"{app}_entry" in tables:
                exports[f"{app} custom"] = admin.export("app_custom", app=app, session_code=session)
        for name, rows in exports.items():
            cells |= stored.cells_of_export(name, rows)
        play.outcome.unanswered = unanswered.places_of(tables, exports)
        [join_code] = (
            r["_anonymous_code"] for r in tables["otree_session"] if r["code"] == session
        )
        names = {person.code: person.name for person in play.people}
        names |= {session: "SESSION", join_code: "JOIN_CODE", f'"{session[:4]}/': '"SESSION/'}
        _name_codes(cells, names)
        name_times(play.outcome)


def _name_codes(cells: dict[Place, str], names: dict[str, str]) -> None:
    """Put a name in place of each of oTree's random codes."""
    codes = re.compile("|".join(names))
    for place, text in cells.items():
        cells[place] = codes.sub(lambda found: names[found[0]], text)
