"""Reads a study file, and checks all that can be checked without the project."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt

import llm_lab
from llm_bots import checks
from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.results.question import StudyQuestion
from llm_bots.toml_files import Several, Text, TomlTable, checked, read_toml, saying
from llm_bots.userfiles import read_text

Value = str | int | float | bool

MAX_PARTICIPANTS = 1_000_000
MAX_REPLICATIONS = 10_000
#: What a named level may give besides settings.
LEVEL_KEYS = ("models", "participants", "replications")
_SET_ELSEWHERE = {
    "llm_model": "Name models under the key models, or with --model.",
    "model": "Name models under the key models, or with --model. Each is crossed with the factors.",
    "llm_seats": "Every seat of a study is a machine's. Remove it.",
    "seed": "Give the seed above the first table. Each replication draws its own from it.",
}


def _setting_name(key: str) -> str:
    if key in _SET_ELSEWHERE:
        raise ValueError(_SET_ELSEWHERE[key])
    if key in _StudyFile.model_fields:
        raise ValueError("Put it in the study file, above the first [table].")
    return key


def _size(most: int) -> Any:
    return saying(f"Allowed: a whole number, 1 to {most}, with no quotes or thousands mark.")


# Strict, since TOML reads 2.000 as two.
_Participants = Annotated[StrictInt, Field(ge=1, le=MAX_PARTICIPANTS), _size(MAX_PARTICIPANTS)]
_Replications = Annotated[StrictInt, Field(ge=1, le=MAX_REPLICATIONS), _size(MAX_REPLICATIONS)]
_Seed = Annotated[int, Field(ge=0, lt=10**15), saying("Allowed: a whole number of 1 to 15 digits.")]
_Dollars = Annotated[float, Field(ge=0, le=1e6), saying("Allowed: a number, 0 to 1000000.")]
_SettingName = Annotated[str, AfterValidator(_setting_name)]
_Value = Annotated[
    StrictBool | StrictInt | str | Annotated[float, Field(allow_inf_nan=False)],
    saying('Give one text, number, true or false. Several names go in one text: "a,b".'),
]
_Settings = dict[_SettingName, _Value]
#: Some of the lab's texts, by name. One text alone is the system prompt.
_Wording = Annotated[
    dict[str, Text],
    BeforeValidator(lambda given: {"system": given} if isinstance(given, str) else given),
]


class _PilotTable(TomlTable):
    participants: _Participants | None = None
    replications: _Replications | None = None
    factors: dict[str, Several[_Value]] = {}

    @classmethod
    def advice_on(cls, key: str) -> str:
        is_misplaced = key in _StudyFile.model_fields
        return "Put it above the first [table]." if is_misplaced else super().advice_on(key)


class _StudyFile(TomlTable):
    title: Text = ""
    config: Text = Field(description='Name a session config: config = "ultimatum"')
    models: Several[Text] = []
    participants: _Participants | None = None
    session_size: _Participants | None = None
    replications: _Replications = 1
    seed: _Seed = 1
    budget_usd: _Dollars | None = None
    settings: _Settings = {}
    #: Each has a list of values, or a table of named levels.
    factors: dict[_SettingName, Any] = {}
    exclude: Several[dict[str, Several[_Value]]] = []
    pilot: _PilotTable = _PilotTable()
    wordings: dict[str, _Wording] | None = None
    analysis: StudyQuestion = StudyQuestion()

    @classmethod
    def advice_on(cls, key: str) -> str:
        return f"{super().advice_on(key)} A game's settings go under [settings]."


@dataclass(frozen=True)
class Level:
    """Holds one level of a factor, and the settings that it changes."""

    #: As it stands in the factor's column.
    value: Value
    changes: dict[str, Value]


@dataclass(frozen=True)
class Study:
    """Holds a study file's design, checked and ready to be crossed into cells."""

    path: Path
    text: str
    title: str
    config: str
    models: list[str]
    participants: int | None
    session_size: int | None
    replications: int
    seed: int
    budget_usd: float | None
    settings: dict[str, Value]
    factors: dict[str, list[Level]]
    #: Each gives, for some factors, the values that together are left out.
    exclude: list[dict[str, list[Value]]]
    pilot_sizes: dict[str, int]
    pilot_factors: dict[str, list[Level]]
    question: StudyQuestion

    def as_pilot(self) -> "Study":
        sizes = {"replications": 1} | self.pilot_sizes
        factors = {
            name: [
                Level(level.value, {k: v for k, v in level.changes.items() if k not in sizes})
                for level in levels
            ]
            for name, levels in (self.factors | self.pilot_factors).items()
        }
        # Unless the pilot says otherwise, it is one session a cell.
        one_session = min(filter(None, (self.participants, self.session_size)), default=None)
        return replace(
            self,
            factors=factors,
            participants=sizes.get("participants", one_session),
            replications=sizes["replications"],
        )

    def with_changes(self, changes: dict[str, str]) -> "Study":
        """Apply `--set`. A factor keeps only the level that is named."""
        factors, settings = dict(self.factors), dict(self.settings)
        for key, text in changes.items():
            if key not in factors:
                for name, levels in factors.items():
                    if any(key in level.changes for level in levels):
                        problem = f"The factor {name} sets it. Name one of that factor's levels."
                        raise SettingError.about(f"--set {key}", text, problem)
                settings[checked(_SettingName, key, "--set")] = text
            elif is_named(key, factors[key]):
                factors[key] = [_level("--set ", key, text, factors)]
            else:
                listed = [level for level in factors[key] if _same(level.value, text)]
                factors[key] = listed or [Level(text, {key: text})]
        in_pilot = {key: given for key, given in self.pilot_factors.items() if key not in changes}
        return replace(self, factors=factors, settings=settings, pilot_factors=in_pilot)


