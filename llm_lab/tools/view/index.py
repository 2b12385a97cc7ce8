"""Keeps each seat's pages in a form small enough to hold and to search. Prompts stay in the log."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.answers import logged_messages
from llm_bots.results.calls import call_at, calls_in, preferred_logs
from llm_bots.results.files import KEY
from llm_bots.results.loading import skim
from llm_bots.results.values import as_number
from llm_bots.results.who import name_of, with_who

Row = Mapping[str, Any]
_ABOUT = ("app", "page", "cell", "group", "role", "id_in_session", "decided_by", "missing_reason")
_READ = (*KEY, *_ABOUT, "page_index", "model", "reasoning", "field", "value", "content", "sent_at")


class Attempt(NamedTuple):
    purpose: str
    number: int
    started_at: str
    outcome: str
    cost_usd: float | None
    #: A line of a log, by its file and its offset, or else the call itself.
    source: tuple[Path, int] | Row

    def read(self) -> Row:
        if not isinstance(self.source, tuple):
            return self.source
        log, offset = self.source
        call = call_at(log, offset)
        if str(call["started_at"]) != self.started_at:
            raise LabError(f"{log} has changed. Start llm-lab view again.")
        return call


class ChatLine(NamedTuple):
    sent_at: str
    content: str
    reasoning: str


@dataclass(slots=True)
class SeatPage:
    """Holds what one seat did on one page."""

    session: str
    seat: str
    round_number: int
    page_index: int
    app: str = ""
    page: str = ""
    cell: str = ""
    group: str = ""
    role: str = ""
    id_in_session: str = ""
    decided_by: str = ""
    missing_reason: str = ""
    who: str = ""
    stand_in: bool = False
    reasoning: str = ""
    answers: dict[str, str] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)
    messages: list[ChatLine] = field(default_factory=list)
    #: The replies that could not be used.
    unused: str = ""
    #: Its place among all visits, by which a link names it.
    number: int = 0

    @property
    def outcomes(self) -> set[str]:
        calls = {attempt.outcome for attempt in self.attempts}
        return calls | ({"missing"} if self.decided_by == "missing" else set())

    @property
    def words(self) -> str:
        said = (text for each in self.messages for text in (each.content, each.reasoning))
        return "\n".join([self.reasoning, *self.answers.values(), *said, self.unused])


@cache
def _whole(value: object) -> int:
    return int(float(str(value or 0)))


def _rows(frame: pd.DataFrame) -> Iterator[Row]:
    names = [name for name in (*_READ, "who", "stand_in") if name in frame]
    for cells in zip(*(frame[name].to_list() for name in names), strict=True):
        yield dict(zip(names, cells, strict=True))


class Index:
    def __init__(self, paths: list[Path]) -> None:
        self._visits: dict[tuple[str, str, int, int], SeatPage] = {}
        self.notes: list[str] = []
        logs = self._add_tables(paths)
        for log in preferred_logs(logs):
            self._add_calls(log)
        if not self._visits:
            raise LabError("These files hold no answer and no call. Export them after some play.")
        if not logs and any(visit.decided_by == "llm" for visit in self._visits.values()):
            self.notes.append("There are no screens or replies here. Add llm_calls.jsonl.")
        self.visits = list(self._visits.values())
        self._complete_and_sort()
        self.images = {image.name: image for log in logs for image in log.parent.glob("images/*")}

    def _add_tables(self, paths: list[Path]) -> list[Path]:
        """Adds the answers and the messages, and returns the call logs that were found."""
        found, answers = skim(paths, _READ)
        self.notes += dict.fromkeys(found.notes)
        for row in _rows(answers):
            self._add_answer(row)
        for row in _rows(with_who(logged_messages(found))):
            visit = self._visit({**row, "decided_by": "", "missing_reason": ""})
            visit.messages.append(ChatLine(row["sent_at"], row["content"], row["reasoning"]))
        return found.call_logs

    def _visit(self, row: Row) -> SeatPage:
        session, seat = sys.intern(row["session_code"] or ""), row["participant_code"] or ""
        key = (session, seat, _whole(row.get("round_number")), _whole(row["page_index"]))
        visit = self._visits.get(key) or self._visits.setdefault(key, SeatPage(*key))
        for name in _ABOUT:
            if not getattr(visit, name) and (value := row.get(name)):
                setattr(visit, name, sys.intern(str(value)))
        if not visit.who:
            # A stand-in's words are its own, though the tables count it against the seat's holder.
            is_holder = "who" in row and not row["stand_in"]
            visit.who = sys.intern(row["who"] if is_holder else name_of(row["model"]))
        return visit

    def _add_answer(self, row: Row) -> None:
        visit = self._visit(row)
        visit.reasoning = visit.reasoning or row["reasoning"]
        visit.stand_in |= row["stand_in"]
        if row["field"]:
            visit.answers[row["field"]] = row["value"]

    def _add_calls(self, log: Path) -> None:
        for call, offset in calls_in(log, prompts=False):
            visit, cost = self._visit(call), call.get("cost_usd")
            attempt = Attempt(
                sys.intern(call["purpose"]),
                _whole(call["attempt"]),
                str(call["started_at"]),
                sys.intern(call["outcome"]),
                as_number(cost) if isinstance(cost, str) else cost,
                call if offset is None else (log, offset),
            )
            if all(attempt[:3] != other[:3] for other in visit.attempts):
                visit.attempts.append(attempt)
                if attempt.outcome != "accepted":
                    visit.unused += f"{call.get('reply') or ''}\n"

    def _complete_and_sort(self) -> None:
        """Sorts the pages. One that has only calls takes its group and cell from the others."""
        groups = {(v.seat, v.app, v.round_number): v.group for v in self.visits if v.group}
        cells = {v.session: v.cell for v in self.visits if v.cell}
        order: dict[str, int] = {}
        for visit in self.visits:
            order.setdefault(visit.session, len(order))
            visit.group = groups.get((visit.seat, visit.app, visit.round_number), visit.group)
            visit.cell = cells.get(visit.session, "")
        self.visits.sort(
            key=lambda v: (order[v.session], _whole(v.id_in_session), v.page_index, v.round_number)
        )
        for number, visit in enumerate(self.visits):
            visit.number = number

    def of_seat(self, visit: SeatPage) -> list[SeatPage]:
        return [v for v in self.visits if (v.session, v.seat) == (visit.session, visit.seat)]

    def of_group(self, visit: SeatPage) -> list[SeatPage]:
        """Returns the group's round, with every other in which its members met nobody else."""
        groups: dict[tuple[str, int, str], list[SeatPage]] = {}
        for each in self.visits:
            if each.session == visit.session:
                place = (each.app, each.round_number, each.group or each.seat)
                groups.setdefault(place, []).append(each)
        own = groups[visit.app, visit.round_number, visit.group or visit.seat]
        members = {each.seat for each in own}
        played = [v for some in groups.values() if {v.seat for v in some} <= members for v in some]
        return sorted(played, key=lambda each: (each.page_index, each.round_number))
