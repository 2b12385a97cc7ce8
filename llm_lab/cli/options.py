"""Declares the arguments that several commands share, and options that take a bounded number."""

from collections.abc import Callable, Sequence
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

# These take the place of the keys under [analysis] in a study file.
Outcomes = Annotated[
    Sequence[str],
    Parameter(
        name=("--outcome", "--outcomes"), help="A field to explain. Repeat it, or use commas."
    ),
]
Treatments = Annotated[
    Sequence[str],
    Parameter(
        name=("--treatment", "--treatments"),
        help="A column whose levels are compared. Repeat it, or use commas.",
    ),
]
Cluster = Annotated[str, Parameter(help="A column to cluster by, in place of all who ever meet.")]
Where = Annotated[
    Sequence[str],
    Parameter(metavar="EXPRESSION", help="Keep the rows where this holds. May be repeated."),
]
Base = Annotated[
    Sequence[str],
    Parameter(metavar="NAME=LEVEL", help="The level that a treatment's others are compared with."),
]
Controls = Annotated[
    Sequence[str],
    Parameter(help="A column to control for, such as round_number. Repeat it, or use commas."),
]
Define = Annotated[
    Sequence[str],
    Parameter(metavar="NAME=EXPRESSION", help="Add a column to the rounds. May be repeated."),
]

Benchmarks = Annotated[Path | None, Parameter(help="A file of human data or figures of your own.")]
JudgeQuestions = Annotated[Path | None, Parameter(help="A TOML file of questions to the judge.")]
JudgeCoded = Annotated[Path | None, Parameter(help="Your own codes, to compare the judge with.")]
Seed = Annotated[
    int,
    whole_number(0, 10**9),
    Parameter(help="The seed of the bootstrap, the topics and the judge (default: 1)."),
]