def is_named(factor: str, levels: list[Level]) -> bool:
    return factor not in levels[0].changes


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(int(value))
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def read_study(path: Path) -> Study:
    path = _find(path)
    tables = read_toml(path)
    try:
        return _study(path, checked(_StudyFile, tables))
    except SettingError as error:
        raise LabError(f"{path}: {error}") from None


def _find(path: Path) -> Path:
    """Finds a study file. A project that installed the wheel has no studies/ of its own."""
    package = Path(llm_lab.__file__).parent
    folders = [Path("studies"), package / "studies", package.parent / "studies"]
    shipped = {file.name: file for folder in folders[::-1] for file in folder.glob("*.toml")}
    if path.exists():
        return path
    if path.parent == Path("studies") and path.name in shipped:
        return shipped[path.name]
    names = [f"studies/{name}" for name in sorted(shipped)]
    raise LabError(f"There is no study file {path}. {allowed(names, f'studies/{path.name}')}")


def _study(path: Path, file: _StudyFile) -> Study:
    factors = {name: _levels(name, given) for name, given in file.factors.items()}
    if file.wordings is not None:
        if "wording" in factors:
            raise SettingError("[wordings] makes the factor wording. Rename the other one.")
        factors["wording"] = _wordings(file.wordings)
    _check_each_set_once(file.settings, factors)
    return Study(
        path=path,
        text=read_text(path),
        title=file.title or path.stem,
        config=file.config,
        models=file.models,
        participants=file.participants,
        session_size=file.session_size,
        replications=file.replications,
        seed=file.seed,
        budget_usd=file.budget_usd,
        settings=file.settings,
        factors=factors,
        exclude=[_exclusion(given, factors) for given in file.exclude],
        pilot_sizes=file.pilot.model_dump(exclude={"factors"}, exclude_none=True),
        pilot_factors={
            name: _some_levels("pilot.factors.", name, values, factors)
            for name, values in file.pilot.factors.items()
        },
        question=file.analysis,
    )


