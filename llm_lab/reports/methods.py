"""The methods paragraph, and what a reader must be warned of."""

import json
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting.groups import ASKING, counted
from llm_bots.reporting.judge import Judge

_CALL = ("session_code", "participant_code", "page_index", "attempt", "started_at", "model")
_LIBRARIES = ("pandas", "scipy", "statsmodels", "scikit-learn")


def _beside(paths: list[Path], name: str) -> list[Path]:
    """The files of this name that belong to the exports."""
    files: set[Path] = set()
    for path in map(Path.resolve, paths):
        folder = path if path.is_dir() else path.parent
        files.update((folder.parent if folder.name == "data" else folder).glob(name))
        files.update(path.glob(f"*/{name}") if path.is_dir() else ())
    return sorted(files)


def read_calls(paths: list[Path], sessions: set[str], app: str | None = None) -> pd.DataFrame:
    calls = {}
    for file in _beside(paths, "llm_calls*.jsonl"):
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    call = json.loads(line) if line.strip() else {"session_code": None}
                    if call["session_code"] in sessions and app in (None, call.get("app")):
                        calls[tuple(call[name] for name in _CALL)] = call["outcome"]
                except (ValueError, KeyError, TypeError):
                    problem = f"{file}, line {number} is not a logged call."
                    raise LabError(f"{problem} Export it again, or move it away.") from None
    rows = [(*call, outcome) for call, outcome in calls.items()]
    return pd.DataFrame(rows, columns=[*_CALL, "outcome"])


def _listed(values: Iterable[str]) -> str:
    return " or ".join(sorted(set(values) - {""}))


def _counted(outcomes: Iterable[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(Counter(outcomes).items()))


def _dates(times: Iterable[str]) -> str:
    days = sorted({time[:10] for time in times})
    return f"on {days[0]} (UTC)" if len(days) == 1 else f"from {days[0]} to {days[-1]} (UTC)"


def paragraph(rows: pd.DataFrame, calls: pd.DataFrame, seed: int) -> str:
    used = [dict(settings) for settings in rows["settings"].unique()]
    names = dict.fromkeys(n for each in used for n in each if each[n] and n not in ASKING)
    design = "; ".join(f"{name} {_listed(each.get(name, '') for each in used)}" for name in names)
    sentences = [
        f"Methods. Sessions: {rows['session_code'].nunique():,}; "
        f"seats: {rows['subject'].nunique():,}. Settings: {design or 'not in the export'}. "
        "These counts are of all exported rows, with any practice and any extra seats."
    ]
    for who, own in rows.groupby("who"):
        missing, stand_ins = (own["decided_by"] == "missing").sum(), own["stand_in"].sum()
        sentences.append(
            f"{who}: of {len(own):,} decisions, {missing:,} ({missing / len(own):.1%}) were "
            f"missing and {stand_ins:,} ({stand_ins / len(own):.1%}) were made by a stand-in."
        )
        players = own[(own["kind"] == "llm") & (own["fallback"] == "") & (own["replaces"] == "")]
        if len(players):
            sentences += _about_model(players, calls[calls["model"].isin(players["model"])])
    holders = rows.loc[(rows["fallback"] == "") & (rows["replaces"] == ""), "model"]
    for model, own in calls[~calls["model"].isin(holders)].groupby("model"):
        sentences.append(
            f"{model} made no decision in a seat of its own; calls: {_counted(own['outcome'])}."
        )
    if (rows["kind"] == "baseline").any():
        sentences.append("A rule is a program that follows a formula, and no language model.")
    if (rows["decided_by"] == "replay").any():
        sentences.append("Replayed decisions stand under the model that first made them.")
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences.append(
        "Missing decisions and those of stand-ins (fallbacks and replacements) enter no result. "
        f"The analysis used {libraries}, with seed {seed}."
    )
    return " ".join(sentences)


def _about_model(rows: pd.DataFrame, calls: pd.DataFrame) -> list[str]:
    used = [dict(settings) for settings in rows["settings"].unique()]
    settings = [
        f"{name} {_listed(each.get(name) or 'not set' for each in used)}"
        for name in ASKING
        if name == "llm_temperature" or any(each.get(name) for each in used)
    ]
    sentences = [
        f"It answered as version {_listed(rows['model_version']) or 'unknown'}, "
        f"with {'; '.join(settings)}."
    ]
    if changes := _listed(rows["changes"]):
        sentences.append(f"Some calls departed from these settings: {changes}.")
    if calls.empty:
        return [
            *sentences,
            "Its dates are unknown, as no llm_calls.jsonl beside the data has them.",
        ]
    dates = _dates(calls["started_at"])
    return [*sentences, f"It was called {dates}; calls: {_counted(calls['outcome'])}."]


def data_warnings(rows: pd.DataFrame) -> list[str]:
    warnings = []
    models = counted(rows[rows["kind"] == "llm"])
    for model, own in models[models["model_version"] != ""].groupby("model"):
        if own["model_version"].nunique() > 1:
            versions = _counted(own["model_version"])
            warnings.append(f"{model} changed its version, and its results pool them: {versions}.")
    for (condition, who), own in models.groupby(["condition", "who"]):
        if own["prompt_hash"].nunique() > 1:
            warnings.append(f"{who} ({condition}) pools sessions whose prompt_hash differs.")
    for who, own in rows.groupby("who"):
        if (share := 1 - own["counted"].mean()) > 0.05:
            warnings.append(f"{share:.0%} of the decisions of {who} are missing or a stand-in's.")
    return warnings


def study_warnings(paths: list[Path]) -> list[str]:
    warnings = []
    for file in _beside(paths, "manifest.json"):
        try:
            study: dict[str, Any] = json.loads(file.read_bytes())
            title, is_complete, is_pilot = study["title"], study["complete"], study["pilot"]
        except (ValueError, KeyError, TypeError):
            continue  # another program's manifest
        if not is_complete:
            warnings.append(f"The study “{title}” is not complete.")
        if is_pilot:
            warnings.append(f"The study “{title}” is a pilot.")
    return warnings


def about_judge(judge: Judge) -> str:
    calls = [call for call in judge.calls() if call["model"] == judge.model]
    if not calls:
        return f"{judge.model} was named as the judge, and made no call."
    versions = _listed(call.get("model_version", "") for call in calls) or "unknown"
    cost = f"about ${sum(call['charged_usd'] for call in calls):.4f}"
    if any(call.get("cost_usd", 0) is None for call in calls):
        cost = "unknown"
    return (
        f"Tables marked model-labelled were labelled by {judge.model} (version {versions}) "
        f"{_dates(call['started_at'] for call in calls)}, with no temperature set. No person has "
        f"checked the labels. Calls: {_counted(call['outcome'] for call in calls)}; cost: {cost}. "
        f"Each call is in {judge.log.name}."
    )
