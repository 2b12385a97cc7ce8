"""Receives what a person's page sends: its form, and its scripts' requests to the lab."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import otree.api
from starlette.responses import Response
from starlette.routing import Route

from llm_bots.errors import LabError
from llm_bots.otree_internals.hooks import timeouts
from llm_bots.otree_internals.hooks.drawing import Requested
from llm_bots.otree_internals.patching import Hook, around
from llm_bots.otree_internals.startup import add_route


@dataclass(frozen=True)
class Posted:
    """A form from a browser, before oTree has taken it."""

    page: Requested
    data: Mapping[str, str]
    #: Whether the page has fields. Any page with `get_form_fields` is taken to have some.
    has_fields: bool


def around_forms(
    intercept: Callable[[Posted], Any], watch: Callable[[Any], AbstractContextManager[None]]
) -> None:
    """Let `intercept(form)` answer a person's form, or return `None` to let oTree take it.

    oTree takes any form, a browser's or not, inside `watch(participant)`.
    """

    @around(otree.api.Page, "post", Hook("Can show a form again, and notes what it has changed."))
    def post(original: Callable[[Any], Any], page: Any) -> Any:
        is_a_persons = page.receive is not None and not page.participant.is_browser_bot
        has_fields = bool(page.form_fields) or hasattr(page, "get_form_fields")
        response = is_a_persons and intercept(Posted(Requested(page), page._form_data, has_fields))
        if not response:
            with watch(page.participant):
                response = original(page)
        if is_a_persons and response.status_code != 200:
            timeouts.open_page_later(page.participant)
        return response


def add_page_route(
    path: str, name: str, respond: Callable[[str, int, str | None], dict[str, Any]]
) -> None:
    """Serve JSON to a page's script at `path/CODE/INDEX`. `respond` also gets any posted text."""

    def serve(request: Any) -> Any:
        code, index = request.path_params["code"], request.path_params["index"]
        text = request.scope["body"].decode(errors="replace") if request.method == "POST" else None
        try:
            state = respond(code, index, text) if code.isalnum() else {}
        except LabError as error:
            state = {"error": str(error)}
        return Response(json.dumps(state), 200, {"Cache-Control": "no-store"}, "application/json")

    add_route(Route(path + "/{code}/{index:int}", serve, methods=["GET", "POST"], name=name))
