"""Additions to oTree's admin pages."""

import html
from collections.abc import AsyncIterator, Callable
from typing import Any

from otree import settings
from otree.session import SessionConfig
from otree.views.admin import SessionPayments, SessionStartLinks
from otree.views.cbv import AdminView
from otree.views.export import ExportIndex
from starlette.responses import StreamingResponse
from starlette.routing import Route

from llm_bots.otree_internals.patching import around, replace
from llm_bots.otree_internals.startup import server_app


def escape_config_form() -> None:
    """The create-session form puts settings into `value='…'` as they are."""

    @around(SessionConfig, "editable_field_html")
    def field_html(original: Callable[[Any, str], str], config: Any, key: str) -> str:
        if isinstance(config[key], str):
            config = SessionConfig(config | {key: html.escape(config[key])})
        return original(config, key)


def show_machine_seats(machine_seats: Callable[[str], dict[int, str]]) -> None:
    """Name the machines on the links page, and leave them out of the payments.

    `machine_seats(session_code)` gives the model in each, by `id_in_session`.
    """
    replace(SessionStartLinks, "get_template_name", lambda _: "llm_bots/SessionStartLinks.html")

    @around(SessionStartLinks, "vars_for_template")
    def links(original: Callable[[Any], dict[str, Any]], view: Any) -> dict[str, Any]:
        seats_by_model: dict[str, list[str]] = {}
        for number, model in machine_seats(view.session.code).items():
            seats_by_model.setdefault(model, []).append(f"P{number}")
        lines = [f"{model}: {', '.join(seats)}" for model, seats in seats_by_model.items()]
        return original(view) | {"machine_seats": lines}

    @around(SessionPayments, "vars_for_template")
    def payments(original: Callable[[Any], dict[str, Any]], view: Any) -> dict[str, Any]:
        context = original(view)
        machines = machine_seats(view.session.code)
        people = [p for p in context["participants"] if p.id_in_session not in machines]
        total = sum(person.payoff_plus_participation_fee() for person in people)
        mean = total / len(people) if people else 0
        return context | {"participants": people, "total_payments": total, "mean_payment": mean}

    @around(SessionPayments, "render_to_response")
    def in_own_currency(original: Callable[[Any, Any], Any], view: Any, context: Any) -> Any:
        # oTree has one currency a project, and the games pay in different ones.
        usual = settings.REAL_WORLD_CURRENCY_CODE
        own = str(view.session.config.get("currency"))
        settings.REAL_WORLD_CURRENCY_CODE = own if len(own) == 3 and own.isalpha() else usual
        try:
            return original(view, context)
        finally:
            settings.REAL_WORLD_CURRENCY_CODE = usual


def add_downloads(
    downloads: dict[str, Callable[[str | None], AsyncIterator[str]]],
) -> None:
    """Serve each file at `/llm_bots/<name>`, behind the login that guards oTree's exports."""

    class Download(AdminView):
        _requires_login = settings.AUTH_LEVEL in ("DEMO", "STUDY")

        def get(self, request: Any, **_: Any) -> Any:
            name = request.url.path.rsplit("/", 1)[1]
            chunks = downloads[name](request.query_params.get("session_code"))
            kind = "text/csv" if name.endswith(".csv") else "application/jsonl"
            headers = {"Content-Disposition": f'attachment; filename="{name}"'}
            return StreamingResponse(chunks, media_type=kind, headers=headers)

    for name in downloads:
        server_app().router.routes.append(Route(f"/llm_bots/{name}", Download, name=name))
    replace(ExportIndex, "get_template_name", lambda _: "llm_bots/ExportIndex.html")
