"""Compares what one case left behind with stock oTree and with the lab."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from benchmarks.same_app.allowed import ALLOWED, EMPTIED
from benchmarks.same_app.records import Case, Outcome, Place
from benchmarks.same_app.unanswered import is_a_stand_in

_SHOWN_BEFORE, _SHOWN_IN_ALL = 90, 200


@dataclass(frozen=True)
class Difference:
    place: Place
    stock: str | None
    lab: str | None

    def __str__(self) -> str:
        pairs = zip(self.stock or "", self.lab or "", strict=False)
        alike = takewhile(lambda pair: pair[0] == pair[1], pairs)
        start = max(0, len(list(alike)) - _SHOWN_BEFORE)
        stock, lab = (
            "no such cell" if text is None else repr(text[start : start + _SHOWN_IN_ALL])
            for text in (self.stock, self.lab)
        )
        return f"{', '.join(filter(None, self.place))}\n    stock: {stock}\n    lab:   {lab}"


@dataclass
class Verdict:
    case: Case
    cells: int
    #: Why a side could not be played to its end. The case then proves nothing.
    failures: list[str]
    #: What really happened under stock oTree.
    features: set[str]
    differences: list[Difference] = field(default_factory=list)
    #: How many cells needed each allowance.
    allowed: Counter[str] = field(default_factory=Counter)

    @property
    def is_same(self) -> bool:
        return not (self.failures or self.differences)


def compare(case: Case, stock: Outcome, lab: Outcome) -> Verdict:
    places = stock.cells | lab.cells
    sides = {"stock": stock, "lab": lab}
    failures = [f"{name}: {side.failure}" for name, side in sides.items() if side.failure]
    verdict = Verdict(case, len(places), failures, _features(stock))
    for place in places:
        expected, found, needed = stock.cells.get(place), lab.cells.get(place), []
        for allowed in ALLOWED:
            if found is not None and found != expected and allowed.applies_to(place):
                undone = allowed.undo(found)
                needed += [allowed.name] if undone != found else []
                found = undone
        initial = case.initials.get(place.column.rpartition(".")[2])
        is_emptied = found == "" and place in lab.unanswered
        if expected and is_emptied and is_a_stand_in(expected, initial):
            verdict.allowed[EMPTIED.name] += 1
        elif found == expected:
            verdict.allowed.update(needed)
        else:
            shown = lab.cells.get(place) if found is None else found
            verdict.differences.append(Difference(place, expected, shown))
    return verdict


def _features(outcome: Outcome) -> set[str]:
    calls = "\n".join(text for place, text in outcome.cells.items() if place.source == "calls")
    used = re.findall(r"(?m)^  used (.*)", calls)
    return {*outcome.events, *(feature for line in used for feature in line.split("; "))}
