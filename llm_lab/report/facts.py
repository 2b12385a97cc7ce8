"""Gathers what the data and the call logs tell of how a study was run."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from llm_bots.reporting.words import series
from llm_bots.results.calls import distinct_calls, messages_in
from llm_bots.results.files import Found
from llm_bots.results.loading import Results
from llm_bots.results.values import as_number, spelled_alike
from llm_bots.results.who import FOR_PEOPLE

#: The most prompts that the appendix prints.
MAX_PROMPTS = 60
#: The calls that it prints, with what their titles add.
_PURPOSES = {"form": "", "turn 1": ", a turn", "help": ", help for a person"}
#: Its tag is in the session's language.
_END_OF_A_SCREEN = re.compile(r"^</[^<>]+>$", re.MULTILINE)


@dataclass
class Calls:
    """Sums up one model's calls."""

    outcomes: Counter[str] = field(default_factory=Counter)
    #: When the first and the last call began.
    first: str = ""
    last: str = ""
    versions: set[str] = field(default_factory=set)
    sums: dict[str, float] = field(default_factory=dict)
    unpriced: int = 0

    def add(self, call: Mapping[str, Any]) -> None:
        self.outcomes[call["outcome"]] += 1
        began = str(call["started_at"])
        self.first, self.last = min(self.first or began, began), max(self.last, began)
        self.versions.add(call.get("model_version") or "")
        for name in ("input_tokens", "output_tokens", "cost_usd"):
            self.sums[name] = self.sums.get(name, 0) + (as_number(str(call.get(name))) or 0)
        self.unpriced += call.get("cost_usd") in (None, "") and call["outcome"] != "error"

    @property
    def dates(self) -> str:
        first, last = self.first[:10], self.last[:10]
        return f"on {first} (UTC)" if first == last else f"from {first} to {last} (UTC)"


class Facts:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.answers, self.forms = results.joined.answers, results.joined.forms
        self.manifests = list(results.found.manifests.values())
        self.calls: dict[str, Calls] = {}
        #: Each distinct text, with its place, in the order of the log.
        self.system_prompts: dict[str, str] = {}
        self.page_prompts: dict[str, str] = {}
        self.retry_prompt = ""
        self.has_more_prompts = False
        self._places: set[tuple[str, ...]] = set()
        sessions = set(self.forms["session_code"])
        for call in distinct_calls(_logs(results.found)):
            if call["session_code"] in sessions:
                self.calls.setdefault(call["model"], Calls()).add(call)
                self._note_prompt(call)

    def _note_prompt(self, call: Mapping[str, Any]) -> None:
        purpose, attempt = call.get("purpose") or "form", int(float(call["attempt"]))
        if purpose not in _PURPOSES or not (messages := messages_in(call)):
            return
        parts = str(call.get("cell") or "").split(", ")
        cell = ", ".join(part for part in parts if not part.startswith("model="))
        if messages[0]["role"] == "system":
            self._keep(self.system_prompts, messages[0]["content"], cell)
        if attempt == 1 or purpose == "help":
            place = (cell, f"{call.get('app')}, page {call.get('page')}", purpose)
            if place not in self._places:
                self._places.add(place)
                name = f"{place[1]}{_PURPOSES[purpose]}" + (f" ({cell})" if cell else "")
                self._keep(self.page_prompts, messages[-1]["content"], name)
        elif len(messages) > 3 and not _END_OF_A_SCREEN.search(messages[-1]["content"]):
            self.retry_prompt = self.retry_prompt or messages[-1]["content"]

    def _keep(self, prompts: dict[str, str], text: str, place: str) -> None:
        if text in prompts or len(prompts) < MAX_PROMPTS:
            prompts.setdefault(text, place)
        else:
            self.has_more_prompts = True

    @property
    def models(self) -> list[str]:
        """Lists the language models that held a seat of their own."""
        own = self.forms[_is_models_seat(self.forms) & ~self.forms["stand_in"].astype(bool)]
        return sorted(set(own["model"]) - {""})

    def of_model(self, model: str) -> pd.DataFrame:
        return self.answers[self.answers["model"] == model]

    @property
    def of_models(self) -> pd.DataFrame:
        return self.answers[_is_models_seat(self.answers)]

    @property
    def has_people(self) -> bool:
        return bool(is_persons_seat(self.forms).any())

    @property
    def helpers(self) -> str:
        """Names the models or rules that helped people."""
        return either(self.answers, "help_model")


def is_persons_seat(rows: pd.DataFrame) -> pd.Series:
    """Marks the rows of people's seats, even where the person handed the decision to a machine."""
    return (rows["kind"] == "human") | rows["who"].str.endswith(FOR_PEOPLE)


def _is_models_seat(rows: pd.DataFrame) -> pd.Series:
    return (rows["kind"] == "llm") & ~is_persons_seat(rows)


def _logs(found: Found) -> list[Path]:
    """Lists the call logs that were named, and those that lie beside a named export."""
    folders = {sheet.path.resolve().parent for sheet in found.sheets}
    folders |= {folder.parent for folder in folders if folder.name == "data"}
    beside = sorted(log for folder in folders for log in folder.glob("llm_calls*.jsonl"))
    return list(dict.fromkeys([*map(Path.resolve, found.call_logs), *beside]))


def values_of(rows: pd.DataFrame, name: str) -> list[str]:
    """Lists a setting's distinct values, in order. An empty one is among them."""
    values = {spelled_alike(str(cell)) for cell in rows[name].unique()} if name in rows else set()
    return sorted(values, key=lambda value: (as_number(value) or 0, value))


def either(rows: pd.DataFrame, name: str) -> str:
    return series(filter(None, values_of(rows, name)), "or")
