"""Packs all of a session's downloads into one zip file, under their plain names."""

import asyncio
import io
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from llm_bots.export import history, logs
from llm_bots.otree_internals import fields, snapshots
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import exports
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.sessions import config_of
from llm_bots.server import payments

logger = logging.getLogger("llm_bots")

TO_PAY = {"llm_payments.csv": payments.payments_csv}
DOWNLOADS = logs.FILES | history.FILES | TO_PAY


class _Outbox(io.RawIOBase):
    """A file that keeps only what has not been sent yet."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: object) -> int:
        self._pieces.append(bytes(data))  # type: ignore[call-overload]
        return len(self._pieces[-1])

    def take(self) -> bytes:
        taken, self._pieces = b"".join(self._pieces), []
        return taken


async def chunks(session_code: str) -> AsyncIterator[bytes]:
    """Yield the session's zip file in pieces.

    The tables of decisions are all from one snapshot, so they agree with each other.
    """
    outbox = _Outbox()
    async with snapshots.one_for_all():
        with ZipFile(outbox, "w", ZIP_DEFLATED) as archive:
            async for name, texts in _files(session_code):
                with archive.open(name, "w", force_zip64=True) as file:
                    async for text in texts:
                        await asyncio.to_thread(file.write, text.encode(errors="replace"))
                        yield outbox.take()
    yield outbox.take()


async def _files(session_code: str) -> AsyncIterator[tuple[str, AsyncIterator[str]]]:
    for name, texts in DOWNLOADS.items():
        yield name, texts(session_code)
    bonuses = await under_lock(partial(payments.bonus_files, session_code), FOR_A_PERSON)
    for name, text in bonuses.items():
        yield name, _whole(text)
    config = await under_lock(partial(config_of, session_code), FOR_A_PERSON)
    apps = filter(fields.is_installed, config["app_sequence"])
    stock = exports.files_of(apps, session_code=session_code) | exports.logs_of(session_code)
    for name, write in stock.items():
        try:
            make = partial(_text_of, write)
            # The latest page times are in memory, and their export stores them first.
            is_live = name == "PageTimes.csv"
            text = await (under_lock(make, FOR_A_PERSON) if is_live else snapshots.read(make))
        except Exception as error:  # an app's own export must not cost the other files
            logger.exception("%s is missing from the archive of %s", name, session_code)
            yield f"{name}.FAILED.txt", _whole(f"{name} could not be made: {error!r}\n")
        else:
            yield name, _whole(text)


def _text_of(write: Callable[[TextIO], None]) -> str:
    write(file := io.StringIO(newline=""))
    return file.getvalue()


async def _whole(text: str) -> AsyncIterator[str]:
    yield text
