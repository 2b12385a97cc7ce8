"""Keeps the images that a session's seats were shown, each stored once."""

from collections.abc import Iterable

from sqlalchemy import Column, String

from llm_bots.journal import tables
from llm_bots.providers.base import Image

_keys = tables.session_column(primary_key=True), Column("name", String(40), primary_key=True)
_rows = tables.table("image", *_keys, base64=str)


def add(session_code: str, shown: Iterable[Image]) -> None:
    for image in shown:
        if not _rows.exist(session_code=session_code, name=image.name):
            _rows.insert(session_code=session_code, name=image.name, base64=image.base64)


def find(session_code: str, name: str, mark: str = "") -> Image:
    return Image(name, _rows.value("base64", session_code=session_code, name=name), mark)


def names(session_code: str) -> list[str]:
    return _rows.sorted_by(_rows.table.c.name).values("name", session_code=session_code)
