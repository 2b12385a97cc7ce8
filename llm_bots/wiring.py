"""Connects each part of llm_bots to its place in oTree."""

import logging
from typing import Any

from llm_bots import unattended
from llm_bots.config import add_defaults
from llm_bots.export import cells, logs, stock
from llm_bots.journal import decisions, migrations, seats
from llm_bots.otree_internals import (
    admin,
    bots,
    caches,
    creation,
    database,
    entrances,
    exports,
    files,
    releases,
    schedules,
    schema,
    startup,
    submissions,
    timeouts,
    transactions,
)
from llm_bots.seat.engine import Engine
from llm_bots.seating.plan import plan_session


def before_apps_load() -> None:
    if startup.command() == "bots":
        startup.start_with_empty_database()
    # oTree logs everything at INFO, and the SDKs would add a line for each call.
    for library in ("httpx", "httpx2", "botocore"):
        logging.getLogger(library).setLevel(logging.WARNING)
    for config in creation.session_configs().values():
        add_defaults(config)
    transactions.repair()
    caches.enable()
    schedules.enable()
    releases.enable()
    creation.plan_every_session(plan_session)
    submissions.on_submission(decisions.record)
    exports.amend(per_app=stock.amend_per_app, wide=stock.amend_wide, cell=cells.inert)
    bots.replace_runner(unattended.run)
    startup.after_apps_load(_after_apps_load)


def _after_apps_load() -> None:
    files.add_search_paths()
    schedules.mark_page_formats()
    # resetdb must work on a database that nothing else can open.
    if startup.command() != "resetdb":
        database.transaction(_prepare_database)
    if startup.command() in startup.SERVER_COMMANDS:
        _prepare_server()


def _prepare_database() -> None:
    migrations.migrate()
    schema.add_indexes()
    schema.stamp_sqlite_version()


def _prepare_server() -> None:
    engine = Engine(attended=True)

    def start_held_seats(participant: Any) -> None:
        if not _is_machine(participant.code) and seats.release(participant.session.code):
            engine.wake()

    entrances.on_first_page(start_held_seats)
    entrances.keep_browsers_out(_is_machine)
    creation.on_created(engine.wake)
    creation.plan_rest_sessions_ahead(plan_session)
    admin.escape_config_form()
    admin.show_machine_seats(_machine_seats)
    admin.add_downloads(logs.FILES)
    timeouts.disable_stock_worker()
    startup.while_serving(engine.serve, timeouts.serve)


def _is_machine(participant_code: str) -> bool:
    seat = seats.find(participant_code)
    return seat is not None and seat.kind != "human"


def _machine_seats(session_code: str) -> dict[int, str]:
    return {seat.id_in_session: seat.model for seat in seats.of_session(session_code) if seat.model}
