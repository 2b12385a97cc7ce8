"""Writes calls to their tables and reads them back, in whichever database those are."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

from sqlalchemy import and_, bindparam, func, select, true, tuple_

from llm_bots._base import pieces
from llm_bots.calls.budget import Budget
from llm_bots.calls.record import FIELDS, PROBE, RATE_LIMIT, TRIAL, Call
from llm_bots.calls.schema import ORDER

_BATCH_CALLS, _BATCH_BYTES = 200, 2_000_000
_SAVED = tuple(name for name in FIELDS if name not in ("id", "messages"))
#: A prompt of up to so many characters of JSON is stored whole, in its call's row.
LONGEST_WHOLE = 4000
_NAMES_A_QUERY = 500

#: Runs a statement of SQLAlchemy's in the current transaction.
Execute = Callable[..., Any]


class PromptStore:
    """Stores long prompts in pieces, so that what a seat's prompts share is stored once."""

    def __init__(self, table: Any, execute: Execute) -> None:
        self._execute = execute
        is_wanted = and_(
            table.c.participant_code == bindparam("code"),
            table.c.name.in_(bindparam("names", expanding=True)),
        )
        self._names = select([table.c.name]).where(is_wanted)
        self._contents = select([table.c.name, table.c.content]).where(is_wanted)
        self._insert = table.insert()

    def store(self, participant_code: str, text: str) -> dict[str, Any]:
        """Gives the columns by which the call's row holds this JSON, or finds it again."""
        if len(text) <= LONGEST_WHOLE:
            return {"messages": text, "prompt_name": None, "prompt_length": None}
        whole, contents = pieces.cut(text)
        rows = []
        level = {whole}
        # All that is below a stored piece is stored too.
        while level := level - {
            name for (name,) in self._rows(self._names, participant_code, level)
        }:
            for name in level:
                rows.append(
                    {"participant_code": participant_code, "name": name, "content": contents[name]}
                )
            level = set(pieces.below(level, contents))
        if rows:
            self._execute(self._insert, *rows)
        return {"messages": None, "prompt_name": whole, "prompt_length": len(text)}

    def load(self, participant_code: str, name: str, known: dict[str, str]) -> str:
        """Joins a prompt's pieces. `known` keeps those that have been read, for the next one."""

        def fetch(names: list[str]) -> dict[str, str]:
            return dict(map(tuple, self._rows(self._contents, participant_code, set(names))))

        return pieces.joined(name, fetch, known)

    def _rows(self, query: Any, participant_code: str, names: set[str]) -> Iterator[Any]:
        listed = list(names)
        for start in range(0, len(listed), _NAMES_A_QUERY):
            some = listed[start : start + _NAMES_A_QUERY]
            yield from self._execute(query, code=participant_code, names=some).fetchall()


