"""Plays stored sessions again from their stored replies, to see what an edit has changed.

It makes no call and changes nothing in the folder.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

from llm_lab.study.calls.recorded import CallIndex, Page, PromptChanges, page_of, result_again
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Ask, Delivery, Json, place_of
from llm_lab.study.output.folder import Folder, calls_in, rows_of
from llm_lab.study.progress import counted

# Columns that can differ between two plays with the same decisions.
_NOT_A_DECISION = re.compile(r"time|seconds|date|_at$|_index|^llm_|\.config\.|^prompt_hash$")


@dataclass(frozen=True)
class Match:
    """Pairs a stored call with the question that now stands in its place."""

    place: Json
    #: The fields with which the stored call answers that question.
    values: Json
    is_reworded: bool


@dataclass
class _Stored:
    calls: CallIndex[Json] = field(default_factory=CallIndex)
    missing: set[Page] = field(default_factory=set)


class Rehearsal:
    def __init__(self, folder: Folder, ledger: Ledger, to_be_played: set[str]) -> None:
        self._folder = folder
        self._ledger = ledger
        self._stored: dict[str, _Stored] = {}
        self._other_rules: Counter[str] = Counter()
        self.prompts = PromptChanges()
        #: For the sessions that have yet to be played to their end.
        self.matches: dict[str, list[Match]] = {code: [] for code in to_be_played}

    @property
    def rule_lines(self) -> list[str]:
        return [
            f"{rules} now {'play' if ',' in rules else 'plays'} otherwise, "
            f"in {counted(count, 'session')}"
            for rules, count in self._other_rules.items()
        ]

    async def answer(self, ask: Ask) -> Delivery:
        code = ask.fields["session_code"]
        if code not in self._stored:
            self._stored[code] = self._load(code)
        row = self._stored[code].calls.find(ask)
        if row is None:
            if not self._folder.is_finished(code):
                return Delivery(is_deferred=True)
            if not (ask.has_timer or page_of(ask.fields) in self._stored[code].missing):
                self.prompts.note(ask, [])
            return Delivery(None)
        if row["messages"] != ask.fields["messages"]:
            self.prompts.note(ask, row["messages"])
        result = result_again(row, ask)
        if code in self.matches and row["model"] == ask.model:
            values = {key: value for key, value in result.items() if key != "messages"}
            values |= {"page_index": ask.fields["page_index"], "digest": ask.digest}
            self.matches[code].append(Match(place_of(row), values, "messages" in result))
        return Delivery(result)

    def end(self, code: str, exports: Json) -> None:
        """Compares a session's data, since no prompt shows that a rule has changed."""
        self._stored.pop(code, None)
        if not self._folder.is_finished(code):
            return
        stored = self._folder.exports_of(code)
        rules = {r["model"] for r in rows_of(stored["decisions"]) if r["decided_by"] == "baseline"}
        pairs = [(text, exports["data"].get(name, "")) for name, text in stored["data"].items()]
        if rules and any(_differ(*pair) for pair in pairs):
            self._other_rules[", ".join(sorted(rules))] += 1

    def _load(self, code: str) -> _Stored:
        stored = _Stored()
        if self._folder.is_finished(code):
            exports = self._folder.exports_of(code)
            for row in calls_in(exports):
                stored.calls.add(row, row)
            decisions = rows_of(exports["decisions"])
            stored.missing = {page_of(r) for r in decisions if r["missing_reason"] or r["fallback"]}
        else:
            for call in self._ledger.find(session_code=code, state="reusable"):
                stored.calls.add(vars(call), vars(call))
        return stored


def _differ(before: str, after: str) -> bool:
    return any(
        one[name] != other[name]
        for one, other in zip(rows_of(before), rows_of(after), strict=False)
        for name in one.keys() & other.keys()
        if not _NOT_A_DECISION.search(name)
    )
