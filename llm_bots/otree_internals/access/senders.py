"""Tells who sent a request, as far as its headers and its address show that.

A seat's holder is whoever has its participant code, as in oTree.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import otree.api
from itsdangerous import BadData
from otree import settings
from otree.channels.consumers import parse_querystring
from otree.common import _SECRET, AUTH_COOKIE_NAME, AUTH_COOKIE_VALUE, signer_unsign
from otree.models import Participant
from otree.views.admin import Login
from starlette.datastructures import Headers
from starlette.middleware.sessions import SessionMiddleware

from llm_bots.otree_internals.patching import Hook, Repair, around

_OF_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_LOGIN_ORIGIN = "llm_origin"


def has_password() -> bool:
    """Say whether the admin needs a password.

    Without `OTREE_AUTH_LEVEL`, oTree asks for none, even if one is set.
    """
    return bool(settings.AUTH_LEVEL and settings.ADMIN_PASSWORD)


def is_from_this_computer(scope: Any) -> bool:
    """Say whether a request comes from this computer, and asks for it by a local name.

    The name counts because a site can point its own name here.
    """
    headers, own = Headers(scope=scope), scope["server"][0]
    if any(name in headers for name in _OF_A_PROXY):
        return False
    try:
        host = urlsplit(f"//{headers.get('host', '')}").hostname or ""
        addresses = [scope["client"][0], *([] if host == "localhost" else [host])]
        return all(each in (own, "0.0.0.0") or ip_address(each).is_loopback for each in addresses)
    except ValueError:
        return False


def is_otrees_reloader(scope: Any) -> bool:
    """Say whether it may be `otree devserver`, which has the database saved with no login."""
    return "devserver_inner" in sys.argv and is_from_this_computer(scope)


def is_from_another_site(scope: Any, cookie: dict[str, Any]) -> bool:
    """Say whether a page that this server did not send has posted, or opened this socket."""
    headers = Headers(scope=scope)
    if "origin" not in headers or headers.get("sec-fetch-site") == "same-origin":
        return False
    origin = headers["origin"]
    if origin.partition("://")[2] == headers.get("host"):
        return False
    if is_led_by_another_site(scope):
        return True
    # Behind a proxy that changes the host's name, only the login has shown the lab's address.
    return not has_password() or cookie.get(_LOGIN_ORIGIN, origin) != origin


def is_led_by_another_site(scope: Any) -> bool:
    """Say whether another site's link, frame or image has made the browser ask."""
    return Headers(scope=scope).get("sec-fetch-site") in ("cross-site", "same-site")


def note_origins_at_login() -> None:
    @around(Login, "form_valid", Hook("Notes the address under which the admin has logged in."))
    def log_in(original: Callable[[Any, Any], Any], view: Any, form: Any) -> Any:
        if (origin := view.request.headers.get("origin", "null")) != "null":
            view.request.session[_LOGIN_ORIGIN] = origin
        return original(view, form)


async def read_cookie(scope: Any) -> dict[str, Any]:
    """Return what oTree keeps in the browser. A cookie that it would fail on is taken out."""

    async def unused(*_: object) -> Any:
        pass

    with suppress(BadData):
        await SessionMiddleware(unused, _SECRET)(copy := dict(scope), unused, unused)
        return dict(copy["session"])
    scope["headers"] = [header for header in scope["headers"] if header[0] != b"cookie"]
    return {}


def is_admin(cookie: dict[str, Any]) -> bool:
    return not settings.AUTH_LEVEL or cookie.get(AUTH_COOKIE_NAME) == AUTH_COOKIE_VALUE


def put_codes_in_wait_pages() -> None:
    @around(
        otree.api.WaitPage,
        "socket_url",
        Repair("Anyone can open a wait page's socket, and mark its person as gone."),
    )
    def socket_url(original: Callable[[Any], str], page: Any) -> str:
        return f"{original(page)}&participant_code={page.participant.code}"


def is_held(scope: Any, was_held: Callable[[str], bool]) -> bool:
    """Say whether the request has the code of the seat that it is about. It needs the lock.

    `was_held(code)` is true of a code that a seat had before it went to someone else.
    """
    try:
        given = parse_querystring(scope["query_string"]) if scope["type"] == "websocket" else {}
        given |= scope["path_params"]
        code, number = given.get("participant_code") or given["code"], given.get("participant_id")
        if scope["path"] == "/chat":
            _, number = map(signer_unsign, (given["channel"], given["participant_id"]))
    except (KeyError, ValueError, BadData):
        return False
    participant: Any = Participant.objects_first(code=code)
    if participant is None:
        return scope["endpoint"].__module__.startswith("llm_bots") and was_held(code)
    return number in (None, str(participant.id))
