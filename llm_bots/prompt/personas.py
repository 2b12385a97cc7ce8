"""Loads personas from texts, tables or distributions, and spreads them evenly over seats."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from random import Random

from llm_bots import checks
from llm_bots._base.draws import rng
from llm_bots.errors import SettingError, allowed
from llm_bots.language import Language, current, speaking, translated
from llm_bots.prompt.library import Library
from llm_bots.prompt.respondents import (
    OTHER_FORMATS,
    TABLES,
    UNCHECKED,
    Respondents,
    read_respondents,
    require_fit,
)
from llm_bots.userfiles import Row, in_code_page, read_text

#: Gives the descriptions of this many people.
Draw = Callable[[Random, int], Sequence[str]]

MAX_TRAITS = 500
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_REGISTERED: dict[str, Draw] = {}


def register_persona(name: str, draw: Draw) -> None:
    """Make `llm_persona=<name>` call `draw(rng, count)`, for draws that a table cannot state."""
    _REGISTERED[name] = draw


@dataclass(frozen=True)
class Persona:
    """A named way to draw descriptions of people."""

    name: str
    draw: Draw
    #: What it is made from, for the hash of the prompts.
    source: str = ""
    #: That of the session for which it was loaded. Seats may be dealt outside it.
    language: Language = field(default_factory=current, repr=False, compare=False)


def load_personas(
    library: Library, setting: str, allowed_columns: Collection[str] = ()
) -> list[Persona]:
    """Load the personas that the setting names.

    The columns in `allowed_columns` are taken as they are, even if they seem to identify people
    or to hold a slip.
    """
    files = persona_files(library)
    personas = []
    for name in checks.names(setting) or ["none"]:
        path = files.get(name, Path(name))
        if name.lower() == "none":
            personas.append(Persona("none", _always("")))
        elif name in _REGISTERED and name not in files:
            personas.append(Persona(name, _REGISTERED[name]))
        elif path.suffix.lower() in (".txt", *TABLES, *OTHER_FORMATS) and path.is_file():
            with in_code_page("cp1252") if UNCHECKED in allowed_columns else nullcontext():
                personas.append(_from_file(path, allowed_columns))
        else:
            known = allowed(["none", *sorted({*files, *_REGISTERED})], name)
            problem = f"No persona is called {name}. {known} Or give a text's or a table's path."
            raise SettingError.about("llm_persona", setting, problem)
    return personas


def persona_files(library: Library) -> dict[str, Path]:
    """Find the personas' files by name. A CSV file hides the workbook that it was saved from."""
    kinds = (OTHER_FORMATS, TABLES, (".txt", ".csv"))
    files = (each for kind in kinds for each in library.files("personas", *kind).items())
    return {name: path for name, path in files if not name.endswith(".template")}


def deal(
    personas: Sequence[Persona],
    strata: Sequence[Hashable],
    seed: int,
    chosen: Sequence[int] | None = None,
) -> list[tuple[str, str]]:
    """Draw a persona's name and a description for each seat, within each stratum.

    `chosen` has the number of each seat's persona. Without it, they take turns in each stratum.
    """
    members: dict[Hashable, list[int]] = {}
    for seat, stratum in enumerate(strata):
        members.setdefault(stratum, []).append(seat)
    dealt: dict[int, tuple[str, str]] = {}
    for number, seats in enumerate(members.values()):
        draws = rng(seed, "personas", number)
        draws.shuffle(seats)
        # Each stratum goes on where the last one stopped, so the whole is even too.
        start = len(dealt)
        for offset in range(len(personas)):
            persona = personas[turn := (start + offset) % len(personas)]
            share = (
                [seat for seat in seats if chosen[seat] == turn]
                if chosen
                else seats[offset :: len(personas)]
            )
            with speaking(persona.language):
                described = persona.draw(draws, len(share))
            for seat, text in zip(share, described, strict=True):
                dealt[seat] = (persona.name, text)
    return [dealt[seat] for seat in range(len(strata))]


def _always(text: str) -> Draw:
    return lambda _, count: [text] * count


class Respondent(str):
    """The description of one row of a table, which keeps that row's traits."""

    traits: dict[str, str]


