"""Keeps the images that a session's seats were shown, each stored once."""

from collections.abc import Iterable

from sqlalchemy import and_, bindparam, select

from llm_bots.journal.tables import images
from llm_bots.otree_internals.database import execute
from llm_bots.providers.base import Image

_in_session = images.c.session_code == bindparam("session")
_is_this_one = and_(_in_session, images.c.name == bindparam("wanted"))
_EXISTS = select([images.c.name]).where(_is_this_one)
_CONTENT = select([images.c.base64]).where(_is_this_one)
_NAMES = select([images.c.name]).where(_in_session).order_by(images.c.name)
_INSERT = images.insert()


def add(session_code: str, shown: Iterable[Image]) -> None:
    for image in shown:
        if not execute(_EXISTS, session=session_code, wanted=image.name).first():
            execute(_INSERT, session_code=session_code, name=image.name, base64=image.base64)


def find(session_code: str, name: str, mark: str = "") -> Image:
    return Image(name, execute(_CONTENT, session=session_code, wanted=name).scalar(), mark)


def names(session_code: str) -> list[str]:
    return [name for (name,) in execute(_NAMES, session=session_code)]
