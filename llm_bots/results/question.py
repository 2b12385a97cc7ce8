"""What a study asks of its data: its `[analysis]` table, or the same as flags."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.userfiles import read_text

_KEYS = ("outcomes", "treatments", "cluster")


@dataclass(frozen=True)
class Question:
    outcomes: tuple[str, ...] = ()
    treatments: tuple[str, ...] = ()
    cluster: str = ""


def names_in(texts: Iterable[str]) -> tuple[str, ...]:
    parts = (part.strip() for text in texts for part in text.split(","))
    return tuple(dict.fromkeys(filter(None, parts)))


def read_question(table: object) -> Question:
    if not isinstance(table, dict):
        raise SettingError.about("analysis", table, "It must be a table, such as [analysis].")
    names = {}
    for key, given in table.items():
        if key not in _KEYS:
            raise SettingError(f"analysis.{key}: No such key. {allowed(_KEYS, key)}")
        texts = given if isinstance(given, list) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise SettingError.about(f"analysis.{key}", given, "Give names, each in quotes.")
        names[key] = names_in(texts)
    if len(cluster := names.get("cluster", ())) > 1:
        raise SettingError.about("analysis.cluster", table["cluster"], "Name one column.")
    return Question(names.get("outcomes", ()), names.get("treatments", ()), "".join(cluster))


def question_of(folders: Iterable[Path], flags: Question) -> Question:
    """Each flag takes the place of that key in the studies' files."""
    asked = []
    for file in (folder / "study.toml" for folder in folders):
        try:
            if file.is_file():
                asked.append(read_question(tomllib.loads(read_text(file)).get("analysis", {})))
        except (tomllib.TOMLDecodeError, SettingError) as error:
            raise LabError(f"{file}: {error}") from None
    clusters = sorted({each.cluster for each in asked} - {""})
    if len(clusters) > 1 and not flags.cluster:
        raise LabError(f"The studies cluster by {' and by '.join(clusters)}. Give --cluster.")
    return Question(
        flags.outcomes or names_in(name for each in asked for name in each.outcomes),
        flags.treatments or names_in(name for each in asked for name in each.treatments),
        flags.cluster or "".join(clusters),
    )
