"""Declares what a game's analysis is given, and the parts that it hands to the report."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from llm_bots.reporting.judge import Judge

#: Begins the label of a printed row that is a part of the row above.
INDENT = "\u2003"


@dataclass(frozen=True)
class Table:
    #: The stem of its files, after the game's name.
    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    #: How the page and LaTeX show it, if not as `frame`. A column `panel` splits it into panels.
    printed: pd.DataFrame | None = None
    #: Whether `paper.tex` only names its CSV file, as for a table that nobody would read whole.
    is_for_reference: bool = False


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    #: Many panels take several figures.
    figures: list[Figure]
    note: str = ""


@dataclass(frozen=True)
class Remark:
    """Holds a paragraph, such as one that says why something is not in the report."""

    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class Listing:
    """Holds text that is shown letter for letter, such as a prompt."""

    title: str
    text: str


Part = Table | Picture | Remark | Listing


@dataclass(frozen=True)
class Extras:
    seed: int = 1
    judge: Judge | None = None
    #: The user's own human figures for this game: see `benchmarks.read_benchmarks`.
    benchmarks: pd.DataFrame = field(default_factory=pd.DataFrame)
