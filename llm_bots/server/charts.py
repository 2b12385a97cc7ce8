"""Makes the console's charts: a game's own, or else some for each answered field."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from math import ceil, isfinite
from typing import Any

from llm_bots.export.answers import english_labels
from llm_bots.export.columns import is_treatment_field
from llm_bots.journal import decisions
from llm_bots.otree_internals import fields
from llm_bots.settings.charts import Chart, Tally
from llm_bots.settings.games import game

logger = logging.getLogger("llm_bots")

_MAX_BARS = 11
_MAX_LABEL = 60
_MAX_TREATMENTS = 8


def charts(session: Any) -> list[dict[str, Any]]:
    made: list[Chart] = []
    for app in filter(fields.is_installed, session.config["app_sequence"]):
        try:
            own = game(app).charts
            made += own(session, _LazyTallies(session, app)) if own else _of_fields(session, app)
        except Exception as error:  # the seats and the buttons matter more
            logger.debug("The charts of %s failed", app, exc_info=True)
            made.append(Chart(f"The charts of {app} failed: {error!r}", "bars", [], {}))
    return [vars(chart) for chart in made]


class _LazyTallies(Sequence[Tally]):
    """Tallies that are counted when first read, as a game with its own queries needs none."""

    def __init__(self, session: Any, app: str) -> None:
        self._counted = cache(partial(_tallies, session, app, {}))

    def __getitem__(self, index: Any) -> Any:
        return self._counted()[index]

    def __len__(self) -> int:
        return len(self._counted())


def _tallies(session: Any, app: str, treatments: dict[tuple[str, int], Any]) -> list[Tally]:
    counts: Counter[tuple[str, int, str, str, Any, str, str]] = Counter()
    rows = decisions.count_answers(session.code, app, by_seat=bool(treatments))
    english = english_labels(app, session.config)
    for page, number, who, given, code, count in rows:
        treatment = treatments.get((code, number), "")
        for name, value, label in _answers(given):
            counts[page, number, name, who, value, english.get(label, label), treatment] += count
    return [Tally(*key[:5], count, *key[5:]) for key, count in counts.items()]


@lru_cache(maxsize=4096)
def _answers(given: str) -> list[tuple[str, Any, str]]:
    stored = json.loads(given) or {}
    if isinstance(stored, str):  # an earlier release's answer, which is JSON in its turn
        stored = {k: [v, ""] for k, v in json.loads(stored).items() if "explanation" not in k}
    return [
        (name, value, label)
        for name, (value, label) in stored.items()
        if value is not None and (not isinstance(value, float) or isfinite(value))
    ]


def _treatments(session: Any, app: str) -> dict[tuple[str, int], str]:
    """Return the treatment by participant code and round, from the first field named as one."""
    of_participants = (("participant", name) for name in fields.participant_fields())
    for model, name in (*fields.declared_fields(app), *of_participants):
        if is_treatment_field(name):
            values = fields.values_of(app, session, model, name)
            named = {key: f"{name} {value}" for key, value in values.items() if value is not None}
            if 0 < len(set(named.values())) <= _MAX_TREATMENTS:
                return named
    return {}


def _of_fields(session: Any, app: str) -> Iterator[Chart]:
    by_field: dict[tuple[str, str], list[Tally]] = {}
    for tally in _tallies(session, app, _treatments(session, app)):
        by_field.setdefault((tally.page, tally.field), []).append(tally)
    labels = {name: each.label for (_, name), each in fields.declared_fields(app).items()}
    own = [f"{key} {value}" for key, value in session.config.items() if is_treatment_field(key)]
    for (page, name), tallies in by_field.items():
        title = (
            f"{labels.get(name) or name.replace('_', ' ').capitalize()} ({', '.join([page, *own])})"
        )
        yield from _of_field(title, tallies)


def _of_field(title: str, tallies: Sequence[Tally]) -> Iterator[Chart]:
    is_numeric = all(type(tally.value) in (int, float) for tally in tallies)
    if is_numeric and len({tally.value for tally in tallies}) > _MAX_BARS:
        labels, place = _bins([tally.value for tally in tallies])
    else:
        in_order = sorted(tallies, key=lambda t: t.value if is_numeric else str(t.value))
        labels, place = list(dict.fromkeys(map(_in_words, in_order))), _in_words
    if len(labels) > _MAX_BARS + 1 or max(map(len, labels)) > _MAX_LABEL:
        return  # free text
    yield Chart(title, "bars", labels, Tally.counts(tallies, labels, place))
    rounds = sorted({tally.round_number for tally in tallies})
    # A few numbered options have no mean, as a scale has.
    are_options = len(labels) <= 3 and any(t.label not in ("", str(t.value)) for t in tallies)
    if len(rounds) > 1 and is_numeric and not are_options:
        yield Chart(f"{title}: mean", "lines", rounds, Tally.means(tallies, rounds), "Round")
    elif len(rounds) > 1:
        # Two options need one chart, as the shares add up to 1.
        for label in labels[-1:] if len(labels) <= 2 else labels:
            chose = [replace(t, value=place(t) == label) for t in tallies]
            shares = Tally.means(chose, rounds)
            yield Chart(f"{title}: share of “{label}”", "lines", rounds, shares, "Round")


def _in_words(tally: Tally) -> str:
    return tally.label or (f"{tally.value:g}" if type(tally.value) is float else str(tally.value))


def _bins(values: Sequence[float]) -> tuple[list[str], Callable[[Tally], str]]:
    span = max(values) - min(values)
    width = ceil(span / 10) if span >= 10 else span / 10

    def label(index: int) -> str:
        return f"{index * width:.6g}+"

    indexes = range(int(min(values) // width), int(max(values) // width) + 1)
    return list(dict.fromkeys(map(label, indexes))), lambda t: label(int(t.value // width))
