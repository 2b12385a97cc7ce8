"""Hooks into the start of oTree's commands and of its server."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from importlib import import_module
from typing import Any

import otree.cli.base
import otree.database
import otree.main

from llm_bots.errors import LabError
from llm_bots.otree_internals.patching import around, replace

SERVER_COMMANDS = ("prodserver1of2", "prodserver", "devserver_inner")


def command() -> str:
    """The running `otree` command, by its own name: `otree test` is `bots`."""
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    return otree.main.COMMAND_ALIASES.get(name, name)


def after_apps_load(callback: Callable[[], None]) -> None:
    """Call back once every app is imported and its tables exist."""

    @around(otree.database, "init_orm")
    def init_orm(original: Callable[[], None]) -> None:
        original()
        _exit_on_mistake(callback)
        otree.database.db.new_session()

    around(otree.cli.base, "call_command")(_exit_on_mistake)


def _exit_on_mistake(function: Callable[..., None], *args: Any) -> None:
    try:
        function(*args)
    except LabError as error:
        sys.exit(f"Error: {error}")


def start_with_empty_database() -> None:
    """An in-memory database otherwise starts as a copy of `db.sqlite3`."""
    replace(otree.database, "load_in_memory_db", lambda: None)


def server_app() -> Any:
    """Importing it builds the routes, so call this only once the apps are loaded."""
    return import_module("otree.asgi").app


def while_serving(*jobs: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run each job in the server's loop from its start to its shutdown."""
    app = server_app()
    tasks: list[asyncio.Task[None]] = []

    async def start() -> None:
        tasks.extend(asyncio.create_task(job()) for job in jobs)

    async def stop() -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    app.router.on_startup.append(start)
    # Ahead of devserver's saving of the database.
    app.router.on_shutdown.insert(0, stop)
