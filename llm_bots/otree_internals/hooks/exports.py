"""Amends oTree's own CSV exports, and writes them to a folder."""

import io
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import otree.export
from otree import settings
from otree.common import get_models_module

from llm_bots._base.csv_files import inert, write_rows
from llm_bots.otree_internals import snapshots
from llm_bots.otree_internals.patching import Hook, Repair, around, replace
from llm_bots.otree_internals.tracing import hiding

Rows = list[list[Any]]


def amend(
    *,
    per_app: Callable[[str, Rows], Rows],
    wide: Callable[[Rows], Rows],
    hidden_in: hiding.Hidden,
) -> None:
    """Pass the per-app and wide tables through a function, and guard every CSV cell.

    The cells that are `hidden_in` a session are empty in every export.
    """
    hiding.hide_in_exports(hidden_in)

    @around(otree.export, "get_rows_for_csv", Hook("Adds who decided."))
    def app_rows(original: Callable[..., Rows], app: str, **kwargs: Any) -> Rows:
        with hiding.emptied(hidden_in(kwargs.get("session_code"))):
            rows = original(app, **kwargs)
        return per_app(app, rows)

    @around(otree.export, "get_rows_for_wide_csv", Hook("Adds who decided to the wide file."))
    def wide_rows(original: Callable[..., Rows], **kwargs: Any) -> Rows:
        with hiding.emptied(hidden_in(kwargs.get("session_code"))):
            rows = original(**kwargs)
        return wide(rows)

    def writer(file: Any) -> Any:
        return SimpleNamespace(writerows=partial(write_rows, file, cell=inert))

    replace(
        otree.export,
        "csv",
        SimpleNamespace(writer=writer),
        Repair("A spreadsheet would run cells as formulas."),
    )


def serve_from_snapshots() -> None:
    """Have oTree's exports read a snapshot. `access.requests` runs them without the lock."""
    mixin = import_module("otree.views.export").ExportMixin

    @around(mixin, "process_export", Repair("An export holds up every page."))
    def export(original: Callable[[Any, Any], Any], page: Any, request: Any) -> Any:
        async def respond(*connection: Any) -> None:
            response = await snapshots.read(partial(original, page, request))
            await response(*connection)

        return respond


def files_of(apps: Iterable[str], **only: str) -> dict[str, Callable[[TextIO], None]]:
    """Return the writer of each of oTree's files, by name. `session_code=` picks a session."""
    files = {"all_apps_wide.csv": partial(otree.export.export_wide, **only)}
    for app in apps:
        files[f"{app}.csv"] = partial(otree.export.export_app, app, **only)
        for function in otree.export.get_custom_export_functions(app):
            name = f"{app}_custom{function.removeprefix('custom_export')}.csv"
            files[name] = partial(
                otree.export.custom_export_app, app, function_name=function, **only
            )
    return dict(files)


def logs_of(session_code: str) -> dict[str, Callable[[TextIO], None]]:
    """Return the writers of oTree's chat log and page times for one session, by file name."""

    def page_times(file: TextIO) -> None:
        otree.export.export_page_times(of_all := io.StringIO())
        header, *lines = of_all.getvalue().splitlines(keepends=True)
        file.writelines([header, *(line for line in lines if line.startswith(f"{session_code},"))])

    chat = partial(otree.export.export_chat, session_code=session_code)
    return {"ChatMessages.csv": chat, "PageTimes.csv": page_times}


def write_all(folder: Path) -> None:
    """Write the files of `otree test --export`, under its names, with every custom export."""
    played = (app for app in settings.OTREE_APPS if get_models_module(app).Player.objects_exists())
    for name, write in files_of(played).items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            write(file)
