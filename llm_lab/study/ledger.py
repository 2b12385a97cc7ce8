"""Every call that a run has sent or bought, stored before a worker hears of it.

It is why a reply is never bought twice, even if the session's own database is lost. Holding it
open also keeps a second run out of the folder, and the system lets go however the run ends.
"""

import asyncio
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from llm_bots.errors import LabError
from llm_bots.journal.calls import ATTEMPTS_A_SERIES, Call, now
from llm_lab.study.messages import Ask, Json, result_of

State = Literal[
    "queued",  # for the next batch; not sent
    "batched",
    "sent",
    "answered",  # what the seat gets whenever it asks this
    "set_aside",  # logged, and never given to a seat
    "trial",
]

_TABLES = """
PRAGMA locking_mode=EXCLUSIVE;
PRAGMA journal_mode=WAL;
PRAGMA synchronous=NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, seat INT, page INT, attempt INT,
    digest TEXT, model TEXT, state TEXT, batch INT, charged REAL, cost REAL, result TEXT, ask TEXT
);
CREATE INDEX IF NOT EXISTS by_place ON calls (session, seat, page, attempt);
CREATE INDEX IF NOT EXISTS by_state ON calls (state, model);
CREATE TABLE IF NOT EXISTS batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, started_at TEXT, size INT,
    remote_id TEXT DEFAULT '', is_open INT DEFAULT 1
);
CREATE TABLE IF NOT EXISTS images (name TEXT PRIMARY KEY, base64 TEXT);
DELETE FROM calls WHERE state = 'queued';
UPDATE calls SET state = 'set_aside' WHERE state = 'sent';
COMMIT;
"""
_AT_PLACE = "session = ? AND seat = ? AND page = ? AND attempt = ?"
_IS_ERROR = "json_extract(result, '$.outcome') = 'error'"


@dataclass(frozen=True)
class Batch:
    id: int
    model: str
    started_at: str
    size: int
    #: Empty until the provider has confirmed it.
    remote_id: str


