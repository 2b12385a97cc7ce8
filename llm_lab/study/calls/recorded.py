"""Finds the call that a seat made at the same point of an earlier play, and compares prompts."""

import difflib
from collections import Counter
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from llm_bots.calls.record import REWORDED
from llm_lab.study.messages import RESULT_FIELDS, Ask, Json
from llm_lab.study.progress import counted

T = TypeVar("T")
#: A session, a seat, an app, a round and a page's name.
Page = tuple[str, int, str, int, str]

_MAX_DIFF_LINES = 40


def page_of(row: Mapping[str, Any]) -> Page:
    """Gives the page that a row of any of the logs belongs to."""
    seat, round_number = int(row["id_in_session"]), int(row["round_number"] or 0)
    return row["session_code"], seat, row["app"], round_number, row["page"]


class CallIndex(Generic[T]):
    """Finds calls by their page's name, since its number moves when a release adds a page."""

    def __init__(self) -> None:
        self._calls: dict[Page, dict[tuple[int, int, int], T]] = {}
        self._first_asked: dict[Page, int] = {}

    def add(self, row: Json, value: T) -> None:
        key = (row["page_index"], row["turn"], row["attempt"])
        self._calls.setdefault(page_of(row), {})[key] = value

    def find(self, ask: Ask) -> T | None:
        page, index = page_of(ask.fields), ask.fields["page_index"]
        calls = self._calls.get(page, {})
        # A page can stand in a round more than once. Its later places go by their numbers.
        if calls and self._first_asked.setdefault(page, index) == index:
            index = min(calls)[0]
        return calls.get((index, ask.fields["turn"], ask.fields["attempt"]))


def result_again(row: Json, ask: Ask) -> Json:
    """Gives a logged call's result, to be read afresh. It keeps the prompt that it had."""
    result = {name: row[name] for name in RESULT_FIELDS if name in row}
    if row["outcome"] in ("accepted", "rejected", "unreadable"):
        result |= {"outcome": "answered", "error": ""}
    if row["messages"] != ask.fields["messages"]:
        changes = list(dict.fromkeys([*row["changes"], REWORDED]))
        result |= {"messages": row["messages"], "changes": changes}
        result["answer_keys"] = row.get("answer_keys")
    return result


class PromptChanges:
    """Counts by page the prompts that now differ from the recorded ones."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self.example = ""

    def note(self, ask: Ask, recorded: list[Json]) -> None:
        self._counts[f"{ask.fields['app']}.{ask.fields['page']}"] += 1
        if not self.example:
            lines = difference(recorded, ask.fields["messages"])
            self.example = f"The first is for {where(ask)}:\n{lines}"

    @property
    def lines(self) -> list[str]:
        return [
            f"{counted(count, 'prompt')} on {page} now {'differs' if count == 1 else 'differ'}"
            for page, count in sorted(self._counts.items())
        ]


def where(ask: Ask) -> str:
    turn = ", {purpose}" if ask.fields["turn"] else ""
    words = "P{id_in_session}, {app} round {round_number}, {page}" + turn + ", attempt {attempt}"
    return words.format_map(ask.fields)


def difference(recorded: list[Json], asked: list[Json]) -> str:
    def lines(messages: list[Json]) -> list[str]:
        return [
            line
            for each in messages
            for line in (
                f"[{each['role']}]",
                *map(str, each.get("images", ())),
                *each["content"].split("\n"),
            )
        ]

    found = list(
        difflib.unified_diff(lines(recorded), lines(asked), "recorded", "now", lineterm="", n=1)
    )
    more = len(found) - _MAX_DIFF_LINES
    return "\n".join(found[:_MAX_DIFF_LINES] + ([f"and {more} more lines"] if more > 0 else []))
