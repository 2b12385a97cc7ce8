"""Lets a seat use oTree's chat and live pages, and reports the messages that pass there."""

import asyncio
import json
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import otree.live
import otree.templating.nodes
from otree.channels import utils as channels
from otree.common2 import json_dumps
from otree.database import db, session_scope
from otree.lookup import get_page_lookup
from otree.models import Participant
from otree.models_concrete import ChatMessage
from sqlalchemy import and_, bindparam, select

from llm_bots.otree_internals.database import execute, locked, until_stored
from llm_bots.otree_internals.patching import Hook, Repair, around, replace
from llm_bots.otree_internals.repairs import releases
from llm_bots.otree_internals.repairs.transactions import OUTLASTS_REQUESTS
from llm_bots.otree_internals.scopes import holding

# Set while a seat runs a live method under the lock, where nothing can be awaited.
_sockets_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("sockets", default=None)
_chat, _participant = ChatMessage.__table__.c, Participant.__table__.c
_SAID = (
    select([_chat.id, _chat.channel, _participant.code, _chat.nickname, _chat.body])
    .where(and_(_participant.id == _chat.participant_id, _chat.id > bindparam("after")))
    .where(_chat.channel.in_(bindparam("channels", expanding=True)))
    .order_by(_chat.id)
)


@dataclass(frozen=True)
class Whereabouts:
    """The page, round and group that a participant is in."""

    participant_code: str
    session_code: str
    page_index: int
    app: str
    round_number: int
    page: str
    #: The group's number in its round.
    group: int


@dataclass(frozen=True)
class Said:
    """One line of a chat."""

    id: int
    channel: str
    participant_code: str
    nickname: str
    body: str


def whereabouts(**key: object) -> Whereabouts | None:
    """Return where the participant with this `code` or `id` is, or `None` if on no page."""
    participant: Any = Participant.objects_first(**key)
    if not participant or not 0 < participant._index_in_pages <= participant._max_page_index:
        return None
    index = participant._index_in_pages
    lookup = get_page_lookup(participant._session_code, index)
    group = participant.get_player(lookup.app_name, lookup.round_number).group
    page = (lookup.app_name, lookup.round_number, lookup.page_class.__name__)
    return Whereabouts(
        participant.code, participant._session_code, index, *page, group.id_in_subsession
    )


def channel_name(channel: str) -> str:
    """Return a chat channel's name, without the session and app that oTree puts in front."""
    return channel.split("-", 2)[-1]


def mark_group_chats() -> None:
    """Mark a group's own chat in the page, as a channel that a page names can look like it."""

    @around(
        otree.templating.nodes,
        "chat_template_tag",
        Hook("Marks a group's own chat, and gives its socket the seat's code."),
    )
    def tag(original: Callable[..., Any], context: Any, **given: Any) -> Any:
        made = original(context, **given)
        for_the_script = made["chat_vars_for_js"]
        for_the_script["is_for_group"] = "channel" not in given
        for_the_script["socket_path"] += f"&participant_code={context['participant'].code}"
        return made


def said_since(chat_channels: Sequence[str], after: int) -> list[Said]:
    rows = execute(_SAID, channels=list(chat_channels), after=after) if chat_channels else ()
    return [Said(*row) for row in rows]


def alarm_channels(where: Whereabouts, chat_channels: Sequence[str]) -> list[str]:
    """Return the channels on which a browser on this page would hear anything."""
    return [
        channels.live_group(where.session_code, where.page_index, where.participant_code),
        channels.auto_advance_group(where.participant_code),
        *map(channels.get_chat_group, chat_channels),
    ]


def say(code: str, channel: str, nickname: str, body: str, loop: asyncio.AbstractEventLoop) -> None:
    """Post to a chat, under the lock. `loop` is the one that serves the browsers."""
    sender: Any = Participant.objects_get(code=code)
    message = {"nickname": nickname, "body": body, "participant_id": sender.id}
    ChatMessage.objects_create(channel=channel, **message)
    group = channels.get_chat_group(channel)
    releases.ring(group)
    if _has_sockets(group):
        asyncio.run_coroutine_threadsafe(channels.channel_layer.send(group, [message]), loop)


def is_async(code: str) -> bool:
    return bool(otree.live.live_method_is_async(code))


def call_live_method(where: Whereabouts, data: Any, loop: asyncio.AbstractEventLoop) -> None:
    """Run an ordinary `live_method` under the lock, as `liveSend(data)` would."""
    try:
        with holding(_sockets_loop, loop):
            _live_call(where, data).send(None)
    except StopIteration:
        return
    raise AssertionError("oTree has come to await something in an ordinary live method")


async def call_async_live_method(where: Whereabouts, data: Any) -> None:
    await _in_steps(_live_call(where, data))


