"""Admits or refuses each request first, so a refused one reaches neither oTree nor its lock."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from otree.channels.consumers import parse_querystring
from otree.room import ROOM_DICT
from otree.views.cbv import validate_rest_key
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Match

from llm_bots.otree_internals.access import audiences, bodies, senders
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.jobs import URGENT
from llm_bots.otree_internals.startup import server_app

logger = logging.getLogger("llm_bots")

_LONGEST_PATH = 1000
# The largest that Postgres takes as a whole number.
_LARGEST_NUMBER = 2**31 - 1
_ONLY_THIS_COMPUTER = (
    "This lab has no password, so it answers only the computer that it runs on, at "
    "http://localhost. To let others in, start it with `llm-lab serve --network`, or set "
    "OTREE_AUTH_LEVEL=STUDY and OTREE_ADMIN_PASSWORD."
)
_ANOTHER_SITE = "This request came from another site's page. Open the lab itself, and try again."


class _Refused(Exception):
    def __init__(self, response: Response, *, is_for_want_of_a_login: bool = False) -> None:
        self.response = response
        self.is_for_want_of_a_login = is_for_want_of_a_login


def _refused(status: int, problem: str) -> _Refused:
    return _Refused(PlainTextResponse(problem, status))


async def admit(
    was_held: Callable[[str], bool], app: Any, scope: Any, receive: Any, send: Any
) -> None:
    """Pass a request on with `is_admin` and its `body` in the scope, or refuse it."""
    if scope["type"] == "lifespan":
        await app(scope, receive, send)
        return
    try:
        admitted = await _admitted(was_held, scope, receive)
    except _Refused as refused:
        refuse = _refuse_request if scope["type"] == "http" else _refuse_socket
        await refuse(refused, receive, send)
        return
    if admitted:
        is_open = admitted.get("is_open_to_anyone")
        await app(admitted, bodies.with_short_messages(receive) if is_open else receive, send)


async def _admitted(was_held: Callable[[str], bool], scope: Any, receive: Any) -> Any:
    if not scope["client"]:  # it has hung up already
        raise _refused(400, "")
    if not (senders.has_password() or senders.is_from_this_computer(scope)):
        _warn_of_others()
        raise _refused(403, _ONLY_THIS_COMPUTER)
    route, matched = _route_of(scope)
    audience = audiences.in_force(route) if route else "anyone"
    cookie = await senders.read_cookie(scope)
    is_admin, name = senders.is_admin(cookie), route and route.name
    needs_own_site = audience == "admin" or not (senders.has_password() or name == "static")
    if senders.is_from_another_site(scope, cookie):
        if needs_own_site:
            raise _refused(403, _ANOTHER_SITE)
        is_admin = False
    if audience == "admin_by_key" and (wrong := validate_rest_key(HTTPConnection(scope))):
        raise _Refused(wrong)
    if audience == "admin" and not (
        is_admin or (name == "SaveDB" and senders.is_otrees_reloader(scope))
    ):
        raise _Refused(RedirectResponse("/login", 302), is_for_want_of_a_login=True)
    if is_admin and senders.is_led_by_another_site(scope):
        _require_a_plain_link(scope, name, audience)
    is_held = partial(under_lock, partial(senders.is_held, scope | matched, was_held), URGENT)
    if scope["type"] == "websocket":
        if (audience == "seat" and not await is_held()) or _is_unknown_in_room(scope, name):
            raise _Refused(Response(status_code=403), is_for_want_of_a_login=True)
        return scope | {"is_admin": is_admin, "is_open_to_anyone": audience == "anyone"}

    async def is_known() -> bool:
        return await is_held() if audience == "seat" else audience != "anyone"

    try:
        body = await bodies.read(scope, receive, is_known)
    except HTTPException as error:
        raise _refused(error.status_code, error.detail) from None
    return None if body is None else scope | {"is_admin": is_admin, "body": body}


def _route_of(scope: Any) -> tuple[Any, dict[str, Any]]:
    """Return the route that the router will choose, if any, and what it reads in the address."""
    if len(scope["path"]) > _LONGEST_PATH:
        raise _refused(414, f"This address is too long. Allowed: {_LONGEST_PATH:,} characters.")
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        raise _refused(400, "This address holds a character that none can. Check your link.")
    found: tuple[Any, dict[str, Any]] = None, {}
    for route in server_app().router.routes:
        match, matched = route.matches(scope)
        if match is Match.FULL or (match is Match.PARTIAL and not found[0]):
            found = route, matched
        if match is Match.FULL:
            break
    for number in found[1].get("path_params", {}).values():
        if isinstance(number, int) and number > _LARGEST_NUMBER:
            raise _refused(404, f"There is no such page: {number} is too large. Check your link.")
    return found


def _require_a_plain_link(scope: Any, name: str, audience: str | None) -> None:
    """Let another site link to the admin's pages, but not frame one, nor start a session."""
    if name == "CreateDemoSession":
        raise _Refused(RedirectResponse("/demo", 302))
    is_a_link = Headers(scope=scope).get("sec-fetch-dest") == "document"
    if audience in ("admin", "admin_by_key") and not is_a_link:
        raise _refused(403, _ANOTHER_SITE)


def _is_unknown_in_room(scope: Any, name: str) -> bool:
    """Say whether a room's socket names no room, no tab, or a label that the room lacks.

    The admin's page of a room would take a stranger's label for a selector.
    """
    if name != "WSRoomParticipant":
        return False
    query = parse_querystring(scope["query_string"])
    room: Any = ROOM_DICT.get(query.get("room_name", ""))
    if room is None or "tab_unique_id" not in query:
        return True
    label = query.get("participant_label")
    return bool(room.has_participant_labels and label not in room.get_participant_labels())


@cache
def _warn_of_others() -> None:
    logger.warning("A request from elsewhere was refused. %s", _ONLY_THIS_COMPUTER)


async def _refuse_request(refused: _Refused, receive: Any, send: Any) -> None:
    response = refused.response
    headers = [*response.raw_headers, (b"connection", b"close")]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    await bodies.discard(receive)
    await send({"type": "http.response.body"})


async def _refuse_socket(refused: _Refused, _receive: Any, send: Any) -> None:
    """Close a socket unread. As in oTree, one that lacks its login is opened first."""
    if refused.is_for_want_of_a_login:
        await send({"type": "websocket.accept"})
    await send({"type": "websocket.close", "code": 1008})
