"""Puts the console, the payment list and the logs into oTree's admin."""

from functools import partial
from typing import Any

from llm_bots.journal import seats
from llm_bots.otree_internals import files, outages, watchdog
from llm_bots.otree_internals.access import entrances
from llm_bots.otree_internals.hooks import admin
from llm_bots.server import (
    archive,
    console,
    controls,
    desks,
    payments,
    resending,
    results,
    stock_pages,
    transcript,
)
from llm_bots.server.form import checking, fields, preview
from llm_bots.server.supervisor import Supervisor


def add(supervisor: Supervisor) -> None:
    files.put_our_admin_templates_first()
    admin.amend_pages(stock_pages.amend)
    admin.add_json("/llm_bots/form", "FormFields", fields.describe)
    admin.add_action("form/check", "FormCheck", checking.check)
    admin.add_action("form/model", "FormModel", checking.check_models)
    admin.add_action("form/preview", "FormPreview", preview.start)
    entrances.note_labels()
    admin.add_json("/llm_bots/desks", "Desks", desks.present)
    admin.add_health_route(_problems)
    admin.extend_page("links", "SessionStartLinks", _links)
    admin.extend_page("payments", "SessionPayments", payments.page)
    admin.add_session_page("/llm_bots/console/{code}", "Console", lambda _: {})
    admin.add_session_json("/llm_bots/console/{code}/state", "ConsoleState", console.state)
    admin.add_session_json("/llm_bots/console/{code}/marks", "SeatMarks", console.marks)
    admin.add_session_json(
        "/llm_bots/console/{code}/seat/{number:int}/page", "SeatPage", resending.of_seat
    )
    admin.add_session_page(
        "/llm_bots/console/{code}/seat/{number:int}", "Transcript", transcript.page
    )
    one_call = "/llm_bots/console/{code}/seat/{number:int}/call/{page_index:int}/{call_id}"
    admin.add_session_page(one_call, "Request", transcript.request)
    admin.add_action("{session_code}", "ConsoleAction", partial(controls.act, supervisor))
    admin.add_downloads(archive.DOWNLOADS, named_by_session=archive.TO_PAY)
    admin.add_csv("/llm_bots/llm_bonuses.csv", "Download", payments.bonus_file)
    admin.add_session_zip("/llm_bots/archive/{code}", "Archive", archive.chunks)
    admin.add_session_page("/llm_bots/results/{code}", "Results", results.page)
    admin.add_session_json("/llm_bots/results/{code}/state", "ResultsState", results.state)
    admin.add_file("/llm_bots/results/{code}/report/{name:path}", "ResultsFile", results.file)
    admin.add_action("results/{code}", "ResultsAction", results.start)


def _problems() -> list[str]:
    away = "The database is away, so every clock stands still." if outages.trouble.words else ""
    return [problem for problem in (watchdog.lock_problem(), away) if problem]


def _links(session: Any) -> dict[str, Any]:
    by_model: dict[str, list[str]] = {}
    for seat in seats.of_session(session.code):
        if seat.model:
            by_model.setdefault(seat.model, []).append(f"P{seat.id_in_session}")
    return {
        "machine_seats": [f"{model}: {', '.join(taken)}" for model, taken in by_model.items()],
        # oTree says in how many tabs its link may be opened.
        "num_participants": session.num_participants - sum(map(len, by_model.values())),
    }