def _from_file(path: Path, allowed_columns: Collection[str]) -> Persona:
    if path.suffix.lower() == ".txt":
        if not (text := read_text(path).strip()):
            raise SettingError(f"{path} is empty. Describe the persona in it.")
        return Persona(path.stem, _always(text), text)
    table = read_respondents(path, allowed_columns)
    rows = table.rows
    if table.states_distributions:
        return _from_distributions(path, rows)
    weights = [row.number("weight") if "weight" in row.cells else Decimal(1) for row in rows]
    weighted = list(zip(described_rows(table, allowed_columns), weights, strict=True))
    if not any(weights):
        raise SettingError(f"{path}: every weight is 0. Give at least one row more.")
    source = repr([(text, text.traits, float(weight)) for text, weight in weighted])
    digest = hashlib.sha256(source.encode()).hexdigest()
    return Persona(path.stem, lambda draws, count: _quota(weighted, count, draws), digest)


def described_rows(table: Respondents, allowed_columns: Collection[str]) -> list[Respondent]:
    """Check a table, and describe each of its rows, by its template if it has one."""
    path, rows = table.rows[0].path, table.rows
    names = [name for name in rows[0].cells if name != "weight"]
    if not 0 < len(names) <= MAX_TRAITS:
        raise SettingError(f"{path} has {len(names)} traits. Allowed: 1 to {MAX_TRAITS} columns.")
    require_fit(table, allowed_columns)
    template_path = path.with_suffix(".template.txt")
    template = translated(read_text(template_path).strip()) if template_path.is_file() else ""
    for name in _PLACEHOLDER.findall(template):
        if name.lower() not in names:
            raise SettingError(
                f"{template_path}: {path} has no column {name}. {allowed(names, name)}"
            )
    return [_describe(row, template, table.questions) for row in rows]


def _describe(row: Row, template: str, questions: Mapping[str, str]) -> Respondent:
    traits = {name: cell for name, cell in row.cells.items() if name != "weight"}
    if template:
        if empty := [name for name in _PLACEHOLDER.findall(template) if not traits[name.lower()]]:
            raise row.error(f"{empty[0]} is empty, and the template needs it. Fill it in.")
        text = _PLACEHOLDER.sub(lambda name: traits[name[1].lower()], template)
    else:
        labels = {name: questions.get(name, name.replace("_", " ").capitalize()) for name in traits}
        lines = (f"{labels[name]}: {cell}" for name, cell in traits.items() if cell)
        text = traits.pop("persona_text") if "persona_text" in traits else "\n".join(lines)
    described = Respondent(text)
    described.traits = traits
    return described


def _from_distributions(path: Path, rows: Sequence[Row]) -> Persona:
    if not rows[0].cells.keys() >= {"trait", "value", "weight"}:
        raise SettingError(f"{path} needs a header row with the columns trait, value, weight.")
    traits: dict[str, list[tuple[str, Decimal]]] = {}
    for row in rows:
        if not row.cells["trait"] or not row.cells["value"]:
            raise row.error("it needs both a trait and a value.")
        traits.setdefault(row.cells["trait"], []).append((row.cells["value"], row.number("weight")))
    for trait, values in traits.items():
        if not any(weight for _, weight in values):
            raise SettingError(f"{path}: every weight of {trait} is 0. Give one of them more.")

    def draw(draws: Random, count: int) -> list[str]:
        columns = [
            [
                f"{translated(trait)}: {_within(value, draws)}"
                for value in _quota(values, count, draws)
            ]
            for trait, values in traits.items()
        ]
        return ["\n".join(lines) for lines in zip(*columns, strict=True)]

    source = repr({t: [(v, float(weight)) for v, weight in values] for t, values in traits.items()})
    return Persona(path.stem, draw, source)


def _quota(values: Sequence[tuple[str, Decimal]], count: int, draws: Random) -> list[str]:
    """Draw a systematic sample, in which each value's count is within one of that expected."""
    edges = list(accumulate(float(weight) for _, weight in values))
    offset = draws.random()
    points = [(offset + index) / count * edges[-1] for index in range(count)]
    last = len(values) - 1
    sample = [values[min(bisect_right(edges, point), last)][0] for point in points]
    draws.shuffle(sample)
    return sample


def _within(value: str, draws: Random) -> str:
    """Draw a whole number for a range such as `18 to 29`, and translate any other value."""
    ends = re.fullmatch(r"([0-9]{1,9}) to ([0-9]{1,9})", value)
    return str(draws.randint(*sorted(map(int, ends.groups())))) if ends else translated(value)