class Ledger:
    def __init__(self, path: Path) -> None:
        try:
            self._db = sqlite3.connect(path, timeout=1)
            self._db.executescript(_TABLES)
        except sqlite3.Error as error:
            if "locked" in str(error):
                problem = "Another run is using it. Wait for that one, or stop it."
                raise LabError(f"--out {path.parent.parent}: {problem}") from None
            raise LabError(f"{path} cannot be used: {error}.") from None
        totals = "SELECT count(*), total(cost), count(cost) FROM calls WHERE state != 'queued'"
        self.num_calls, self.cost_usd, self.num_priced = self._db.execute(totals).fetchone()

    def close(self) -> None:
        self._db.close()

    def charged_usd(self) -> float:
        """The known costs, and the most that each call without one could cost."""
        return float(self._db.execute("SELECT total(charged) FROM calls").fetchone()[0])

    def result_for(self, ask: Ask) -> Json | None:
        query = f"SELECT result FROM calls WHERE {_AT_PLACE} AND digest = ? AND state = 'answered'"
        row = self._db.execute(query, (*ask.place, ask.digest)).fetchone()
        return json.loads(row[0]) if row else None

    def has(self, ask: Ask, state: State) -> bool:
        query = f"SELECT 1 FROM calls WHERE {_AT_PLACE} AND digest = ? AND state = ?"
        return self._db.execute(query, (*ask.place, ask.digest, state)).fetchone() is not None

    def add(self, ask: Ask, state: State, most_usd: float = 0, *, commit: bool = True) -> int:
        """Until it is settled, the call reads as one that was cut off."""
        cut_off = json.dumps({"outcome": "interrupted", "started_at": now()})
        with self._db if commit else nullcontext():
            # Only an app that does not draw from the seed asks anything else in the same place.
            self._db.execute(
                f"UPDATE calls SET state = 'set_aside' WHERE {_AT_PLACE} AND state = 'answered'",
                ask.place,
            )
            self._db.executemany("INSERT OR IGNORE INTO images VALUES (?, ?)", ask.images.items())
            added = self._db.execute(
                "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, ?, NULL, ?, ?)",
                (*ask.place, ask.digest, ask.model, state, most_usd, cut_off, _text(ask)),
            )
        self.num_calls += state != "queued"
        return added.lastrowid or 0

    def settle(self, row: int, call: Call, state: State, *, commit: bool = True) -> None:
        with self._db if commit else nullcontext():
            self._db.execute(
                "UPDATE calls SET state = ?, charged = ?, cost = ?, result = ? WHERE id = ?",
                (state, call.charged_usd, call.cost_usd, json.dumps(result_of(call)), row),
            )
        self.cost_usd += call.cost_usd or 0
        self.num_priced += call.cost_usd is not None

    async def commit_with_others(self) -> None:
        """Await it after `commit=False`. The calls that are ready together share one write."""
        try:
            await asyncio.sleep(0)
        finally:
            self._db.commit()

    def logged(self, session_code: str) -> Iterator[tuple[Call, int, bool]]:
        """A session's calls, each with its seat and whether that is the seat's to have."""
        query = "SELECT ask, result, state FROM calls WHERE session = ? AND state != 'queued'"
        for text, result, state in self._db.execute(f"{query} ORDER BY id", (session_code,)):
            ask = Ask(**json.loads(text))
            call = Call(**ask.fields | json.loads(result))
            if state == "batched":
                call.outcome = "pending"
            yield call, ask.id_in_session, state == "answered"

    def sessions(self) -> set[str]:
        return {code for (code,) in self._db.execute("SELECT DISTINCT session FROM calls")}

    def count_answered(self, session_code: str) -> int:
        query = "SELECT count(*) FROM calls WHERE session = ? AND state = 'answered'"
        return int(self._db.execute(query, (session_code,)).fetchone()[0])

    def sessions_with_errors(self) -> set[str]:
        query = f"SELECT DISTINCT session FROM calls WHERE state = 'answered' AND {_IS_ERROR}"
        return {code for (code,) in self._db.execute(query)}

    def set_aside_last_errors(self, session_code: str, seat: int, page_index: int) -> None:
        """For the page's form and each of its turns, the failed calls that no reply followed."""
        query = (
            f"SELECT id, attempt, {_IS_ERROR} FROM calls WHERE session = ? AND seat = ? "
            "AND page = ? AND state = 'answered' ORDER BY attempt DESC"
        )
        rows = self._db.execute(query, (session_code, seat, page_index)).fetchall()
        replied = set()
        with self._db:
            for row, attempt, is_error in rows:
                if not is_error:
                    replied.add(attempt // ATTEMPTS_A_SERIES)
                elif attempt // ATTEMPTS_A_SERIES not in replied:
                    self._db.execute("UPDATE calls SET state = 'set_aside' WHERE id = ?", (row,))

    def set_aside_page(self, session_code: str, seat: int, page_index: int) -> None:
        """Every call of that seat on that page, so that it is asked from the start."""
        with self._db:
            self._db.execute(
                "UPDATE calls SET state = 'set_aside' "
                "WHERE session = ? AND seat = ? AND page = ? AND state = 'answered'",
                (session_code, seat, page_index),
            )

    def move(self, moves: Iterable[tuple[tuple[str, int, int, int], int, str, Json]]) -> None:
        """Have the reply at each place answer another question: its page, digest and result."""
        query = f"SELECT id FROM calls WHERE {_AT_PLACE} AND state = 'answered'"
        found = [
            (page, digest, json.dumps(result), page, row)
            for place, page, digest, result in moves
            for (row,) in self._db.execute(query, place).fetchall()
        ]
        with self._db:
            self._db.executemany(
                "UPDATE calls SET page = ?, digest = ?, result = ?, "
                "ask = json_set(ask, '$.fields.page_index', ?) WHERE id = ?",
                found,
            )

    def clear(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM calls")
        self.num_calls, self.cost_usd, self.num_priced = 0, 0, 0

    def restore(self, ask: Ask, call: Call, state: State) -> None:
        """A call from a log. It answers no question until it has been moved to one."""
        with self._db:
            row = self._db.execute(
                "INSERT INTO calls (session, seat, page, attempt, digest, model, ask) "
                "VALUES (?, ?, ?, ?, '', ?, ?)",
                (*ask.place, ask.model, _text(ask)),
            ).lastrowid
        self.num_calls += 1
        self.settle(row or 0, call, state)

    def charge_at_least(self, total_usd: float) -> None:
        """A log has only the known costs, and the budget also counts calls that were cut off."""
        with self._db:
            self._db.execute(
                "UPDATE calls SET charged = charged + ? WHERE id = (SELECT min(id) FROM calls)",
                (max(0, total_usd - self.charged_usd()),),
            )

    def has_reply(self, model: str) -> bool:
        query = (
            "SELECT 1 FROM calls WHERE state = 'answered' AND model = ? "
            "AND json_extract(result, '$.outcome') != 'error'"
        )
        return self._db.execute(query, (model,)).fetchone() is not None

    def queued_models(self) -> list[str]:
        query = "SELECT DISTINCT model FROM calls WHERE state = 'queued'"
        return [model for (model,) in self._db.execute(query)]

    def asks(self, state: State, model: str) -> Iterator[tuple[int, Ask]]:
        query = "SELECT id FROM calls WHERE state = ? AND model = ? ORDER BY id"
        for (row,) in self._db.execute(query, (state, model)).fetchall():
            [text] = self._db.execute("SELECT ask FROM calls WHERE id = ?", (row,)).fetchone()
            ask, content = Ask(**json.loads(text)), "SELECT * FROM images WHERE name = ?"
            for name in ask.image_names():
                ask.images.update(self._db.execute(content, (name,)))
            yield row, ask

    def images(self) -> Iterator[tuple[str, str]]:
        """The name and the content of each image that a call has had."""
        yield from self._db.execute("SELECT name, base64 FROM images")

    def open_batch(self, model: str, most_usd: dict[int, float]) -> Batch:
        """Stored before it is submitted, so that a batch that may exist is looked for."""
        started_at, size = now(), len(most_usd)
        with self._db:
            number = self._db.execute(
                "INSERT INTO batches (model, started_at, size) VALUES (?, ?, ?)",
                (model, started_at, size),
            ).lastrowid
            self._db.executemany(
                "UPDATE calls SET state = 'batched', batch = ?, charged = ? WHERE id = ?",
                [(number, most, row) for row, most in most_usd.items()],
            )
        self.num_calls += size
        return Batch(number or 0, model, started_at, size, "")

    def confirm_batch(self, batch: Batch, remote_id: str) -> None:
        with self._db:
            self._db.execute("UPDATE batches SET remote_id = ? WHERE id = ?", (remote_id, batch.id))

    def close_batch(self, batch: Batch) -> None:
        """Its calls that have not been settled were never made, and are queued again."""
        with self._db:
            self.num_calls -= self._db.execute(
                "UPDATE calls SET state = 'queued', charged = 0 "
                "WHERE state = 'batched' AND batch = ?",
                (batch.id,),
            ).rowcount
            self._db.execute("UPDATE batches SET is_open = 0 WHERE id = ?", (batch.id,))

    def open_batches(self) -> list[Batch]:
        query = "SELECT id, model, started_at, size, remote_id FROM batches WHERE is_open"
        return [Batch(*row) for row in self._db.execute(query)]

    def remote_ids(self) -> set[str]:
        return {name for (name,) in self._db.execute("SELECT remote_id FROM batches")}


def _text(ask: Ask) -> str:
    return json.dumps(ask.as_json() | {"images": {}})
