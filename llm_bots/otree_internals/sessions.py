"""Finds, changes and deletes oTree's stored sessions."""

from typing import Any

from otree.models import Session
from otree.models_concrete import RoomToSession

from llm_bots.checks import Config


def config_of(session_code: str) -> Config:
    return dict(Session.objects_get(code=session_code).config)


def session_codes() -> list[str]:
    return [code for (code,) in Session.objects_filter().order_by("id").with_entities(Session.code)]


def configs() -> list[Config]:
    return [config for (config,) in Session.objects_filter().with_entities(Session.config)]


def find(session_code: str) -> Any:
    return Session.objects_first(code=session_code)


def latest(count: int) -> list[Any]:
    """Return the latest sessions that are not demos, the newest first."""
    return list(Session.objects_filter(is_demo=False).order_by(Session.id.desc()).limit(count))


def created_at(session: Any) -> int:
    return int(session._created)


def change_config(session_code: str, changes: Config) -> None:
    session = find(session_code)
    session.config = session.config | changes


def by_room() -> dict[str, str]:
    """Return the code of each room's session, by the room's name."""
    rooms = RoomToSession.objects_filter().join(Session)
    return dict(rooms.with_entities(RoomToSession.room_name, Session.code))


def delete(session_code: str) -> None:
    Session.objects_filter(code=session_code).delete(synchronize_session=False)
