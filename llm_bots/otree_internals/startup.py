"""Hooks into the start of oTree's commands and of its server."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from importlib import import_module
from typing import Any

import otree.cli.base
import otree.database
import otree.main
import otree.settings
import uvicorn
from sqlalchemy.exc import OperationalError

from llm_bots._base.deployment import database_url_problem
from llm_bots.errors import LabError
from llm_bots.otree_internals.patching import Hook, Repair, around, label, replace

SERVER_COMMANDS = ("prodserver1of2", "prodserver", "devserver_inner")


def command() -> str:
    """Return the running `otree` command, by its own name: `otree test` is `bots`."""
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    return otree.main.COMMAND_ALIASES.get(name, name)


def leave_debug_mode() -> None:
    """Switch `DEBUG` off. Call it before the apps are imported, as they may copy the setting."""
    replace(otree.settings, "DEBUG", False, Hook("Models get pages as they are in production."))


def settings() -> Any:
    return otree.settings


def after_apps_load(callback: Callable[[], None]) -> None:
    """Call back once every app is imported and its tables exist."""

    @around(otree.database, "init_orm", Hook("Runs our set-up after the apps load."))
    def init_orm(original: Callable[[], None]) -> None:
        try:
            original()
        except OperationalError as error:
            if otree.database.engine.name == "sqlite":
                raise
            sys.exit(f"Error: {database_url_problem(str(error.orig))}")
        _exit_on_mistake(callback)
        otree.database.db.new_session()

    around(otree.cli.base, "call_command", Hook("Prints a user's mistake without a traceback."))(
        _exit_on_mistake
    )


def _exit_on_mistake(function: Callable[..., None], *args: Any) -> None:
    try:
        function(*args)
    except LabError as error:
        sys.exit(f"Error: {error}")


def start_with_empty_database() -> None:
    """Keep an in-memory database from starting as a copy of `db.sqlite3`."""
    replace(
        otree.database, "load_in_memory_db", lambda: None, Hook("Starts bots on an empty database.")
    )


def server_app() -> Any:
    """Return oTree's ASGI app. This builds the routes, so the apps must be loaded first."""
    return import_module("otree.asgi").app


def add_route(route: Any) -> None:
    """Add a route to the server.

    Its name must have an audience in `access/audiences.py`, or only the admin can use it.
    """
    label(server_app().router, "routes", Hook("Adds the lab's own pages and its socket."))
    server_app().router.routes.append(route)


def while_serving(*jobs: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run each job in the server's loop from its start to its shutdown."""
    app = server_app()
    tasks: list[asyncio.Task[None]] = []

    async def start() -> None:
        tasks.extend(asyncio.create_task(job()) for job in jobs)

    @around(uvicorn.Server, "shutdown", Repair("An open wait page outlasts SIGTERM."))
    async def shutdown(
        original: Callable[..., Awaitable[None]], server: Any, **kwargs: Any
    ) -> None:
        # uvicorn's own hooks come after every socket has closed, which may be never.
        for task in tasks:
            task.cancel()
        while not server.force_exit and not all(task.done() for task in tasks):
            await asyncio.sleep(0.05)
        # From Python 3.12 it would wait on an open wait page before closing it.
        for listener in server.servers:
            listener.close()
        for connection in list(server.server_state.connections):
            connection.shutdown()
        server.servers = []
        await original(server, **kwargs)

    label(app.router, "on_startup", Hook("Plays the seats, and ends pages whose time is up."))
    app.router.on_startup.append(start)
