"""Creates a session: checks it before taking the lock, then stores all of it or nothing."""

import asyncio
import html
import json
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from decimal import Decimal
from functools import partial
from typing import Any, Protocol

import otree.session
import otree.views.rest
from otree.channels.consumers import BaseCreateSession, WSCreateSession
from otree.database import db
from otree.models import Participant
from otree.room import ROOM_DICT
from otree.session import (
    NON_EDITABLE_FIELDS,
    SESSION_CONFIGS_DICT,
    CreateSessionInvalidArgs,
    SessionConfig,
)
from starlette.responses import PlainTextResponse

from llm_bots import checks
from llm_bots.checks import Config
from llm_bots.errors import SettingError, allowed
from llm_bots.otree_internals import database, watchdog
from llm_bots.otree_internals.hooks import schedules
from llm_bots.otree_internals.patching import Hook, Repair, around, label, replace
from llm_bots.otree_internals.scopes import holding
from llm_bots.settings.games import in_session

MAX_PARTICIPANTS = 100_000


class CheckedPlan(Protocol):
    """The plan for a session that has passed its checks."""

    @property
    def config(self) -> Config: ...

    @property
    def num_seats(self) -> int: ...

    def carry_out(self, create: Callable[[], Any]) -> Any:
        """Call `create` for the session, and add to it."""

    def open(self, session: Any) -> None:
        """Let its seats play. This is in the transaction that completes it."""


Planner = Callable[[Config, int], CheckedPlan]

# A plan made ahead of the lock, for the creation that follows in the same request.
_made_ahead: ContextVar[CheckedPlan | None] = ContextVar("made_ahead", default=None)
_on_created: list[Callable[[str, float], None]] = []


def session_configs() -> dict[str, Config]:
    return dict(SESSION_CONFIGS_DICT)


def config_named(name: str) -> Config:
    if name not in SESSION_CONFIGS_DICT:
        problem = f"No such config in settings.py. {allowed(SESSION_CONFIGS_DICT, name)}"
        raise SettingError.about("session config", name, problem)
    return dict(SESSION_CONFIGS_DICT[name])


def amend_configs(amend: Callable[[Config], None]) -> None:
    label(otree.session, "SESSION_CONFIGS_DICT", Hook("Adds our settings to each config."))
    for config in SESSION_CONFIGS_DICT.values():
        amend(config)


def usual_size(config: Config) -> int:
    """Return `num_demo_participants`, or without it the least size that fits, from 2."""
    return int(config.get("num_demo_participants") or max(SessionConfig(config).get_lcm(), 2))


def group_multiple(config: Config) -> int:
    """Return the number of which the apps' groups require the session's size to be a multiple."""
    return int(SessionConfig(config).get_lcm())


def editable_keys(config: Config) -> list[str]:
    return list(SessionConfig(config).editable_fields())


def cast(config: Config, key: str, text: str) -> object:
    """Convert a setting that is given as text to the type of the value that it replaces."""
    given = {key: text}
    if isinstance(config[key], bool):
        return checks.flag(given, key)
    if isinstance(config[key], int):
        return checks.whole_number(given, key, -(10**18), 10**18)
    if isinstance(config[key], float | Decimal):
        return checks.number(given, key, -1e18, 1e18)
    return text


def on_created(*callbacks: Callable[[str, float], None]) -> None:
    """Call `callback(session_code, begun_at)` last in the transaction that stores a session."""
    _on_created.extend(callbacks)


def create(plan: CheckedPlan) -> Any:
    name = plan.config["name"]
    try:
        with holding(_made_ahead, plan):
            return otree.session.create_session(name, num_participants=plan.num_seats)
    except CreateSessionInvalidArgs as error:
        raise SettingError(str(error)) from None


def _plan(
    planner: Planner,
    session_config_name: str,
    num_participants: int | None = None,
    modified_session_config_fields: Config | None = None,
    **_: object,
) -> CheckedPlan:
    config = config_named(session_config_name)
    changes = modified_session_config_fields or {}
    for key in changes.keys() & NON_EDITABLE_FIELDS:
        raise SettingError.about(key, changes[key], "It can be changed in settings.py only.")
    if num_participants is None:
        num_participants = max(SESSION_CONFIGS_DICT[session_config_name].get_lcm(), 2)
    if type(num_participants) is not int or not 1 <= num_participants <= MAX_PARTICIPANTS:
        problem = f"Allowed: a whole number, 1 to {MAX_PARTICIPANTS}."
        raise SettingError.about("num_participants", num_participants, problem)
    return planner(config | changes, num_participants)


