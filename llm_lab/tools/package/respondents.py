"""Keeps whatever may identify a respondent out of a package."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from llm_bots.errors import LabError
from llm_bots.userfiles import column_names
from llm_lab.study.design.persona_tables import Uses, tables_among, uses_in, with_more_than_is_read
from llm_lab.study.messages import Json
from llm_lab.tools.package.private import Private


def require_none_identified(
    manifests: Mapping[Path, Json], code: Iterable[Path], included: Iterable[Path]
) -> None:
    """Refuses a table of personas that may identify people.

    A study may be older than the check of its tables, and an unused table was never checked.
    To empty the columns would not do, since the prompts in the call log hold their cells.
    """
    named = {path.name for path in included}
    copies = (file for folder in manifests for file in sorted(folder.glob("inputs/**/*")))
    vouched = set(column_names(name for _, names in _uses(manifests) for name in names))
    for file, table in tables_among([*copies, *code], _uses(manifests)):
        is_exempt = file.name in named or table.states_distributions
        if not is_exempt and (found := sorted(table.identifying_columns().keys() - vouched)):
            raise LabError(
                f"{file} may identify people, by the columns {', '.join(found)}. Take the file "
                "away if no study used it, or else run the study again without those columns. If "
                f"you may publish them, name your own {file.name} with --include."
            )


def keep_what_was_read(manifests: Mapping[Path, Json], package: Path, private: Private) -> None:
    """Rewrites the copies without a survey tool's columns or a workbook's other sheets."""
    copies = [*package.glob("data/*/inputs/**/*"), *package.glob("code/**/*")]
    for file, table in with_more_than_is_read(copies, _uses(manifests)).items():
        table.save(file, partial(private.out_of_text, to=file))


def templates(manifests: Mapping[Path, Json]) -> list[Path]:
    """Finds the templates beside tables that a setting names by path, which no study copies."""
    beside = (path.with_suffix(".template.txt") for path, _ in _uses(manifests) if path.suffix)
    return [path for path in beside if path.is_file() and Path.cwd() in path.resolve().parents]


def _uses(manifests: Mapping[Path, Json]) -> Uses:
    return uses_in(cell["settings"] for each in manifests.values() for cell in each["cells"])
