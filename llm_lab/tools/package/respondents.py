"""Keeps tables of respondents who could be identified out of a package."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from llm_bots import checks
from llm_bots.errors import LabError, SettingError
from llm_bots.prompt.identifiers import identifying_columns
from llm_bots.prompt.personas import states_distributions
from llm_bots.userfiles import read_any_table
from llm_lab.study.messages import Json


def require_none_identified(
    manifests: Mapping[Path, Json], code: Iterable[Path], included: Iterable[Path]
) -> None:
    """Refuses a table of personas that may identify people.

    A study may be older than the check of its tables, and an unused table was never checked.
    To empty the columns would not do, since the prompts in the call log hold their cells.
    """
    cells = [cell["settings"] for manifest in manifests.values() for cell in manifest["cells"]]
    used = {Path(name).name for each in cells for name in checks.names(each["llm_persona"])}
    vouched = {
        name.lower().replace(" ", "_")
        for each in cells
        for name in checks.names(each.get("llm_allow_columns", ""))
    }
    named = {path.name for path in included}
    copies = (file for folder in manifests for file in sorted(folder.glob("inputs/**/*")))
    for file in (*copies, *code):
        is_a_table = file.suffix.lower() == ".csv" and file.name not in named
        is_of_personas = file.parent.name == "personas" or file.name in used
        if is_a_table and is_of_personas and (found := sorted(_columns_of(file) - vouched)):
            raise LabError(
                f"{file} may identify people, by the columns {', '.join(found)}. Take the file "
                "away if no study used it, or else run the study again without those columns. If "
                f"you may publish them, name your own {file.name} with --include."
            )


def _columns_of(file: Path) -> set[str]:
    try:
        rows = read_any_table(file)
    except SettingError:
        return set()  # no table, so no seat was dealt a row of it
    return set() if states_distributions(rows) else set(identifying_columns(rows))