class CallStore:
    """Keeps calls. A method that takes `**of` works on the calls that have those values."""

    def __init__(self, table: Any, piece_table: Any, execute: Execute) -> None:
        self.table, self.execute = table, execute
        self.prompts = PromptStore(piece_table, execute)
        self._order = [table.c[name] for name in ORDER]
        # Statements are kept, since each is compiled once.
        self._insert = table.insert()
        self._selects: dict[tuple[str, ...], Any] = {}
        self._updates: dict[tuple[str, ...], Any] = {}

    def add(self, call: Call) -> None:
        prompt = self.prompts.store(call.participant_code, json.dumps(call.messages))
        self.execute(self._insert, vars(call) | prompt)

    def save(self, call: Call, *only: str) -> None:
        """Stores what has changed since `add`, or only the named fields."""
        self.change({name: getattr(call, name) for name in only or _SAVED}, id=call.id)

    def change(self, values: dict[str, Any], **of: object) -> None:
        if (names := tuple(of)) not in self._updates:
            self._updates[names] = self.table.update().where(self._matching(names))
        self.execute(self._updates[names], values | _bound(of))

    def mark_interrupted(self, **of: object) -> None:
        """Marks the calls that still await a reply as cut off."""
        self.change({"outcome": "interrupted"}, outcome="pending", **of)

    def find(self, **of: object) -> list[Call]:
        if (names := tuple(of)) not in self._selects:
            query = self.table.select().where(self._matching(names))
            self._selects[names] = query.order_by(*self._order)
        return list(self._calls_in(self.execute(self._selects[names], _bound(of)).fetchall(), {}))

    def batch(self, after: Call | None, **of: object) -> list[Call]:
        """Gives the next calls: so few that a log of any length can be read in little memory."""
        return list(self._calls_in(self._next_rows(after, of), {}))

    def each(self, *, whole: bool = True, **of: object) -> Iterator[Call]:
        """Gives the calls in order. Unless `whole`, each has only its prompt's last message."""
        last = None
        known: dict[str, str] = {}
        while rows := self._next_rows(last, of):
            for last in self._calls_in(rows, {} if whole else known, whole=whole):
                yield last

    def values(self, name: str, **of: object) -> list[Any]:
        """Gives the distinct values of one column."""
        query = select([self.table.c[name]]).where(self._matching(of)).order_by(*self._order)
        return list(dict.fromkeys(value for (value,) in self.execute(query, _bound(of))))

    def charged_usd(self, **of: object) -> float:
        """Adds up the known costs, and the most that each call without one could cost."""
        return float(self._scalar(func.sum(self.table.c.charged_usd), of) or 0)

    def count(self, **of: object) -> int:
        return int(self._scalar(func.count(self.table.c.id), of))

    def budget(self, cap_usd: float | None, max_calls: int | None = None, **of: object) -> Budget:
        """Gives a budget from which the stored calls have been taken."""
        made = self.count(**of) - self.count(error_kind=RATE_LIMIT, **of)
        columns = self.table.c
        real = and_(columns.purpose.notin_([TRIAL.purpose, PROBE.purpose]), columns.cost_usd > 0)
        query = select([columns.model, func.max(columns.cost_usd)]).group_by(columns.model)
        dearest = self.execute(query.where(and_(real, self._matching(of))), _bound(of)).fetchall()
        return Budget(cap_usd, self.charged_usd(**of), max_calls, made, dict(dearest))

    def _scalar(self, value: Any, of: dict[str, object]) -> Any:
        return self.execute(select([value]).where(self._matching(of)), _bound(of)).scalar()

    def _matching(self, names: Iterable[str]) -> Any:
        return and_(true(), *(self.table.c[name] == bindparam(f"of_{name}") for name in names))

    def _next_rows(self, after: Call | None, of: dict[str, object]) -> list[Any]:
        columns, wanted = self.table.c, self._matching(of)
        if after:
            last = tuple_(*(getattr(after, name) for name in ORDER))
            wanted = and_(wanted, tuple_(*self._order) > last)
        prompt = func.coalesce(columns.prompt_length, func.length(columns.messages))
        query = select([prompt + func.length(columns.raw)]).where(wanted).order_by(*self._order)
        sizes = [size for (size,) in self.execute(query.limit(_BATCH_CALLS), _bound(of))]
        count = sum(total <= _BATCH_BYTES for total in accumulate(sizes))
        query = self.table.select().where(wanted).order_by(*self._order).limit(max(count, 1))
        return list(self.execute(query, _bound(of)))

    def _calls_in(
        self, rows: Iterable[Any], known: dict[str, str], *, whole: bool = True
    ) -> Iterator[Call]:
        for row in rows:
            fields = dict(row)
            name, _ = fields.pop("prompt_name"), fields.pop("prompt_length")
            text = self.prompts.load(row.participant_code, name, known) if name else row.messages
            fields["messages"] = json.loads(text if whole else pieces.last_message_alone(text))
            yield Call(**fields)


def _bound(of: dict[str, object]) -> dict[str, object]:
    return {f"of_{name}": value for name, value in of.items()}
