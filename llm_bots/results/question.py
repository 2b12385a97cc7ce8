"""Reads what a study asks of its data: its `[analysis]` table, or the same as flags."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, field_validator

from llm_bots.errors import LabError, SettingError
from llm_bots.toml_files import TomlTable, checked, read_toml, saying


def names_in(texts: Iterable[str]) -> tuple[str, ...]:
    """Split texts at their commas, and keep each name once."""
    parts = (part.strip() for text in texts for part in text.split(","))
    return tuple(dict.fromkeys(filter(None, parts)))


_Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    saying("Give names, each in quotes."),
    AfterValidator(names_in),
]


class StudyQuestion(TomlTable):
    """The outcomes to explain, the treatments to compare, and the column to cluster by."""

    outcomes: _Names = ()
    treatments: _Names = ()
    cluster: str = ""

    @field_validator("cluster", mode="before")
    @classmethod
    def _one_name(cls, given: object) -> str:
        if len(names := checked(_Names, given, "analysis.cluster")) > 1:
            raise ValueError("Name one column.")
        return "".join(names)


def question_of(folders: Iterable[Path], flags: StudyQuestion) -> StudyQuestion:
    """Joins the studies' questions. Each flag takes the place of that key in their files."""
    asked = []
    for file in filter(Path.is_file, (folder / "study.toml" for folder in folders)):
        table = read_toml(file).get("analysis", {})
        try:
            asked.append(checked(StudyQuestion, table, "analysis"))
        except SettingError as error:
            raise LabError(f"{file}: {error}") from None
    clusters = sorted({each.cluster for each in asked} - {""})
    if len(clusters) > 1 and not flags.cluster:
        raise LabError(f"The studies cluster by {' and by '.join(clusters)}. Give --cluster.")
    return StudyQuestion(
        outcomes=flags.outcomes or names_in(name for each in asked for name in each.outcomes),
        treatments=flags.treatments or names_in(name for each in asked for name in each.treatments),
        cluster=flags.cluster or "".join(clusters),
    )
