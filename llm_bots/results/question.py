"""Reads what a study asks of its data: its `[analysis]` table, or the same as flags."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.results.expressions import names_used
from llm_bots.toml_files import Several, Text, TomlTable, checked, read_toml, saying

ANY_OUTCOME = "all"


def names_in(texts: Iterable[str]) -> tuple[str, ...]:
    """Split texts at their commas, and keep each name once."""
    parts = (part.strip() for text in texts for part in text.split(","))
    return tuple(dict.fromkeys(filter(None, parts)))


def _as_pairs(given: object) -> object:
    """Read `NAME=VALUE`, or a list of such texts, as a table."""
    if isinstance(given, dict):
        return {k: str(int(v) if isinstance(v, bool) else v) for k, v in given.items()}
    pairs: dict[str, str] = {}
    for text in given if isinstance(given, list | tuple) else [given]:
        name, _, value = (part.strip() for part in str(text).partition("="))
        if not (name and value) or value.startswith("="):
            raise ValueError("Write a name, = and its value, as in arm=control or share=sent/10.")
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice. Remove one.")
    return pairs


def _as_margins(given: object) -> object:
    """Read `MARGIN` or `NAME=MARGIN`, or a list of them, as a table."""
    if isinstance(given, dict):
        return given
    margins: dict[str, str] = {}
    for text in given if isinstance(given, list | tuple) else [given]:
        name, _, value = (part.strip() for part in str(text).rpartition("="))
        if margins.setdefault(name or ANY_OUTCOME, value) != value:
            raise ValueError(f"{name or 'A margin for all outcomes'} is given twice. Remove one.")
    return margins


def _checked_expression(text: str) -> str:
    names_used(text)
    return text


def _checked_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("Give it a name of letters, digits and _.")
    return name


_Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    saying("Give names, each in quotes."),
    AfterValidator(names_in),
]
_Expression = Annotated[Text, AfterValidator(_checked_expression)]
_NewName = Annotated[str, AfterValidator(_checked_name)]
_Margin = Annotated[
    float,
    Field(gt=0, allow_inf_nan=False),
    saying("Give a number above 0 in the outcome's units, with a decimal point, as in offer=2.5."),
]


class StudyQuestion(TomlTable):
    """What to explain, by what, and in which rows."""

    outcomes: _Names = ()
    treatments: _Names = ()
    cluster: str = ""
    #: Conditions, all of which a row must meet.
    where: Several[_Expression] = []
    #: The level of a treatment with which its others are compared.
    base: Annotated[dict[str, str], BeforeValidator(_as_pairs)] = {}
    control: _Names = ()
    #: New columns, each of which may use those before it.
    define: Annotated[dict[_NewName, _Expression], BeforeValidator(_as_pairs)] = {}
    #: The largest gap from people that does not matter, by outcome or by `OUTCOME:TREATMENT`.
    margin: Annotated[dict[str, _Margin], BeforeValidator(_as_margins)] = {}

    def margin_of(self, outcome: str, treatment: str = "") -> float | None:
        """Finds the margin that fits best. That of a field holds for the share of each option."""
        names = (outcome, outcome.partition("=")[0])
        margins = {name.lower(): margin for name, margin in self.margin.items()}
        keys = (*(f"{name}:{treatment}" for name in names), *names, ANY_OUTCOME)
        return next((margins[key.lower()] for key in keys if key.lower() in margins), None)

    def require_margins_of(self, outcomes: Iterable[str], treatments: Iterable[str]) -> None:
        """Refuses a margin that is for none of these outcomes, or for no effect on one."""
        names = dict.fromkeys(name for each in outcomes for name in (each.partition("=")[0], each))
        known = [*names, *(f"{name}:{each}" for each in treatments for name in names)]
        for name in self.margin:
            if name.lower() not in (ANY_OUTCOME, *map(str.lower, known)):
                problem = "It is no outcome here, nor an effect on one."
                raise LabError(f"--margin {name}: {problem} {allowed(known, name)}")

    @field_validator("cluster", mode="before")
    @classmethod
    def _one_name(cls, given: object) -> str:
        if len(names := checked(_Names, given, "analysis.cluster")) > 1:
            raise ValueError("Name one column.")
        return "".join(names)


def require_narrower(margin: float, outcome: str, span: float) -> None:
    if margin >= span:
        raise LabError(
            f"--margin {margin:g} spans all values of {outcome}, so any model would pass. "
            f"Give it one in its own units, as in --margin {outcome}={span / 10:g}."
        )


def question_in_flags(**flags: str | Sequence[str]) -> StudyQuestion:
    """Check the command line's flags, which have the names of the table's keys."""
    given = {key: value if isinstance(value, str) else [*value] for key, value in flags.items()}
    try:
        question: StudyQuestion = checked(StudyQuestion, given)
    except SettingError as error:
        raise LabError(f"--{error}") from None
    return question


def question_of(
    folders: Iterable[Path], flags: StudyQuestion, registered: StudyQuestion | None = None
) -> StudyQuestion:
    """Joins the studies' questions. Each flag takes the place of that key in their files.

    A flag's `base`, `define` or `margin` takes the place only of the one with its name. What was
    `registered` holds where nothing else is given.
    """
    asked = []
    for file in filter(Path.is_file, (folder / "study.toml" for folder in folders)):
        table = read_toml(file).get("analysis", {})
        try:
            asked.append(checked(StudyQuestion, table, "analysis"))
        except SettingError as error:
            raise LabError(f"{file}: {error}") from None
    joined: dict[str, Any] = {}
    for key in ("outcomes", "treatments", "control"):
        joined[key] = getattr(flags, key) or names_in(n for q in asked for n in getattr(q, key))
    for key in ("cluster", "where"):
        joined[key] = getattr(flags, key) or _agreed(key, (getattr(q, key) for q in asked)) or ()
    for key in ("base", "define", "margin"):
        own, theirs = getattr(flags, key), [getattr(each, key) for each in asked]
        joined[key] = {
            name: own.get(name) or _agreed(key, (each.get(name) for each in theirs))
            for table in [*theirs, own]
            for name in table
        }
    for key, value in registered or ():
        joined[key] = value | joined[key] if isinstance(value, dict) else joined[key] or value
    joined["where"] = list(joined["where"])
    return StudyQuestion(**joined)


def _agreed(key: str, values: Iterable[Any]) -> Any:
    given = list(filter(None, values))
    if others := [value for value in given if value != given[0]]:
        raise LabError(f"The studies' {key} differs: {given[0]} and {others[0]}. Give --{key}.")
    return given[0] if given else None
