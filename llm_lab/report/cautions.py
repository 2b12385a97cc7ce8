"""Finds what a report's reader must be warned of."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from llm_bots.reporting.groups import counted
from llm_bots.results.loading import Results


def about_data(rows: pd.DataFrame) -> Iterator[str]:
    models = counted(rows[rows["kind"] == "llm"])
    for model, own in models[models["model_version"] != ""].groupby("model"):
        if len(counts := own["model_version"].value_counts().sort_index()) > 1:
            versions = ", ".join(f"{count:,} {name}" for name, count in counts.items())
            yield f"{model} changed its version, and its results pool them: {versions}."
    for who, own in rows.groupby("who"):
        if (share := 1 - own["counted"].mean()) > 0.05:
            yield f"{share:.0%} of the decisions of {who} are missing, spoiled or a stand-in's."


def about_wording(rows: pd.DataFrame) -> Iterator[str]:
    """Warns of a game's own tables, whose conditions do not tell every wording apart."""
    for (condition, who), own in counted(rows[rows["kind"] == "llm"]).groupby(["condition", "who"]):
        if own["prompt_hash"].nunique() > 1:
            yield f"The paper's tables pool sessions of {who} ({condition}) whose wording differs."


def about_files(results: Results) -> Iterator[str]:
    yield from results.notes
    if count := len(results.found.unfinished):
        yield (
            f"Participants who stopped before the last page: {count:,}. The rounds that they did "
            "not come through count as lost."
        )


def about_studies(manifests: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for study in manifests:
        if not study["complete"]:
            yield f"The study “{study['title']}” is not complete."
        if study["pilot"]:
            yield f"The study “{study['title']}” is a pilot."