def _levels(factor: str, given: object) -> list[Level]:
    where = f"factors.{factor}"
    if factor in ("cell", "replication") or not re.fullmatch(r"[A-Za-z]\w*", factor):
        problem = "A factor's name is a column's: use letters, digits and _, and not "
        raise SettingError(f"{where}: {problem}cell or replication.")
    if not isinstance(given, dict):
        values = checked(Several[_Value], given, where)
        return _distinct(where, [Level(value, {factor: value}) for value in values])
    tables = checked(dict[str, dict[str, Any]], given, where)
    levels = [Level(name, _changes(f"{where}.{name}", table)) for name, table in tables.items()]
    if any(factor in level.changes for level in levels):
        raise SettingError(f"{where} has the name of a setting. Rename it, or list its values.")
    return _distinct(where, levels)


def _wordings(wordings: dict[str, dict[str, str]]) -> list[Level]:
    levels = [
        Level(name, {"llm_wording": json.dumps(texts, ensure_ascii=False) if texts else ""})
        for name, texts in wordings.items()
    ]
    return _distinct("wordings", levels)


def _distinct(where: str, levels: list[Level]) -> list[Level]:
    """Give back the levels, if there are some and no two have the same name."""
    if not levels:
        raise SettingError(f"{where} has no levels. List at least one, or remove it.")
    seen = set()
    for level in levels:
        if (name := as_text(level.value).strip().lower()) in seen:
            problem = "It is listed twice. List each once, and write decimals with a point."
            raise SettingError.about(where, level.value, problem)
        seen.add(name)
    return levels


def _changes(where: str, table: dict[str, Any]) -> dict[str, Value]:
    """Check what a named level changes: settings, sizes, or which models play it."""
    sizes = {"participants": _Participants, "replications": _Replications}
    changes: dict[str, Value] = {}
    for key, value in table.items():
        name = f"{where}.{key}"
        if key == "models":
            changes[key] = checks.one_of({name: value}, name, ("first", "rest"))
        elif key in sizes:
            changes[key] = checked(sizes[key], value, name)
        else:
            changes |= checked(_Settings, {key: value}, where)
    return changes


def _check_each_set_once(settings: dict[str, Value], factors: dict[str, list[Level]]) -> None:
    owners: dict[str, str] = {}
    for name, levels in factors.items():
        if name in settings:
            raise SettingError(f"{name} is under both settings and factors. Remove one.")
        for key in {key for level in levels for key in level.changes}:
            if owners.setdefault(key, name) != name:
                raise SettingError(f"The factors {owners[key]} and {name} both set {key}.")


def _exclusion(
    table: dict[str, list[Value]], factors: dict[str, list[Level]]
) -> dict[str, list[Value]]:
    if not table:
        raise SettingError("An empty [[exclude]] would leave out every cell. Remove it.")
    return {
        name: checked(list[Text], values, "exclude.model")
        if name == "model"
        else [level.value for level in _some_levels("exclude.", name, values, factors, ["model"])]
        for name, values in table.items()
    }


def _some_levels(
    where: str,
    factor: str,
    values: list[Value],
    factors: dict[str, list[Level]],
    other_keys: Collection[str] = (),
) -> list[Level]:
    if factor in _StudyFile.model_fields:
        raise SettingError(f"{where}{factor}: Put it above the first [table].")
    if factor not in factors:
        names = [*factors, *other_keys]
        fix = allowed(names, factor.lower()) if names else "The study has no factors."
        raise SettingError(f"{where}{factor}: No such key. {fix}")
    return _distinct(where + factor, [_level(where, factor, value, factors) for value in values])


def _level(where: str, factor: str, value: Any, factors: dict[str, list[Level]]) -> Level:
    for level in factors[factor]:
        if _same(level.value, value):
            return level
    names = [as_text(level.value) for level in factors[factor]]
    raise SettingError.about(where + factor, value, f"No such level. {allowed(names, value)}")


def _same(one: Value, other: Value) -> bool:
    texts = [as_text(value).strip().lower() for value in (one, other)]
    texts = [{"true": "1", "false": "0"}.get(text, text) for text in texts]
    try:
        return float(texts[0]) == float(texts[1])
    except ValueError:
        return texts[0] == texts[1]
