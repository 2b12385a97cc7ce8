"""Reads the folders that `llm-lab twin` writes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.files import KEY
from llm_bots.results.frames import stacked
from llm_bots.results.kinds import COUNT, checked
from llm_bots.results.sheets import read_sheets

SETTINGS, PAIRS, CALLS = "twin.json", "twins.csv", "llm_calls.jsonl"
#: They change a reply, and no prompt shows them.
UNSEEN_OPTIONS = ("llm_temperature", "llm_effort", "llm_thinking_budget")
_NEEDED = {*KEY, "app", "page", "field", "twin"}


@dataclass(frozen=True)
class Twins:
    folder: Path
    #: What the command was given, with the `model`.
    settings: dict[str, Any]
    #: Text, with a row for each field of each decision.
    pairs: pd.DataFrame

    @property
    def model(self) -> str:
        return str(self.settings["model"])


def apart_from_twins(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Gives the paths that are no folders of twins, and those that are."""
    paths = list(dict.fromkeys(paths))
    folders = [path for path in paths if (path / SETTINGS).is_file()]
    for folder in folders:
        if not ((folder / PAIRS).is_file() and (folder / CALLS).is_file()):
            raise LabError(f"The twins in {folder} are not finished. Run llm-lab twin again first.")
    if folders == paths:
        raise LabError(f"{folders[0]} holds twins only. Also name the downloads of their people.")
    return [path for path in paths if path not in folders], folders


def read_twins(folder: Path) -> Twins:
    try:
        settings = dict(json.loads((folder / SETTINGS).read_bytes()))
    except (ValueError, TypeError):
        settings = {}
    if "model" not in settings or not (sheets := read_sheets(folder / PAIRS, _NEEDED.issubset)):
        raise LabError(f"{SETTINGS} or {PAIRS} in {folder} has been changed. Ask the twins again.")
    pairs = stacked(sheets)
    pairs = pairs[pairs["field"] != ""]
    rounds = checked(folder / PAIRS, pairs["round_number"], COUNT)
    return Twins(folder, settings, pairs.assign(round_number=rounds))
