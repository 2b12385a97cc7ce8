"""Keeps calls in a SQLite file, from which a study, a twin or a judge goes on after a stop."""

import asyncio
import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import MetaData, create_engine, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import StaticPool
from sqlalchemy.util import LRUCache

from llm_bots._base.stored_columns import add_columns_of
from llm_bots.calls import earlier
from llm_bots.calls.blame import is_the_providers
from llm_bots.calls.caller import Caller, ModelFailure
from llm_bots.calls.record import FIELDS, NO_REPLY, PROBE, TRIAL, Call
from llm_bots.calls.schema import call_table, piece_table
from llm_bots.calls.store import CallStore
from llm_bots.errors import LabError
from llm_bots.providers import Models

_metadata = MetaData()
_TABLES = (call_table(_metadata), piece_table(_metadata))
# With a write-ahead log, a commit survives a kill without waiting for the disk.
_MODES = "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"


class CallFile(CallStore):
    """Is a `CallLog` in a file, or in memory if there is no path.

    Holding it open keeps a second run out, and the system lets go however the run ends.
    """

    def __init__(self, path: Path | None) -> None:
        #: Once it is set, no further call is sent, and each raises this instead.
        self.stop: LabError | None = None
        try:
            self._sqlite = sqlite3.connect(path or ":memory:", timeout=1, check_same_thread=False)
            self._sqlite.executescript(_MODES)
            engine = create_engine("sqlite://", creator=lambda: self._sqlite, poolclass=StaticPool)
            options = {"autocommit": False, "compiled_cache": LRUCache(100)}
            self._connection = engine.connect().execution_options(**options)
            super().__init__(*_TABLES, self._connection.execute)
            self.execute("BEGIN EXCLUSIVE")
            self.prepare(inspect(self._connection).get_table_names())
            self.commit()
        except (sqlite3.Error, DBAPIError) as error:
            if "locked" in str(error):
                problem = "Another run is using it. Wait for that one, or stop it."
                raise LabError(f"{path}: {problem}") from None
            cause = getattr(error, "orig", error)
            raise LabError(f"{path} cannot be used: {cause}. Restore it from a copy.") from None

    def prepare(self, tables: list[str]) -> None:
        """Readies a file that has these tables: a new one, an old one, or one after a kill."""
        _metadata.create_all(self._connection)
        add_columns_of(self.table, self._connection)
        if earlier.OLD_TABLE in tables:
            earlier.move_old_table(self)
        self.mark_interrupted(state="")

    def commit(self) -> None:
        self._sqlite.commit()

    def close(self) -> None:
        """Lets go of the file. What has not been committed is undone."""
        self._connection.close()
        self._sqlite.close()

    def caller(self, models: Models, cap_usd: float | None) -> Caller:
        """Gives a caller that goes on from the stored calls, with what is left of the budget."""
        return Caller(models, self.budget(cap_usd), answered_before=self.has_reply)

    def has_reply(self, model: str) -> bool:
        """Tells whether the model has ever answered a real prompt."""
        columns = self.table.c
        replies = self.table.select().where(columns.model == model).limit(1)
        replies = replies.where(columns.outcome.notin_(NO_REPLY))
        replies = replies.where(columns.purpose.notin_([TRIAL.purpose, PROBE.purpose]))
        return self.execute(replies).first() is not None

    async def begin(self, call: Call) -> bool:
        if self.stop:
            raise self.stop
        self.add(call)
        await self._commit_with_others()
        return True

    async def end(self, call: Call) -> None:
        if is_the_providers(call) and not call.is_test:
            self.stop = self.stop or ModelFailure(call)
        self.save(call)
        await self._commit_with_others()

    async def abandon(self, call: Call) -> None:
        self.mark_interrupted(id=call.id)
        self.commit()

    async def _commit_with_others(self) -> None:
        """Lets the calls that are ready together share one write."""
        try:
            await asyncio.sleep(0)
        finally:
            self.commit()

    def take_in(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Stores the rows of any release's log, in one transaction."""
        for row in rows:
            call = Call.from_row(earlier.upgraded(row))
            if "charged_usd" not in row:
                call.charged_usd = call.cost_usd or 0
            self.add(call)
        self.mark_interrupted(state="")
        self.commit()

    def export(self, path: Path, columns: Sequence[str] = FIELDS) -> None:
        """Writes every call as a line of JSON."""
        new = path.with_name(f"{path.name}.new")
        with new.open("w", encoding="utf-8", newline="") as file:
            for call in self.each():
                file.write(json.dumps({name: getattr(call, name) for name in columns}) + "\n")
        new.replace(path)
