"""The viewer's pages. They have no script, and every text in them is escaped."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from itertools import groupby
from pathlib import Path
from urllib.parse import urlencode

from llm_bots.errors import LabError
from llm_bots.results.calls import messages_in
from llm_bots.results.values import as_number
from llm_lab.study.progress import counted, dollars
from llm_lab.tools.view.index import Attempt, Index, Row, Visit

Query = Mapping[str, str]
_ROWS_A_PAGE, _VISITS_A_PAGE, _EXCERPT = 100, 50, 240
#: Each filter's label, and the values that a visit has for it.
_FILTERS: dict[str, tuple[str, Callable[[Visit], Iterable[str]]]] = {
    "cell": ("Cell", lambda visit: [visit.cell]),
    "model": ("Decided by", lambda visit: [visit.who]),
    "round": ("Round", lambda visit: [str(visit.round_number)]),
    "outcome": ("Outcome", lambda visit: visit.outcomes),
    "field": ("Field", lambda visit: visit.answers),
}


def _link(path: str, text: str, **query: object) -> str:
    return f'<a href="{path}?{escape(urlencode(query))}">{escape(text)}</a>'


def _number(query: Query, name: str) -> float | None:
    if not (text := query.get(name, "").strip()):
        return None
    if (number := as_number(text)) is None:
        raise LabError(f"{text[:40]!r} is not a number. Go back, and type one such as 12.5.")
    return number


def _position(query: Query, name: str, count: int) -> int:
    number = _number(query, name) or 0
    if not 0 <= number < count:
        raise LabError("There is no such page. Go back to the list.")
    return int(number)


def _cost(attempts: list[Attempt]) -> str:
    costs = [each.cost_usd for each in attempts if each.cost_usd is not None]
    if not attempts:
        return ""
    unpriced = len(attempts) - len(costs)
    if not costs:
        return "cost unknown"
    return dollars(sum(costs)) + (f" and {unpriced:,} unpriced" if unpriced else "")


def _totals(visits: list[Visit]) -> str:
    attempts = [attempt for visit in visits for attempt in visit.attempts]
    parts = [counted(len(visits), "page"), counted(len(attempts), "call"), _cost(attempts)]
    return ", ".join(filter(None, parts))


def _seat_name(visit: Visit) -> str:
    return f"P{visit.id_in_session}" if visit.id_in_session else visit.seat or "No seat"


def _decider(visit: Visit) -> str:
    return visit.who + (" (stand-in)" if visit.stand_in else "")


def _answer(visit: Visit) -> str:
    given = [f"{name}: {value}" for name, value in visit.answers.items() if value]
    if visit.missing_reason or visit.decided_by == "missing":
        given.append(f"missing: {visit.missing_reason or 'reason unknown'}")
    return "; ".join(given)


def _excerpt(text: str, sought: str) -> str:
    found = text.lower().find(sought.lower()) if sought else -1
    start = max(found - _EXCERPT // 3, 0)
    end = start + _EXCERPT + len(sought)
    html = escape(text[start:end])
    if found >= 0:
        after = found + len(sought)
        pieces = (text[start:found], text[found:after], text[after:end])
        html = "{}<mark>{}</mark>{}".format(*map(escape, pieces))
    return "…" * bool(start) + html + "…" * (len(text) > end)


def _pager(path: str, query: Query, start: int, size: int, total: int) -> str:
    steps = [("Previous", max(start - size, 0), start > 0), ("Next", start + size, True)]
    links = [
        _link(path, text, **{**query, "start": to}) for text, to, has in steps if has and to < total
    ]
    return f"<nav>{' '.join(links)}</nav>"


class Pages:
    def __init__(self, index: Index, title: str) -> None:
        self._index, self._title = index, title
        self._numbers = {id(visit): number for number, visit in enumerate(index.visits)}
        self._style = Path(__file__).with_name("viewer.css").read_text("utf-8")
        self._options = {
            name: sorted(
                {value for visit in index.visits for value in values(visit)} - {""},
                key=lambda value: (as_number(value) or 0, value),
            )
            for name, (_, values) in _FILTERS.items()
        }

    def framed(self, heading: str, body: str) -> str:
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(heading)}</title><style>{self._style}</style>"
            f'<header><a href="/">{escape(self._title)}</a></header>'
            f"<h1>{escape(heading)}</h1>{body}</html>"
        )

    def listing(self, query: Query) -> str:
        visits, sought = self._matching(query), query.get("search", "").strip()
        start = _position(query, "start", len(visits) + 1)
        headings = ("Cell", "Seat", "Group", "Round", "Page", "Decided by", "Answer", "Said")
        head = "".join(f"<th>{name}</th>" for name in (*headings, "Calls", "Cost"))
        rows = "\n".join(self._row(v, sought) for v in visits[start : start + _ROWS_A_PAGE])
        notes = "".join(f'<p class="warning">{escape(note)}</p>' for note in self._index.notes)
        return self.framed(
            "What was said",
            f'{notes}{self._form(query)}<p id="totals">{_totals(visits)}</p>'
            f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
            + _pager("/", query, start, _ROWS_A_PAGE, len(visits)),
        )

    def _matching(self, query: Query) -> list[Visit]:
        visits = self._index.visits
        for name, (_, values) in _FILTERS.items():
            if wanted := query.get(name):
                visits = [visit for visit in visits if wanted in values(visit)]
        low, high, field = _number(query, "low"), _number(query, "high"), query.get("field")
        if low is not None or high is not None:

            def is_within(visit: Visit) -> bool:
                values = [visit.answers[field]] if field else visit.answers.values()
                numbers = (n for n in map(as_number, values) if n is not None)
                return any(
                    (low is None or n >= low) and (high is None or n <= high) for n in numbers
                )

            visits = list(filter(is_within, visits))
        if sought := query.get("search", "").strip().lower():
            visits = [visit for visit in visits if sought in visit.words.lower()]
        return visits

    def _form(self, query: Query) -> str:
        controls = []
        for name, (label, _) in _FILTERS.items():
            options = "".join(
                f'<option value="{escape(value)}"{" selected" * (value == query.get(name))}>'
                f"{escape(value or 'All')}</option>"
                for value in ["", *self._options[name]]
            )
            controls.append(f'<label>{label}<select name="{name}">{options}</select></label>')
        for name, label in (("low", "From"), ("high", "To"), ("search", "Search")):
            value = escape(query.get(name, ""))
            controls.append(f'<label>{label}<input name="{name}" value="{value}"></label>')
        return f'<form action="/">{"".join(controls)}<button>Show</button></form>'

    def _to_play(self, path: str, text: str, visit: Visit) -> str:
        return _link(path, text, of=self._numbers[id(visit)])

    def _row(self, visit: Visit, sought: str) -> str:
        said = "\n".join([visit.reasoning, *(each.content for each in visit.messages)]).strip()
        if sought.lower() not in said.lower():
            said = visit.words.strip()
        outcomes = [attempt.outcome for attempt in visit.attempts]
        cells = [
            escape(visit.cell.partition(", model=")[0] or visit.session),
            self._to_play("/seat", _seat_name(visit), visit),
            self._to_play("/group", visit.group, visit) if visit.group else "",
            *map(escape, (str(visit.round_number), visit.page, _decider(visit))),
            _excerpt(_answer(visit), ""),
            _excerpt(said, sought),
            _excerpt(", ".join(outcomes), ""),
            _cost(visit.attempts),
        ]
        return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"

    def _visit_in(self, query: Query) -> Visit:
        return self._index.visits[_position(query, "of", len(self._index.visits))]

    def seat(self, query: Query) -> str:
        visit = self._visit_in(query)
        return self._play("/seat", _seat_name(visit), self._index.of_seat(visit), query)

    def group(self, query: Query) -> str:
        visit = self._visit_in(query)
        return self._play("/group", f"Group {visit.group}", self._index.of_group(visit), query)

    def _play(self, path: str, name: str, visits: list[Visit], query: Query) -> str:
        start = _position(query, "start", len(visits))
        html = [f"<p>{escape(visits[0].cell)}</p><p>{_totals(visits)}</p>"]
        some = visits[start : start + _VISITS_A_PAGE]
        told: dict[str, list[Row]] = {}
        for (number, page), on_page in groupby(some, lambda v: (v.round_number, v.page)):
            together = list(on_page)
            html.append(f"<h2>Round {number}: {escape(page)}</h2>{_talk(together)}")
            html += [self._article(visit, told) for visit in together]
        html.append(_pager(path, query, start, _VISITS_A_PAGE, len(visits)))
        return self.framed(f"{name} of session {visits[0].session}", "\n".join(html))

    def _article(self, visit: Visit, told: dict[str, list[Row]]) -> str:
        """`told` keeps each seat's last system message, which is shown only when it changes."""
        about = [self._to_play("/seat", _seat_name(visit), visit), escape(visit.role)]
        about.append(escape(_decider(visit)))
        if visit.group:
            about.append(self._to_play("/group", f"group {visit.group}", visit))
        html = [f"<h3>{', '.join(filter(None, about))}</h3>"]
        for position, attempt in enumerate(visit.attempts):
            call = attempt.read()
            messages = messages_in(call)
            if (system := [m for m in messages if m["role"] == "system"]) != told.get(visit.seat):
                told[visit.seat] = system
                html += self._messages(system, "System message, with any instructions")
            # What came before the last message stands on the seat's earlier pages.
            html += self._messages(messages[-1:], "Screen")
            whole = _link("/call", "whole prompt", of=self._numbers[id(visit)], call=position)
            html += _reply(attempt, call, whole)
        if answer := _answer(visit):
            html.append(f'<p class="answer">{escape(answer)}</p>')
        if visit.reasoning:
            html.append(f'<p class="said">{escape(visit.reasoning)}</p>')
        return f"<article>{''.join(html)}</article>"

    def _messages(self, messages: list[Row], label: str = "") -> Iterator[str]:
        for message in messages:
            names = [image["name"] for image in message.get("images", ())]
            images = "".join(
                f'<img alt="An image that was sent" src="/image?{escape(urlencode({"name": n}))}">'
                for n in names
                if n in self._index.images
            )
            title = escape(label or message["role"].capitalize())
            text = escape(message["content"])
            yield f"<details open><summary>{title}</summary><pre>{text}</pre>{images}</details>"

    def call(self, query: Query) -> str:
        visit = self._visit_in(query)
        attempt = visit.attempts[_position(query, "call", len(visit.attempts))]
        call, back = attempt.read(), self._to_play("/seat", "this seat's play", visit)
        html = [*self._messages(messages_in(call)), *_reply(attempt, call, back)]
        for name, title in (("sent", "The rest of the request"), ("raw", "The whole response")):
            value = call.get(name) or ""
            text = escape(value if isinstance(value, str) else json.dumps(value, indent=1))
            html.append(f"<details><summary>{title}</summary><pre>{text}</pre></details>")
        heading = f"{_seat_name(visit)}, round {visit.round_number}: {visit.page}"
        return self.framed(heading, "".join(html))


def _talk(visits: list[Visit]) -> str:
    said = [(message, visit) for visit in visits for message in visit.messages]
    return "".join(
        f'<p class="said"><b>{escape(_seat_name(visit))}</b> {escape(message.content)}</p>'
        for message, visit in sorted(said, key=lambda pair: pair[0].sent_at)
        if message.content
    )


def _reply(attempt: Attempt, call: Row, link: str) -> Iterator[str]:
    turn, number = divmod(attempt.number, 1000)
    is_turn = str(call.get("purpose")).startswith("turn")
    name = f"Turn {turn}, attempt {number}" if is_turn else f"Attempt {attempt.number}"
    facts = [name, attempt.outcome, call["model"]]
    if call.get("input_tokens"):
        facts.append(f"{call['input_tokens']} tokens in and {call.get('output_tokens')} out")
    kind = "reply" if attempt.outcome == "accepted" else "reply unused"
    yield f'<div class="{kind}"><p>{escape(", ".join([*facts, _cost([attempt])]))}; {link}</p>'
    for name in ("thinking", "reply", "error"):
        if text := call.get(name):
            label = "" if name == "reply" else f"<b>{name.capitalize()}:</b> "
            yield f"<pre>{label}{escape(str(text))}</pre>"
    yield "</div>"