def _live_call(where: Whereabouts, data: Any) -> Any:
    code = where.participant_code
    return otree.live.live_payload_function(code, where.page, as_a_browser_has_it(data))


def on_live_delivery(deliver: Callable[[str, int, str, str, Callable[[], Any]], None]) -> None:
    """Call `deliver(code, page_index, app, page, get_data)` for what a live method returns."""

    @around(otree.live, "_live_send_back", Hook("Delivers live messages to seats."))
    async def send_back(
        original: Callable[..., Coroutine[Any, Any, None]],
        session_code: str,
        page_index: int,
        by_code: dict[str, Any],
    ) -> None:
        lookup = get_page_lookup(session_code, page_index)
        connected = {}
        for code, sent in by_code.items():
            get_data = partial(as_a_browser_has_it, sent["live_method_payload"])
            deliver(code, page_index, lookup.app_name, lookup.page_class.__name__, get_data)
            group = channels.live_group(session_code, page_index, code)
            releases.ring(group)
            if _has_sockets(group):
                connected[code] = sent
        if connected and (loop := _sockets_loop.get()):
            asyncio.run_coroutine_threadsafe(original(session_code, page_index, connected), loop)
        elif connected:
            await original(session_code, page_index, connected)


def on_browser_message(admit: Callable[[Whereabouts, str, str, Any], bool]) -> None:
    """Take a browser's message only if `admit(where, "chat" or "live", channel, content)`."""
    consumers = import_module("otree.channels.consumers")

    @around(consumers.WSChat, "post_receive_json", Hook("Records chat messages."))
    async def chat(
        original: Callable[..., Awaitable[None]], socket: Any, content: Any, **route: Any
    ) -> None:
        where = whereabouts(id=route["participant_id"])
        if not where or admit(where, "chat", route["channel"], content["body"]):
            await original(socket, content, **route)
            releases.ring(channels.get_chat_group(route["channel"]))

    async def take(socket: Any, data: Any) -> bool:
        """Handle a live message, or return true if an asynchronous method is still to get it."""
        # oTree reads the database without its lock, here and throughout an asynchronous method.
        # That can roll back whoever holds the lock, as all share one connection.
        route = socket.clean_kwargs()
        async with locked():
            with session_scope():
                where = whereabouts(code=route["participant_code"])
                if not (
                    where and where.page == route["page_name"] and admit(where, "live", "", data)
                ):
                    return False
                if is_async(where.participant_code):
                    return True
                await socket.post_receive_json(data, **route)
                return False

    async def live(socket: Any, _websocket: Any, data: Any) -> None:
        if await until_stored(partial(take, socket, data)):
            route = socket.clean_kwargs()
            async with otree.live.get_participant_scoped_lock(route["participant_code"]):
                await _in_steps(socket.post_receive_json(data, **route))

    replace(
        consumers.LiveConsumer,
        "on_receive",
        live,
        Repair("Live pages use the database without the lock."),
    )


async def _in_steps(coroutine: Coroutine[Any, Any, None]) -> None:
    """Hold the lock while the coroutine runs, and commit and let go whenever it waits."""
    db.new_session()
    # In oTree the method has one transaction, so its objects keep their values while it waits.
    db._db.expire_on_commit, db._db.info[OUTLASTS_REQUESTS] = False, True
    resume: Callable[[], Any] = partial(coroutine.send, None)
    while True:
        async with locked():
            try:
                awaited = resume()
            except StopIteration:
                return
            finally:
                db.commit()
        try:
            await _pass_on(awaited)
            resume = partial(coroutine.send, None)
        except BaseException as error:
            resume = partial(coroutine.throw, error)


@types.coroutine
def _pass_on(awaited: Any) -> Generator[Any, None, None]:
    yield awaited


def _has_sockets(group: str) -> bool:
    return bool(channels.channel_layer._subs.get(group))


def as_a_browser_has_it(data: Any) -> Any:
    return json.loads(json_dumps(data))


def rename_lines(nicknames: Callable[[str, Sequence[Said]], dict[int, str]]) -> None:
    """Show earlier lines under the names that `nicknames(reader's code, lines)` gives by id."""
    chat = import_module("otree.channels.consumers").WSChat

    @around(chat, "_get_history", Hook("Marks the chat lines of a seat's earlier holder."))
    def history(original: Callable[..., Any], socket: Any, channel: str) -> Any:
        reader: Any = Participant.objects_first(id=socket.cleaned_kwargs["participant_id"])
        said = said_since([channel], 0)
        names = nicknames(reader.code, said) if reader else {}
        if not names:
            return original(socket, channel)
        # Without an id, oTree's script does not call a line the reader's own.
        own = {
            s.id: reader.id for s in said if s.participant_code == reader.code and s.id not in names
        }
        return [
            {
                "nickname": names.get(s.id, s.nickname),
                "body": s.body,
                "participant_id": own.get(s.id),
            }
            for s in said
        ]
