"""Chooses what each of the viewer's pages shows. The pages have no script."""

from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from llm_bots.errors import LabError
from llm_bots.results.values import as_number
from llm_lab.templating import render
from llm_lab.tools.view import wording
from llm_lab.tools.view.index import Index, SeatPage

Query = Mapping[str, str]
_ROWS_A_PAGE, _VISITS_A_PAGE = 100, 50
#: Each filter's label, and the values that a visit has for it.
_FILTERS: dict[str, tuple[str, Callable[[SeatPage], Iterable[str]]]] = {
    "cell": ("Cell", lambda visit: [visit.cell]),
    "model": ("Decided by", lambda visit: [visit.who]),
    "round": ("Round", lambda visit: [str(visit.round_number)]),
    "outcome": ("Outcome", lambda visit: visit.outcomes),
    "field": ("Field", lambda visit: visit.answers),
}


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


def _steps(start: int, size: int, total: int) -> dict[str, int]:
    """Gives the start of the previous page and of the next, where there is one."""
    steps = {"Previous": max(start - size, 0), "Next": start + size}
    return {text: to for text, to in steps.items() if to != start and to < total}


class Pages:
    def __init__(self, index: Index, source: str) -> None:
        self._index, self._source = index, source
        self._filters = []
        for name, (label, values_of) in _FILTERS.items():
            values = {value for visit in index.visits for value in values_of(visit)} - {""}
            in_order = sorted(values, key=lambda value: (as_number(value) or 0, value))
            self._filters.append((name, label, in_order))

    def _page(self, template: str, title: str, **values: object) -> str:
        shared = {"source": self._source, "images": self._index.images}
        return render(template, title=title, **shared, **values)

    def error(self, error: Exception) -> str:
        return self._page("view_error.html", "That cannot be shown", error=error)

    def listing(self, query: Query) -> str:
        visits = self._matching(query)
        start = _position(query, "start", len(visits) + 1)
        return self._page(
            "view_list.html",
            "What was said",
            query=query,
            sought=query.get("search", "").strip(),
            notes=self._index.notes,
            filters=self._filters,
            totals=wording.totals(visits),
            visits=visits[start : start + _ROWS_A_PAGE],
            steps=_steps(start, _ROWS_A_PAGE, len(visits)),
        )

    def _matching(self, query: Query) -> list[SeatPage]:
        visits = self._index.visits
        for name, (_, values) in _FILTERS.items():
            if wanted := query.get(name):
                visits = [visit for visit in visits if wanted in values(visit)]
        low, high, field = _number(query, "low"), _number(query, "high"), query.get("field")
        if low is not None or high is not None:

            def is_within(visit: SeatPage) -> bool:
                values = [visit.answers[field]] if field else visit.answers.values()
                numbers = (n for n in map(as_number, values) if n is not None)
                return any(
                    (low is None or n >= low) and (high is None or n <= high) for n in numbers
                )

            visits = list(filter(is_within, visits))
        if sought := query.get("search", "").strip().lower():
            visits = [visit for visit in visits if sought in visit.words.lower()]
        return visits

    def _visit_in(self, query: Query) -> SeatPage:
        return self._index.visits[_position(query, "of", len(self._index.visits))]

    def seat(self, query: Query) -> str:
        visit = self._visit_in(query)
        return self._play(wording.seat(visit), self._index.of_seat(visit), query)

    def group(self, query: Query) -> str:
        visit = self._visit_in(query)
        return self._play(f"Group {visit.group}", self._index.of_group(visit), query)

    def _play(self, name: str, visits: list[SeatPage], query: Query) -> str:
        start = _position(query, "start", len(visits))
        pages = groupby(visits[start : start + _VISITS_A_PAGE], lambda v: (v.round_number, v.page))
        return self._page(
            "view_play.html",
            f"{name} of session {visits[0].session}",
            query=query,
            cell=visits[0].cell,
            totals=wording.totals(visits),
            on_each_page=[list(together) for _, together in pages],
            steps=_steps(start, _VISITS_A_PAGE, len(visits)),
        )

    def call(self, query: Query) -> str:
        visit = self._visit_in(query)
        attempt = visit.attempts[_position(query, "call", len(visit.attempts))]
        title = f"{wording.seat(visit)}, round {visit.round_number}: {visit.page}"
        return self._page(
            "view_call.html", title, visit=visit, attempt=attempt, call=attempt.read()
        )
