"""Keeps whatever may identify a respondent out of a package."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from llm_bots import checks
from llm_bots.errors import LabError, SettingError
from llm_bots.prompt.respondents import (
    TABLES,
    UNCHECKED,
    WORKBOOKS,
    Respondents,
    read_respondents,
)
from llm_bots.userfiles import column_names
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
    for file, table in _tables(manifests, [*copies, *code]):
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
    for file, table in _tables(manifests, copies):
        if table.tool or file.suffix.lower() in WORKBOOKS:
            table.save(file, partial(private.out_of_text, to=file))


def templates(manifests: Mapping[Path, Json]) -> list[Path]:
    """Finds the templates beside tables that a setting names by path, which no study copies."""
    beside = (path.with_suffix(".template.txt") for path, _ in _uses(manifests) if path.suffix)
    return [path for path in beside if path.is_file() and Path.cwd() in path.resolve().parents]


def _uses(manifests: Mapping[Path, Json]) -> Iterator[tuple[Path, list[str]]]:
    """Gives each persona that a cell names, with the columns that the cell allows."""
    for cell in (cell["settings"] for each in manifests.values() for cell in each["cells"]):
        allowed = checks.names(cell.get("llm_allow_columns", UNCHECKED))
        yield from ((Path(name), list(allowed)) for name in checks.names(cell["llm_persona"]))


def _tables(
    manifests: Mapping[Path, Json], files: Iterable[Path]
) -> Iterator[tuple[Path, Respondents]]:
    """Reads the tables of personas among the files, as the studies did."""
    uses = list(_uses(manifests))
    for file in (file for file in files if file.suffix.lower() in TABLES):
        is_listed = file.parent.name == "personas"
        names = (file.name, file.stem) if is_listed else (file.name,)
        own = [allowed for persona, allowed in uses if persona.name in names]
        try:
            if own or is_listed:
                yield file, read_respondents(file, [name for each in own for name in each])
        except SettingError:
            continue  # no table, so no seat was dealt a row of it
