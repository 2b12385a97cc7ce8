"""Writes what the package says of itself: its README and its codebook."""

import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from llm_bots.reporting.words import series
from llm_bots.results.loading import Results
from llm_lab.study.progress import counted
from llm_lab.tools.package.data import Data

_REWORDED = ", but its prompts are not compared, since private text was struck from them"


def readme(results: Results, data: Data, removed: Sequence[str], out: Path) -> str:
    manifests = results.found.manifests
    rows = [
        f"| `data/{folder.name}/` | The study “{_cell(each['title'])}”, played by "
        f"{_cell(series(each['models']))} in {counted(len(each['sessions']), 'session')}, with "
        f"{counted(each['totals']['calls'], 'logged call')}. It is replayed"
        f"{_REWORDED if folder.name in data.reworded else ''}. |"
        for folder, each in manifests.items()
    ]
    rows += [
        f"| `data/{name}/` | Exports of sessions that were played on a server. They are not "
        "replayed. |"
        for name in data.downloads.values()
    ]
    rows += [
        f"| `data/{name}/` | Twins: a model's answers to the decisions that people faced, with "
        "their screens, in `twins.csv` and `twin_agreement.csv`. They are replayed. |"
        for name in data.twins.values()
    ]
    made = sorted(
        {file.stem for file in out.glob("results/*/*") if file.suffix in (".csv", ".pdf")}
    )
    return Template(Path(__file__).with_name("README.md").read_text("utf-8")).substitute(
        title=_cell(series(each["title"] for each in manifests.values()) or series(results.apps)),
        python=".".join(platform.python_version_tuple()[:2]),
        system=platform.system(),
        data="\n".join(rows),
        emptied=f" These columns were emptied: {series(removed)}." if removed else "",
        made="\n".join(f"- `{name}`" for name in made),
    )


def _cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").replace("<", "\\<").split())


def codebook(results: Results) -> str:
    lines = [
        "# Codebook\n\nAn empty cell is a missing value. Yes and no are 1 and 0. Text that a "
        "spreadsheet would run as a formula starts with an added apostrophe. The files in `data/` "
        "use the same names, and each study's folder has a codebook of its own."
    ]
    factors = dict.fromkeys(results.joined.design.names, "A treatment or a setting of the session.")
    for name, table in results.labelled_tables().items():
        lines.append(f"\n## analysis/{name}.csv\n\n| Column | Meaning | Labels |\n|---|---|---|")
        for column in table.frame:
            meaning = table.meanings.get(column) or factors.get(column, "A field of the app.")
            labels = _labels(table.value_labels.get(column, {}))
            lines.append(f"| `{column}` | {_cell(meaning)} | {_cell(labels)} |")
    return "\n".join([*lines, ""])


def _labels(labels: Mapping[int, str]) -> str:
    return "; ".join(f"{value}: {label}" for value, label in sorted(labels.items()))
