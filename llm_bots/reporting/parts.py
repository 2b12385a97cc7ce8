"""What a game's analysis is given, and what it hands to the report."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from llm_bots.reporting.judge import Judge


@dataclass(frozen=True)
class Table:
    #: The stem of its files, after the game's name.
    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    #: Many panels take several figures.
    figures: list[Figure]
    note: str = ""


@dataclass(frozen=True)
class Remark:
    """Says why something is not in the report."""

    text: str


Part = Table | Picture | Remark


@dataclass(frozen=True)
class Extras:
    seed: int = 1
    judge: Judge | None = None
    #: The user's own human figures for this game: see `benchmarks.read_benchmarks`.
    benchmarks: pd.DataFrame = field(default_factory=pd.DataFrame)
