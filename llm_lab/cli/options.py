"""Declares the arguments that several commands share, and options that take a bounded number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token

from llm_bots import LabError, checks


def number(low: float, high: float) -> Parameter:
    return _checked_by(checks.number, low, high)


def whole_number(low: int, high: int) -> Parameter:
    return _checked_by(checks.whole_number, low, high)


def _checked_by(check: Callable[..., object], *limits: float) -> Parameter:
    def convert(_type: Any, tokens: Sequence[Token]) -> object:
        option = tokens[-1].keyword or ""
        return check({option: tokens[-1].value}, option, *limits)

    return Parameter(converter=convert)


def settings_in(changes: Sequence[str]) -> dict[str, str]:
    """Read the values of `--set` as keys and values."""
    for text in changes:
        if "=" not in text:
            raise LabError(f"--set {text}: Write KEY=VALUE, such as llm_temperature=1")
    pairs = (text.split("=", 1) for text in changes)
    return {key.strip(): value.strip() for key, value in pairs}


Budget = Annotated[float | None, number(0, 1e6), Parameter(metavar="USD")]
Changes = Annotated[Sequence[str], Parameter(name="--set", metavar="KEY=VALUE")]
Folder = Annotated[Path, Parameter(metavar="DIR")]
Participants = Annotated[int | None, whole_number(1, 10**6), Parameter(help="The session's size.")]
Sources = Annotated[list[Path], Parameter(help="Study folders, or a session's downloads.")]
Where = Annotated[
    Sequence[str],
    Parameter(metavar="EXPRESSION", help="Keep the rows where this holds. May be repeated."),
]


@Parameter(name="*")
@dataclass(frozen=True)
class Analysis:
    """Holds the flags that take the place of the keys under [analysis] in a study file.

    Args:
        outcomes: A field to explain. Repeat it, or use commas.
        treatments: A column whose levels are compared. Repeat it, or use commas.
        cluster: A column to cluster by, in place of all who ever meet.
        base: The level that a treatment's others are compared with.
        control: A column to control for, such as round_number. Repeat it, or use commas.
        define: Add a column to the rounds. May be repeated.
        margin: The largest gap from people that does not matter. May be repeated.
    """

    outcomes: Annotated[Sequence[str], Parameter(name=("--outcome", "--outcomes"))] = ()
    treatments: Annotated[Sequence[str], Parameter(name=("--treatment", "--treatments"))] = ()
    cluster: str = ""
    where: Where = ()
    base: Annotated[Sequence[str], Parameter(metavar="NAME=LEVEL")] = ()
    control: Sequence[str] = ()
    define: Annotated[Sequence[str], Parameter(metavar="NAME=EXPRESSION")] = ()
    margin: Annotated[Sequence[str], Parameter(metavar="[OUTCOME=]NUMBER")] = ()


NO_FLAGS = Analysis()
Registration = Annotated[
    Path | None,
    Parameter(metavar="FILE", help="A file of llm-lab register, if no study's folder has it."),
]
Benchmarks = Annotated[Path | None, Parameter(help="A file of human data or figures of your own.")]
JudgeQuestions = Annotated[Path | None, Parameter(help="A TOML file of questions to the judge.")]
JudgeCoded = Annotated[Path | None, Parameter(help="Your own codes, to compare the judge with.")]
Seed = Annotated[
    int,
    whole_number(0, 10**9),
    Parameter(help="The seed of resampling, the topics and the judge (default: 1)."),
]