def plan_every_session(planner: Planner) -> None:
    """Put `planner` before every way of making a session: admin, REST and the commands."""

    @around(otree.session, "create_session", Hook("Checks settings and seats machines."))
    def create_session(original: Callable[..., Any], session_config_name: str, **rest: Any) -> Any:
        plan = _made_ahead.get() or _plan(planner, session_config_name, **rest)
        rest["num_participants"] = plan.num_seats
        rest["modified_session_config_fields"] = {
            key: value for key, value in plan.config.items() if key not in NON_EDITABLE_FIELDS
        }
        room_name = rest.pop("room_name", None)
        begun_at = time.time()
        watchdog.explain("a session is being created")
        try:
            with in_session(plan.config):
                room = None if room_name is None else ROOM_DICT[room_name]
                session = plan.carry_out(lambda: original(session_config_name, **rest))
            plan.open(session)
            if room:
                room.set_session(session)
            Participant.objects_filter(session=session).update(
                {"_max_page_index": len(schedules.pages_of(plan.config))}, synchronize_session=False
            )
            for callback in _on_created:
                callback(session.code, begun_at)
            db.commit()
        except BaseException:
            db.rollback()
            raise
        return session

    def create_for_rest(*args: Any, **kwargs: Any) -> Any:
        try:
            return otree.session.create_session(*args, **kwargs)
        except SettingError as error:
            raise CreateSessionInvalidArgs(str(error)) from None

    replace(
        otree.views.rest, "create_session", create_for_rest, Hook("REST reports a bad setting.")
    )


def create_in_the_admin(
    planner: Planner, for_a_stranger: Planner, changes: Callable[[str, str], Config]
) -> None:
    """Make the admin create its sessions under the lock, from a checked plan.

    oTree creates them without the lock, on the connection that players are using.
    At `OTREE_AUTH_LEVEL=DEMO`, a stranger can ask for a demo. `changes(config_name, json_text)`
    reads the form's field `llm_settings`, which is ours alone.
    """

    @around(WSCreateSession, "post_receive_json", Hook("Keeps what our form has sent."))
    def receive(original: Callable[[Any, Any], Any], socket: Any, form: dict[str, Any]) -> Any:
        socket.our_settings = form.get("llm_settings")
        return original(socket, form)

    @around(
        otree.session,
        "create_session_traceback_wrapper",
        Hook("Hands the checked plan to its thread."),
    )
    def in_worker_thread(original: Callable[..., Any], plan: CheckedPlan, **kw: Any) -> Any:
        with holding(_made_ahead, plan):
            return original(**kw)

    @around(
        BaseCreateSession,
        "create_session_then_send_start_link",
        Repair("The admin creates sessions without the lock."),
    )
    async def create_in_admin(
        original: Callable[..., Awaitable[None]], socket: Any, **kwargs: Any
    ) -> None:
        send = type(socket).send_response_to_browser

        async def send_safely(event: dict[str, str]) -> None:
            if "SettingError" in event.get("traceback", ""):
                event["traceback"] = " "  # the page shows an error only beside a traceback
            elif "traceback" in event and isinstance(socket, WSCreateSession):
                event["traceback"] = html.escape(event["traceback"])
            await send(socket, event)

        socket.send_response_to_browser = send_safely
        try:
            # oTree's own reading of the form cannot empty a setting.
            if (ours := getattr(socket, "our_settings", None)) is not None:
                name = kwargs["session_config_name"]
                changed = kwargs["modified_session_config_fields"] = changes(name, ours)
                kwargs["use_browser_bots"] = (config_named(name) | changed).get("use_browser_bots")
            # Checking a key waits on the network, so nobody else must wait for it.
            theirs = planner if socket.scope["is_admin"] else for_a_stranger
            plan = await asyncio.to_thread(_plan, theirs, **kwargs)
        except SettingError as error:
            await send(socket, {"error": f"Failed to create session: {error}", "traceback": " "})
            return
        async with database.locked():
            await original(socket, plan=plan, **kwargs)
            db.commit()


async def plan_rest_session(
    planner: Planner, app: Any, scope: Any, receive: Any, send: Any
) -> None:
    """Check a REST request for a session first, as it then holds the lock throughout.

    This is a layer of the server.
    """
    if (scope.get("method"), scope.get("path")) != ("POST", "/api/sessions"):
        await app(scope, receive, send)
        return
    try:
        plan = await asyncio.to_thread(_plan, planner, **json.loads(scope["body"]))
    except (SettingError, ValueError, TypeError, AttributeError) as error:
        await PlainTextResponse(str(error), status_code=400)(scope, receive, send)
        return
    with holding(_made_ahead, plan):
        await app(scope, receive, send)


def create_for_rest_in_a_thread() -> None:
    @around(otree.views.rest.RESTSessions, "inner_dispatch", Repair("It blocks the server's loop."))
    def dispatch(original: Callable[[Any, Any], Any], view: Any, request: Any) -> Any:
        async def respond(*connection: Any) -> None:
            response = await database.to_thread_whole(partial(original, view, request))
            await response(*connection)

        return respond
