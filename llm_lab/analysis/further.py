"""Finds a study's further respondents: the seats that were asked just as some twins were."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd

from llm_bots.errors import SettingError
from llm_bots.prompt.respondents import TABLES, read_respondents
from llm_bots.reporting.respondents import respondents_in
from llm_bots.results.calls import distinct_calls, messages_in
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.twins import CALLS, UNSEEN_OPTIONS, Twins
from llm_bots.results.values import as_text, number_in, spelled_alike
from llm_bots.settings.shared import DEFAULTS
from llm_lab.analysis.distributions import condition_of
from llm_lab.analysis.inference import LEVEL
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.predictions import NoAssistance, as_keys, pairs_behind

#: The last two show in a prompt, but a message had better name them than quote it.
_OPTIONS = (*UNSEEN_OPTIONS, "llm_method", "llm_field_names")
#: Fewer prompts of a condition may share a line by chance, such as one with a drawn number.
_FEWEST_PROMPTS = 5


@dataclass
class _Lines:
    """Holds the lines that all of some prompts have, in order, and those that any has."""

    always: list[str] = field(default_factory=list)
    ever: set[str] = field(default_factory=set)
    count: int = 0

    def add(self, lines: list[str]) -> None:
        own = set(lines)
        self.always = [line for line in self.always if line in own] if self.ever else lines
        self.ever |= own
        self.count += 1


def shared_levels(observed: Observed) -> list[str]:
    """Lists the columns in which people and a study's seats can be alike."""
    unshared = (*observed.varied.asking, "config", "partners", "llm_disclosure")
    return [name for name in observed.varied.held if name not in unshared]


def places_of(observed: Observed, rows: pd.DataFrame) -> pd.Series:
    """Names each row's condition and round."""
    rounds = rows["round_number"].astype(int).astype(str)
    return condition_of(rows, shared_levels(observed)) + "/" + rounds


def further_rows(
    results: Results, observed: Observed, twins: Twins, outcome: str, people: pd.DataFrame
) -> pd.DataFrame:
    """Returns the model's rows in those ways of asking whose prompts are like its twins'."""
    rows = observed.outcomes[outcome]
    rows = rows[(rows["who"] == twins.model) & (rows[LEVEL + "company"] == "machines")]
    if rows.empty:
        raise NoAssistance(f"No study of {twins.model} is among the data. Name its folder too.")
    pairs = pairs_behind(observed, twins, outcome).merge(
        as_keys(people).assign(place=places_of(observed, people))
    )
    options = {name: twins.settings.get(name, DEFAULTS[name]) for name in _OPTIONS}
    calls = distinct_calls([twins.folder / CALLS])
    theirs = _lines_in(calls, pairs.assign(way="", **options))[""]
    seats = as_keys(rows).assign(way=condition_of(rows, observed.varied.asking))
    seats["place"] = places_of(observed, rows)
    answers = results.joined.answers.merge(pairs[["app", "page", "field"]].drop_duplicates())
    ways = _lines_in(
        distinct_calls(results.found.call_logs),
        answers.drop(columns="place", errors="ignore").merge(seats, on=KEY),
    )
    if not ways:
        raise NoAssistance("The study's call log is needed, to compare its prompts. Name it too.")
    differences = {way: next(_differences(theirs, own), "") for way, own in ways.items()}
    if all(differences.values()):
        raise NoAssistance(
            f"The twins and the study were not asked alike: {min(differences.values())} Ask both "
            "with the same traits, pages and settings. llm_memory=none drops earlier forms."
        )
    rows = rows[seats["way"].map(differences) == ""]
    return rows.assign(cluster=_with_namesakes_apart(results, observed, rows))


def _lines_in(
    calls: Iterable[Mapping[str, Any]], asked: pd.DataFrame
) -> dict[str, dict[str, _Lines]]:
    """Gathers the prompts for these answers by their `way`, for all and for each `place`."""
    about = asked.filter(regex="^(way|place|persona_text|trait_.*|llm_.*)$").to_dict("records")
    places = dict(zip(map(tuple, asked[[*KEY, "app", "page"]].to_numpy()), about, strict=True))
    found: dict[str, dict[str, _Lines]] = {}
    for call in calls:
        seat = places.get(tuple(str(call.get(name)) for name in (*KEY, "app", "page")))
        if seat and call["purpose"] == "form":
            texts = (each["content"] for each in messages_in(call) if each["role"] != "assistant")
            lines = (_blanked(line, seat) for text in texts for line in text.splitlines())
            options = (f"{name} = {spelled_alike(as_text(seat[name]))}" for name in _OPTIONS)
            whole, own = [*options, *lines], found.setdefault(seat["way"], {})
            for place in ("", seat["place"]):
                own.setdefault(place, _Lines()).add(whole)
    return found


def _blanked(line: str, seat: Mapping[str, str]) -> str:
    """Takes the values of a seat's traits out of a line of its description."""
    persona = seat.get("persona_text", "")
    if persona and (line in persona or persona.partition("; ")[0] in line):
        for value in (cell for name, cell in seat.items() if cell and name.startswith("trait_")):
            line = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "…", line)
    return line


def _differences(twins: Mapping[str, _Lines], study: Mapping[str, _Lines]) -> Iterator[str]:
    sides = ((study, twins, "the study's"), (twins, study, "the twins'"))
    for place, (one, other, whose) in product(sorted(twins.keys() & study.keys()), sides):
        if not place or one[place].count >= _FEWEST_PROMPTS:
            for line in (line for line in one[place].always if line not in other[place].ever):
                yield f"only {whose} prompts have {json.dumps(line[:120], ensure_ascii=False)}."


def _with_namesakes_apart(results: Results, observed: Observed, rows: pd.DataFrame) -> pd.Series:
    """Splits the cluster of those with the same traits into as many as the table has rows."""
    rounds = observed.rounds_of(rows)
    names, counts = respondents_in(rounds), Counter[str]()
    files = (file for folder in results.found.manifests for file in folder.glob("inputs/**/*"))
    for file in files:
        if file.suffix.lower() in TABLES and file.stem in set(rounds["persona"]):
            with suppress(SettingError):
                cells = pd.DataFrame(row.cells for row in read_respondents(file).rows)
                cells = cells.add_prefix("trait_").filter(list(rounds)).map(_as_loaded)
                counts |= Counter(respondents_in(cells.assign(**dict.fromkeys(KEY[:2], ""))))
    # Sessions with one seed deal the same rows, and others begin anywhere in the table.
    turn = rounds.groupby(["session_code", names])["id_in_session"].rank(method="dense")
    number = (turn + rounds["seed"].fillna(0)) % names.map(counts).clip(lower=1)
    return (names + "#" + number.astype(str)).where(names == rows["cluster"], rows["cluster"])


def _as_loaded(cell: str) -> str:
    number = number_in(cell)
    return cell if number is None else as_text(number)
