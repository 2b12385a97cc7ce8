"""Each seat's pages, small enough to hold and to search. Prompts stay in the log."""

import csv
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from llm_bots.errors import LabError
from llm_bots.reporting.groups import PEOPLE
from llm_bots.reporting.sheets import as_typed
from llm_bots.results.calls import call_in, csv_calls, preferred_logs
from llm_bots.results.files import files_under
from llm_bots.results.loading import Results

Row = Mapping[str, Any]
_PLACE = {"session_code", "participant_code", "round_number", "page_index", "decided_by"}
_ABOUT = ("app", "page", "cell", "group", "role", "id_in_session", "decided_by", "missing_reason")
_ANSWER = (*_PLACE, *_ABOUT, "model", "reasoning", "fallback", "replaces", "field", "value")
_READ = {*_ANSWER, "content", "sent_at"}


class Attempt(NamedTuple):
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
        with log.open("rb") as lines:
            lines.seek(offset)
            call = call_in(lines.readline(), f"{log}, byte {offset:,}")
        if str(call["started_at"]) != self.started_at:
            raise LabError(f"{log} has changed. Start llm-lab view again.")
        return call


class Message(NamedTuple):
    sent_at: str
    content: str
    reasoning: str


@dataclass(slots=True)
class Visit:
    """One seat on one page."""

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
    messages: list[Message] = field(default_factory=list)
    #: The replies that could not be used.
    unused: str = ""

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


@cache
def _shared(value: object) -> str:
    """One copy of a text that many rows have."""
    return as_typed(str(value))


class Index:
    def __init__(self, paths: list[Path]) -> None:
        self._visits: dict[tuple[str, str, int, int], Visit] = {}
        self.notes: list[str] = []
        files = files_under(paths)
        logs = [file for file in files if file.name.lower().startswith("llm_calls")]
        if not self._add_as_exported(files):
            self._visits.clear()
            self._add_results(Results(paths))
        for log in preferred_logs(logs):
            self._add_calls(log)
        if not self._visits:
            raise LabError("These files hold no answer and no call. Export them after some play.")
        if not logs and any(visit.decided_by == "llm" for visit in self._visits.values()):
            self.notes.append("There are no screens or replies here. Add llm_calls.jsonl.")
        self.visits = list(self._visits.values())
        self._complete_and_sort()
        self.images = {image.name: image for log in logs for image in log.parent.glob("images/*")}

    def _visit(self, row: Row) -> Visit:
        session, seat = sys.intern(row["session_code"] or ""), row["participant_code"] or ""
        key = (session, seat, _whole(row.get("round_number")), _whole(row["page_index"]))
        visit = self._visits.get(key) or self._visits.setdefault(key, Visit(*key))
        for name in _ABOUT:
            if not getattr(visit, name) and (value := row.get(name)):
                setattr(visit, name, _shared(value))
        if not visit.who:
            visit.who = _shared(row["model"] or PEOPLE).replace("baseline:", "Rule: ")
        return visit

    def _add_answer(self, row: Row) -> None:
        visit = self._visit(row)
        visit.reasoning = visit.reasoning or as_typed(row["reasoning"])
        visit.stand_in |= bool(row["fallback"] or row["replaces"])
        if name := row.get("field"):
            visit.answers[sys.intern(name)] = as_typed(row["value"])

    def _add_message(self, row: Row) -> None:
        content, reasoning = (as_typed(row[name]) for name in ("content", "reasoning"))
        visit = self._visit({**row, "decided_by": "", "missing_reason": ""})
        if (message := Message(row["sent_at"], content, reasoning)) not in visit.messages[-200:]:
            visit.messages.append(message)

    def _add_as_exported(self, files: list[Path]) -> bool:
        """Streams the lab's own files, which is quick. False if `Results` has to read them."""
        named = {
            kind: [file for file in files if file.name.lower().startswith(f"llm_{kind}")]
            for kind in ("answers", "messages")
        }
        tables = {file.parent for file in files if not file.name.lower().startswith("llm_calls")}
        covered = {file.parent for file in named["answers"]}
        if tables - covered - {folder / "data" for folder in covered}:
            return False
        try:
            for row in _rows(named["answers"]):
                self._add_answer(row)
            for row in _rows(named["messages"]):
                self._add_message(row)
        except (KeyError, ValueError, csv.Error):
            return False
        return True

    def _add_results(self, results: Results) -> None:
        self.notes += results.notes
        answers = results.joined.answers
        for row in answers[list(dict.fromkeys(_ANSWER))].to_dict("records"):
            self._add_answer(row)
        for sheet in results.found.of_kind("messages"):
            for row in sheet.cells.to_dict("records"):
                self._add_message(row)

    def _add_calls(self, log: Path) -> None:
        calls = _lines(log) if log.suffix == ".jsonl" else ((c, c) for c in csv_calls(log))
        for call, source in calls:
            visit, cost = self._visit(call), call.get("cost_usd")
            attempt = Attempt(
                _whole(call["attempt"]),
                str(call["started_at"]),
                sys.intern(call["outcome"]),
                None if cost in (None, "") else float(str(cost).replace(",", ".")),
                source,
            )
            if all(attempt[:2] != other[:2] for other in visit.attempts):
                visit.attempts.append(attempt)
                if attempt.outcome != "accepted":
                    visit.unused += f"{call.get('reply') or ''}\n"

    def _complete_and_sort(self) -> None:
        """A page with calls and no answer takes its group and cell from the seat's other pages."""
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

    def of_seat(self, visit: Visit) -> list[Visit]:
        return [v for v in self.visits if (v.session, v.seat) == (visit.session, visit.seat)]

    def of_group(self, visit: Visit) -> list[Visit]:
        """The group's round, with every other round in which its members met nobody else."""
        groups: dict[tuple[str, int, str], list[Visit]] = {}
        for each in self.visits:
            if each.session == visit.session:
                place = (each.app, each.round_number, each.group or each.seat)
                groups.setdefault(place, []).append(each)
        own = groups[visit.app, visit.round_number, visit.group or visit.seat]
        members = {each.seat for each in own}
        played = [v for some in groups.values() if {v.seat for v in some} <= members for v in some]
        return sorted(played, key=lambda each: (each.page_index, each.round_number))


def _rows(files: Iterable[Path]) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    for file in files:
        with file.open(encoding="utf-8-sig", newline="") as text:
            rows = csv.reader(text)
            if not set(header := next(rows, [])) >= _PLACE:
                raise ValueError("A spreadsheet has saved it.")
            names = [name for name in header if name in _READ]
            picked, decided_by = itemgetter(*map(header.index, names)), header.index("decided_by")
            for cells in rows:
                if len(cells) != len(header) or not cells[decided_by]:
                    raise ValueError("It has a row that is no decision.")
                yield dict(zip(names, picked(cells), strict=True))


def _lines(log: Path) -> Iterator[tuple[Row, tuple[Path, int] | Row]]:
    offset = 0
    with log.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                yield call_in(_without_prompt(line), f"{log}, line {number}"), (log, offset)
            offset += len(line)


def _without_prompt(line: bytes) -> bytes:
    """Prompts are most of a log. In a JSON string each quote is escaped, so these two are keys."""
    start, end = line.find(b', "messages": ['), line.rfind(b'], "sent": ')
    return line[:start] + line[end + 1 :] if 0 < start < end else line
