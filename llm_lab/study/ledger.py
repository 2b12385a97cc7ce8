"""Keeps every call that a study has sent or bought, before a worker hears of it.

It is why a reply is never bought twice, even if the session's own database is lost.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from llm_bots.calls import earlier
from llm_bots.calls.blame import is_the_providers
from llm_bots.calls.file import CallFile
from llm_bots.calls.record import REWORDED, TRIAL, Call, now
from llm_lab.study.messages import Ask, Json, place_of, result_of

_MORE_TABLES = (
    "CREATE INDEX IF NOT EXISTS by_seat ON llm_bots_call_log "
    "(session_code, id_in_session, page_index, turn, attempt)",
    "CREATE INDEX IF NOT EXISTS by_queue ON llm_bots_call_log (state, model, cost_usd)",
    "CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, "
    "started_at TEXT, size INT, remote_id TEXT DEFAULT '', is_open INT DEFAULT 1)",
    "CREATE TABLE IF NOT EXISTS images (name TEXT PRIMARY KEY, base64 TEXT)",
)


@dataclass(frozen=True)
class OpenBatch:
    id: int
    model: str
    started_at: str
    size: int
    #: Empty until the provider has confirmed it.
    remote_id: str


class Ledger(CallFile):
    """Adds to a file of calls what only a study needs: reusable results, batches and images."""

    def prepare(self, tables: list[str]) -> None:
        super().prepare(tables)
        for statement in _MORE_TABLES:
            self.execute(statement)
        if "calls" in tables:
            self._move_old_ledger()
        self.execute(self.table.delete().where(self.table.c.state == "queued"))

    def _move_old_ledger(self) -> None:
        """Moves the calls out of the table of a folder in format 1. A batch names them by `id`."""
        query = "SELECT id, seat, digest, state, batch, charged, result, ask FROM calls"
        for row in self.execute(query):
            request = json.loads(row.ask)
            call = Call.from_row(earlier.upgraded(request.pop("fields") | json.loads(row.result)))
            call.id, call.id_in_session, call.digest = str(row.id), row.seat or None, row.digest
            call.batch, call.charged_usd = row.batch, row.charged or 0
            call.request = {
                k: v for k, v in request.items() if k not in ("id_in_session", "images")
            }
            if row.state == "answered":
                call.state = "reusable"
            elif row.state in ("queued", "batched"):
                call.state, call.outcome = row.state, "pending"
            self.add(call)
        self.execute("DROP TABLE calls")
        # An earlier release then refuses the file, where it would have bought every reply again.
        self.execute("CREATE VIEW calls AS SELECT 'This folder needs otree-llm-lab 0.3.0'")

    async def begin(self, call: Call) -> bool:
        if not self.stop:
            self._make_room(call)
        return await super().begin(call)

    async def end(self, call: Call) -> None:
        # What would fail every seat alike is asked again by the next run.
        call.state = "" if call.is_test or is_the_providers(call) else "reusable"
        await super().end(call)

    def settle(self, call: Call, *, is_for_seat: bool = True) -> None:
        """Stores a result from a batch, to be committed as the batch is closed."""
        call.state = "reusable" if is_for_seat and not call.is_test else ""
        self.save(call)

    def queue(self, call: Call) -> None:
        """Keeps a call for the next batch."""
        self._make_room(call)
        call.state = "queued"
        self.add(call)
        self.commit()

    def _make_room(self, call: Call) -> None:
        """Sets aside a result for another prompt, which an app that has no seed may have had."""
        self.change({"state": ""}, state="reusable", **place_of(vars(call)))

    def keep_images(self, ask: Ask) -> None:
        for image in ask.images.items():
            self.execute("INSERT OR IGNORE INTO images VALUES (?, ?)", image)

    def images(self) -> Iterator[tuple[str, str]]:
        """Gives the name and the content of each image that a call has had."""
        yield from self.execute("SELECT name, base64 FROM images")

    def result_for(self, ask: Ask) -> Json | None:
        for call in self.find(state="reusable", digest=ask.digest, **place_of(ask.fields)):
            # A reply that has outlasted its wording keeps the prompt that it was given to.
            asked = {"messages": call.messages, "answer_keys": call.answer_keys}
            return result_of(call) | (asked if REWORDED in call.changes else {})
        return None

    def is_queued(self, ask: Ask) -> bool:
        return bool(self.find(state="queued", digest=ask.digest, **place_of(ask.fields)))

    def logged(self, session_code: str) -> list[Call]:
        """Gives a session's calls, apart from those that are only queued."""
        return [call for call in self.find(session_code=session_code) if call.state != "queued"]

    def has_tried(self, model: str, options: Json) -> bool:
        trials = self.find(session_code="", purpose=TRIAL.purpose, model=model, outcome="accepted")
        return any(call.request and call.request["options"] == options for call in trials)

    def spending(self) -> tuple[int, float | None]:
        """Counts the calls that were sent, and adds up their costs if any is known."""
        query = "SELECT count(*), sum(cost_usd) FROM llm_bots_call_log WHERE state != 'queued'"
        count, cost = self.execute(query).first()
        return count, cost

    def sessions(self, **of: object) -> set[str]:
        return set(self.values("session_code", **of))

    def set_aside_last_errors(self, session_code: str, seat: int, page_index: int) -> None:
        """Has a page's form and turns ask again for the failed calls that no reply followed."""
        page = {"session_code": session_code, "id_in_session": seat, "page_index": page_index}
        replied = set()
        for call in reversed(self.find(state="reusable", **page)):
            if call.outcome != "error":
                replied.add(call.series)
            elif call.series not in replied:
                self.change({"state": ""}, id=call.id)
        self.commit()

    def set_aside_page(self, session_code: str, seat: int, page_index: int) -> None:
        """Has that seat be asked from the start on that page."""
        page = {"session_code": session_code, "id_in_session": seat, "page_index": page_index}
        self.change({"state": ""}, state="reusable", **page)
        self.commit()

    def move(self, moves: Iterable[tuple[Json, Json]]) -> None:
        """Changes the reusable call at each place, so that it answers another question."""
        found = [
            (name, values)
            for place, values in moves
            for name in self.values("id", state="reusable", **place)
        ]
        for name, values in found:
            self.change(values, id=name)
        self.commit()

    def refill(self, rows: Iterable[Json], charged_usd: float) -> None:
        """Replaces all calls by those of an exported log, which has only the known costs."""
        self.execute(self.table.delete())
        self.take_in(row | {"state": "reusable" if row["reached_seat"] else ""} for row in rows)
        self.execute(
            "UPDATE llm_bots_call_log SET charged_usd = charged_usd + ? "
            "WHERE id = (SELECT min(id) FROM llm_bots_call_log)",
            max(0, charged_usd - self.charged_usd()),
        )
        self.commit()

    def asks(self, **of: Any) -> Iterator[Ask]:
        """Gives the questions of these calls, which were kept for a batch."""
        for name in self.values("id", **of):
            [call] = self.find(id=name)
            ask = Ask(vars(call), **call.request or {})
            for image in ask.image_names():
                ask.images.update(
                    map(tuple, self.execute("SELECT * FROM images WHERE name = ?", image))
                )
            yield ask

    def open_batch(self, model: str, most_usd: dict[str, float]) -> OpenBatch:
        """Stores a batch before it is submitted, so that one that may exist is looked for."""
        about = (model, now(), len(most_usd))
        added = self.execute(
            "INSERT INTO batches (model, started_at, size) VALUES (?, ?, ?)", about
        )
        batch = OpenBatch(added.lastrowid, *about, "")
        for name, most in most_usd.items():
            self.change({"state": "batched", "batch": batch.id, "charged_usd": most}, id=name)
        self.commit()
        return batch

    def confirm_batch(self, batch: OpenBatch, remote_id: str) -> None:
        self.execute("UPDATE batches SET remote_id = ? WHERE id = ?", remote_id, batch.id)
        self.commit()

    def close_batch(self, batch: OpenBatch) -> None:
        """Ends a batch. Its calls that have no result were never made, and are queued again."""
        self.change({"state": "queued", "charged_usd": 0}, state="batched", batch=batch.id)
        self.execute("UPDATE batches SET is_open = 0 WHERE id = ?", batch.id)
        self.commit()

    def open_batches(self) -> list[OpenBatch]:
        query = "SELECT id, model, started_at, size, remote_id FROM batches WHERE is_open"
        return [OpenBatch(*row) for row in self.execute(query)]

    def remote_ids(self) -> set[str]:
        return {name for (name,) in self.execute("SELECT remote_id FROM batches")}
