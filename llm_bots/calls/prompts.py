"""Stores long prompts in pieces, so that what a seat's prompts share is stored once."""

from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import and_, bindparam, select

from llm_bots._base import pieces

#: A prompt of up to so many characters of JSON is stored whole, in its call's row.
LONGEST_WHOLE = 4000
_NAMES_A_QUERY = 500

#: Runs a statement of SQLAlchemy's in the current transaction.
Execute = Callable[..., Any]


class PromptStore:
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
