"""Finds the call that a seat made at the same point of an earlier play, and compares prompts."""

import difflib
from collections import Counter
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from llm_bots.journal.calls import REWORDED
from llm_lab.study.messages import RESULT_FIELDS, Ask, Json
from llm_lab.study.progress import counted

T = TypeVar("T")
#: A session, a seat, an app, a round and a page's name.
Page = tuple[str, int, str, int, str]

_MAX_DIFF_LINES = 40


def page_of(row: Mapping[str, Any]) -> Page:
    """The page that a row of any of the logs belongs to."""
    seat, round_number = int(row["id_in_session"]), int(row["round_number"] or 0)
    return row["session_code"], seat, row["app"], round_number, row["page"]


def page_asked(ask: Ask) -> Page:
    return page_of(ask.fields | {"id_in_session": ask.id_in_session})


class CallIndex(Generic[T]):
    """Goes by a page's name, since its number moves when a release adds a page before it."""

    def __init__(self) -> None:
        self._calls: dict[Page, dict[tuple[int, int], T]] = {}
        self._first_asked: dict[Page, int] = {}

    def add(self, row: Json, value: T) -> None:
        self._calls.setdefault(page_of(row), {})[row["page_index"], row["attempt"]] = value

    def find(self, ask: Ask) -> T | None:
        page, index = page_asked(ask), ask.fields["page_index"]
        calls = self._calls.get(page, {})
        # A page can stand in a round more than once. Its later places go by their numbers.
        if calls and self._first_asked.setdefault(page, index) == index:
            index = min(calls)[0]
        return calls.get((index, ask.fields["attempt"]))


def result_again(row: Json, ask: Ask) -> Json:
    """A logged call's result, to be read and submitted afresh. It keeps the prompt that it had."""
    result = {name: row[name] for name in RESULT_FIELDS if name in row}
    if row["outcome"] in ("accepted", "rejected", "unreadable"):
        result |= {"outcome": "answered", "error": ""}
    if row["messages"] != ask.fields["messages"]:
        changes = list(dict.fromkeys([*row["changes"], REWORDED]))
        result |= {"messages": row["messages"], "changes": changes}
        result["answer_keys"] = row.get("answer_keys")
    return result


class PromptChanges:
    """The prompts that now differ from the recorded ones, counted by page."""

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
            f"{counted(count, 'prompt')} on {page} now differ{'s' * (count == 1)}"
            for page, count in sorted(self._counts.items())
        ]


def where(ask: Ask) -> str:
    place = "{app} round {round_number}, {page}, attempt {attempt}".format_map(ask.fields)
    return f"P{ask.id_in_session}, {place}"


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
