"""Defines the charts that a game can have the console draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

_WHO = {
    "human": "people",
    "llm": "models",
    "baseline": "rules",
    "agent": "agents",
    "replay": "replayed",
}


@dataclass(frozen=True)
class Chart:
    """A bar or line chart for the console."""

    title: str
    kind: Literal["bars", "lines"]
    #: The labels along the bottom.
    labels: Sequence[str | int]
    #: Each series by its name, with a value for each label. `None` leaves a gap.
    series: Mapping[str, Sequence[float | None]]
    #: What the labels are, such as "Period".
    across: str = ""
    #: For each label, a word to stand above it, or "".
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Tally:
    """How often one answer has been given."""

    page: str
    round_number: int
    field: str
    decided_by: str
    value: Any
    count: int
    #: The option's words, if the field has options.
    label: str = ""
    treatment: str = ""

    @property
    def who(self) -> str:
        """The name of a series, such as "people" or "models, high"."""
        return ", ".join(filter(None, (_WHO[self.decided_by], self.treatment)))

    @staticmethod
    def counts(
        tallies: Iterable["Tally"], labels: Sequence[Any], place: Callable[["Tally"], Any]
    ) -> dict[str, list[int]]:
        """Count the answers that `place` puts at each label, in a series for each `who`."""
        series: dict[str, dict[Any, int]] = {}
        for tally in tallies:
            series.setdefault(tally.who, dict.fromkeys(labels, 0))[place(tally)] += tally.count
        return {who: list(series[who].values()) for who in sorted(series)}

    @staticmethod
    def means(tallies: Iterable["Tally"], rounds: Sequence[int]) -> dict[str, list[float | None]]:
        """Average the answers in each of these rounds, in a series for each `who`."""
        sums: dict[tuple[str, int], tuple[float, int]] = {}
        for tally in tallies:
            total, count = sums.get(key := (tally.who, tally.round_number), (0, 0))
            sums[key] = (total + tally.value * tally.count, count + tally.count)
        means = {key: total / count for key, (total, count) in sums.items()}
        return {who: [means.get((who, number)) for number in rounds] for who, _ in sorted(means)}
