"""Connects each part of llm_bots to its place in oTree."""

import logging
import sys
from functools import partial
from typing import Any

from llm_bots import language
from llm_bots._base.deployment import is_heroku, require_safe_production
from llm_bots.export import stock
from llm_bots.journal import migrations, recording, seats, spoiled, stops, visitors
from llm_bots.kit import authors
from llm_bots.offline import unattended
from llm_bots.otree_internals import (
    database,
    files,
    idioms,
    randomness,
    schema,
    sessions,
    sharing,
    startup,
    watchdog,
)
from llm_bots.otree_internals.access import bodies, entrances, gate, requests, senders
from llm_bots.otree_internals.hooks import (
    app_clock,
    arrivals,
    bots,
    creation,
    drawing,
    exports,
    messaging,
    page_events,
    resets,
    schedules,
    submissions,
    timeouts,
    timers,
    wait_pages,
    watching,
    words,
)
from llm_bots.otree_internals.repairs import lookups, outside_calls, releases, sockets, transactions
from llm_bots.otree_internals.tracing import entries
from llm_bots.seat import virtual_time
from llm_bots.seat.talk import traffic
from llm_bots.seating import by_arrival
from llm_bots.seating.assignment import seat_of
from llm_bots.seating.plan import plan_session
from llm_bots.server import (
    admin_pages,
    browsers,
    demos,
    endings,
    handover,
    helping,
    notice,
    patience_notes,
    people,
    reception,
    resending,
    spoiled_notice,
)
from llm_bots.server.form import checking
from llm_bots.server.supervisor import Supervisor
from llm_bots.settings.shared import add_defaults, has_virtual_time


def before_apps_load() -> None:
    """Apply the patches that must be in place before oTree imports the apps."""
    if startup.command() == "bots":
        startup.start_with_empty_database()
    if startup.command() in startup.SERVER_COMMANDS:
        require_safe_production(startup.settings())
    else:
        randomness.seed_requests()
    # oTree logs everything at INFO, and the SDKs would add a line for each call.
    for library in ("httpx", "httpx2", "botocore"):
        logging.getLogger(library).setLevel(logging.WARNING)
    creation.amend_configs(add_defaults)
    if _plays_machines_alone():
        startup.leave_debug_mode()
        lookups.collect_garbage_less_often()
    outside_calls.report_no_secrets()
    transactions.repair()
    lookups.enable()
    words.enable()
    wait_pages.count_arrivals_in_sql()
    sharing.extend_lock_to_other_servers()
    schedules.enable()
    schedules.keep_extra_seats_to_their_game(lambda participant: seat_of(participant).is_extra)
    releases.enable()
    messaging.mark_group_chats()
    messaging.on_live_delivery(traffic.deliver)
    app_clock.enable(has_virtual_time, virtual_time.EPOCH)
    entries.follow_with(spoiled.JournalTracer())
    wait_pages.surround_all_arrived(
        virtual_time.of_group, randomness.seeded_group, entries.all_arrived
    )
    arrivals.hold_back_while(by_arrival.must_wait)
    creation.plan_every_session(plan_session)
    left = people.note_leaving if startup.command() in startup.SERVER_COMMANDS else lambda _: None
    submissions.on_submission(
        recording.record, recording.record_rejection, left, seats.is_a_machines
    )
    exports.amend(
        per_app=stock.amend_per_app, wide=stock.amend_wide, hidden_in=spoiled.hidden_cells
    )
    bots.replace_runner(unattended.run)
    startup.after_apps_load(_after_apps_load)


def _plays_machines_alone() -> bool:
    if startup.command() == "bots":
        return unattended.seats_machines(sys.argv[2:])
    # On Heroku, `doctor` must find the setting as participants would.
    return startup.command() not in startup.SERVER_COMMANDS and not is_heroku()


def _after_apps_load() -> None:
    files.add_search_paths()
    idioms.enable()
    arrivals.form_groups_with(by_arrival.form_group)
    # resetdb must work on a database that nothing else can open.
    if startup.command() != "resetdb":
        database.transaction(_prepare_database)
    if startup.command() in startup.SERVER_COMMANDS:
        _prepare_server()
    else:
        drawing.add_to_pages(drawing.Additions([notice.additions]))


def _prepare_database() -> None:
    migrations.migrate()
    schema.add_indexes()
    schema.stamp_sqlite_version()


def _read_catalogues() -> None:
    """Refuse to start with a broken catalogue, which would otherwise fail in mid-session."""
    language.current()
    for config in sessions.configs():
        language.language_of(config)


def _prepare_server() -> None:
    database.transaction(_read_catalogues)
    supervisor, heartbeat = Supervisor(), stops.Heartbeat(watching.announce)
    _guard_requests()
    database.beat_before_work(heartbeat)
    timers.use_clocks(stops.clock_of)
    _follow_people(supervisor)
    creation.on_created(heartbeat.after_creating, lambda *_: supervisor.wake())
    creation.create_in_the_admin(plan_session, demos.plan_for_a_stranger, checking.changes)
    creation.create_for_rest_in_a_thread()
    exports.serve_from_snapshots()
    admin_pages.add(supervisor)
    timeouts.run_in_the_server()
    startup.while_serving(supervisor.serve, partial(timeouts.serve, handover.timer_stands_still))


def _guard_requests() -> None:
    requests.serve_through(
        partial(gate.admit, lambda code: visitors.find_by_participant(code) is not None),
        sockets.serve,
        partial(creation.plan_rest_session, plan_session),
    )
    bodies.read_headers_in_linear_time()
    senders.note_origins_at_login()
    senders.put_codes_in_wait_pages()
    sockets.survive_closed_tabs_and_outages()
    outside_calls.move_off_the_lock()
    watchdog.enable()


def _follow_people(supervisor: Supervisor) -> None:
    """Connect the server's handling of people to oTree's links, pages and forms."""

    def on_arrival(participant: Any) -> None:
        if people.arrived(participant):
            supervisor.wake()

    entrances.on_first_page(on_arrival)
    entrances.refuse_markup_in_labels()
    entrances.route_arrivals(
        reception.admit, reception.when_full, people.visit, endings.after_the_last_page
    )
    entrances.on_room_left(reception.close_lobby)
    entrances.give_rooms_the_games_look()
    to_pages: list[drawing.Addition] = [
        notice.additions,
        spoiled_notice.additions,
        people.additions,
        patience_notes.additions,
        partial(helping.additions, supervisor.wake),
    ]
    to_wait_pages = [patience_notes.wait_page_addition, people.wait_page_addition]
    drawing.add_to_pages(drawing.Additions(to_pages, to_wait_pages, resending.keep))
    drawing.before_drawing(resending.instead_of_drawing)
    page_events.around_forms(
        lambda form: people.intercept(form) or helping.take_first_choice(form),
        resets.watch_shared_rows(visitors.has_snapshot, visitors.drop_snapshot),
    )
    page_events.add_page_route(helping.PATH, "Help", partial(helping.respond, supervisor.wake))
    watching.add_route(browsers.look)
    messaging.on_browser_message(traffic.admit)
    messaging.rename_lines(authors.nicknames)
