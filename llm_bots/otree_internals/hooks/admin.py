"""Adds pages, actions and downloads to oTree's admin."""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from otree.views.admin import SessionPayments, SessionStartLinks
from otree.views.cbv import AdminSessionPage, AdminView
from otree.views.export import ExportIndex
from starlette import responses
from starlette.responses import FileResponse, HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from llm_bots.errors import LabError
from llm_bots.otree_internals.access.requests import HEALTH_PATH, UNLOCKED_PATH
from llm_bots.otree_internals.patching import Hook, around, replace
from llm_bots.otree_internals.startup import add_route

Context = dict[str, Any]
Answer = Context | AsyncIterator[str] | None
_STOCK_PAGES = {"links": SessionStartLinks, "payments": SessionPayments}


def extend_page(name: str, template: str, context: Callable[[Any], Context]) -> None:
    """Give one of a session's stock pages our template, and `context(session)` too."""
    view = _STOCK_PAGES[name]
    replace(view, "get_template_name", _named(template), Hook("Our Links and Payments tabs."))

    @around(view, "vars_for_template", Hook("What those tabs show."))
    def variables(original: Callable[[Any], Context], page: Any) -> Context:
        return original(page) | context(page.session)


@dataclass(frozen=True)
class AdminPage:
    """A page of the admin that is about to be sent."""

    #: The name of its view, such as `SessionMonitor`.
    name: str
    html: str
    #: The session that it is about, or that is in its room.
    session: Any


def amend_pages(amend: Callable[[AdminPage], str]) -> None:
    """Pass each admin page through `amend`, as its template has no blocks for additions."""

    @around(AdminView, "render_to_response", Hook("Adds our tabs, and marks machines."))
    def amended(original: Callable[[Any, Any], Any], view: Any, context: Any) -> Any:
        room = getattr(view, "room", None)
        session = room.get_session() if room else getattr(view, "session", None)
        page = original(view, context).body.decode()
        return HTMLResponse(amend(AdminPage(type(view).__name__, page, session)))


def _named(template: str) -> Callable[[Any], str]:
    return lambda _view: f"llm_bots/{template}.html"


def _route(path: str, name: str, base: type, **members: Any) -> None:
    members["__module__"] = __name__
    add_route(Route(path, type(name, (base,), members), name=name))


def add_session_page(path: str, name: str, context: Callable[..., Context]) -> None:
    """Serve the template `name`, filled by `context(session, **other_path_parameters)`."""

    def variables(view: Any) -> Context:
        others = {key: value for key, value in view.request.path_params.items() if key != "code"}
        return context(view.session, **others)

    members = {"vars_for_template": variables, "get_template_name": _named(name)}
    _route(path, name, AdminSessionPage, **members)


def add_session_json(path: str, name: str, data: Callable[..., Context]) -> None:
    """Serve as JSON what `data(session, **other_path_parameters)` returns under the lock."""

    def get(view: Any, _request: Any, code: str, **others: Any) -> Any:
        return _json(data(view.session, **others))

    _route(path, name, AdminSessionPage, get=get)


def add_json(path: str, name: str, data: Callable[[Mapping[str, str]], Context]) -> None:
    """Serve as JSON what `data(query)` returns under the lock."""
    _route(path, name, AdminView, get=lambda _view, request: _json(data(request.query_params)))


def add_action(path: str, name: str, action: Callable[..., Awaitable[Answer]]) -> None:
    """Run `action(form, **path_parameters)` on a POST, after the login and CSRF checks.

    It runs without the lock, and returns a dict to send, or lines of JSON to send as they come.
    """

    async def post(view: Any, _request: Any, **parameters: str) -> Any:
        try:
            answer = await action(view.get_post_data(), **parameters)
        except LabError as error:
            return _json({"error": str(error)}, 400)
        if isinstance(answer, AsyncIterator):
            return StreamingResponse(answer, media_type="application/jsonl")
        return _json(answer or {})

    _route(
        UNLOCKED_PATH + path, name, AdminView, post=post, get=lambda *_, **__: Response(None, 405)
    )


def _json(data: Context, status: int = 200) -> Any:
    # Escaped to ASCII, as an error's text may hold what UTF-8 cannot.
    return Response(json.dumps(data), status, media_type="application/json")


def add_file(path: str, name: str, find: Callable[..., Path | None]) -> None:
    """Serve the file that `find(**path_parameters)` gives."""

    def get(_view: Any, _request: Any, **parameters: str) -> Any:
        file = find(**parameters)
        return FileResponse(str(file)) if file else Response("No such file.", 404)

    _route(path, name, AdminView, get=get)


def add_csv(path: str, name: str, make: Callable[[Mapping[str, str]], tuple[str, str]]) -> None:
    """Serve a small CSV file, whose name and text `make(query)` returns under the lock."""

    def get(_view: Any, request: Any) -> Any:
        try:
            file_name, text = make(request.query_params)
        except LabError as error:
            return Response(str(error), 400, media_type="text/plain")
        headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
        return Response(text, headers=headers, media_type="text/csv")

    _route(path, name, AdminView, get=get)


def add_session_zip(path: str, name: str, chunks: Callable[[str], AsyncIterator[bytes]]) -> None:
    """Serve a zip file from `chunks(session_code)`, which is read without the lock."""

    def get(view: Any, *_: Any, **__: Any) -> Any:
        code = view.session.code
        headers = {"Content-Disposition": f'attachment; filename="session_{code}.zip"'}
        return StreamingResponse(chunks(code), media_type="application/zip", headers=headers)

    _route(path, name, AdminSessionPage, get=get)


def add_health_route(problems: Callable[[], list[str]]) -> None:
    """Serve the health check, which is open to anyone and needs neither lock nor database."""

    async def get(_: Any) -> Any:
        found = problems()
        headers = {"Cache-Control": "no-store"}
        return responses.JSONResponse(
            {"ok": not found, "problems": found}, 503 if found else 200, headers
        )

    add_route(Route(HEALTH_PATH, get, name="Health"))


async def _after_a_byte_order_mark(chunks: AsyncIterator[str]) -> AsyncIterator[str]:
    """Put a byte order mark first, without which Excel does not read a file as UTF-8."""
    mark = "\ufeff"
    async for chunk in chunks:
        yield mark + chunk.removeprefix(mark)
        mark = ""


def add_downloads(
    downloads: Mapping[str, Callable[[str | None], AsyncIterator[str]]],
    named_by_session: Collection[str],
) -> None:
    """Serve each file at `/llm_bots/<name>`. Some are saved with the session's code in the name."""

    def get(_view: Any, request: Any) -> Any:
        name = request.url.path.rsplit("/", 1)[1]
        session_code = request.query_params.get("session_code")
        chunks = downloads[name](session_code)
        if name in named_by_session and re.fullmatch(r"\w{1,16}", session_code or "", re.ASCII):
            name = name.replace(".", f"_{session_code}.")
        if name.endswith(".csv") and request.query_params.get("format") == "csv_bom":
            chunks = _after_a_byte_order_mark(chunks)
        kind = "text/csv" if name.endswith(".csv") else "application/jsonl"
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return StreamingResponse(chunks, media_type=kind, headers=headers)

    for name in downloads:
        _route(f"/llm_bots/{name}", "Download", AdminView, get=get)
    replace(ExportIndex, "get_template_name", _named("ExportIndex"), Hook("Lists our downloads."))
