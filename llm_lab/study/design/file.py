"""Reads a study file, and checks all that can be checked without the project."""

import json
import math
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import llm_lab
from llm_bots import checks
from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.results.question import read_question
from llm_bots.userfiles import read_text

Value = str | int | float | bool

MAX_PARTICIPANTS = 1_000_000
MAX_REPLICATIONS = 10_000
_MAX_DOTS = 1000

_KEYS = (
    *("title", "config", "models", "participants", "session_size", "replications", "seed"),
    *("budget_usd", "settings", "factors", "exclude", "pilot", "wordings", "analysis"),
)
_SIZES = {"participants": MAX_PARTICIPANTS, "replications": MAX_REPLICATIONS}
#: What a named level may give besides settings.
LEVEL_KEYS = ("models", *_SIZES)
_SET_ELSEWHERE = {
    "llm_model": "Name models under the key models, or with --model.",
    "model": "Name models under the key models, or with --model. Each is crossed with the factors.",
    "llm_seats": "Every seat of a study is a machine's. Remove it.",
    "seed": "Give the seed above the first table. Each replication draws its own from it.",
}


@dataclass(frozen=True)
class Level:
    #: As it stands in the factor's column.
    value: Value
    changes: dict[str, Value]


@dataclass(frozen=True)
class Study:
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
                settings[key] = _setting("--set ", key, text)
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
    text = read_text(path)
    # The time that tomllib takes for a.b.c… grows with the square of its length.
    if any(name.count(".") > _MAX_DOTS for name in re.split(r"[=,\n]|#.*", text)):
        raise LabError(f"{path} has a name with over {_MAX_DOTS:,} dots. Five levels are enough.")
    try:
        return _study(path, text, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise LabError(f"{path} is not valid TOML: {error}.{_advice(text, str(error))}") from None
    except RecursionError:
        problem = "nests hundreds of brackets or names. A study needs at most five levels."
        raise LabError(f"{path} {problem}") from None
    except SettingError as error:
        raise LabError(f"{path}: {error}") from None
    except ValueError:  # Python's own limit
        raise LabError(f"{path} has a number with thousands of digits. Shorten it.") from None


def _find(path: Path) -> Path:
    """A project that installed the wheel has no studies/ of its own."""
    package = Path(llm_lab.__file__).parent
    folders = [Path("studies"), package / "studies", package.parent / "studies"]
    shipped = {file.name: file for folder in folders[::-1] for file in folder.glob("*.toml")}
    if path.exists():
        return path
    if path.parent == Path("studies") and path.name in shipped:
        return shipped[path.name]
    names = [f"studies/{name}" for name in sorted(shipped)]
    raise LabError(f"There is no study file {path}. {allowed(names, f'studies/{path.name}')}")


def _advice(text: str, error: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
    fixes = {
        "[“”„‘’]": 'Use straight quotes (").',
        "[\u00a0\u200b\u202f\ufeff]": "It holds an invisible character: type the line again.",
        r"\\": "Write a Windows path with / or in single quotes.",
        r"=\s*\d+[,' ]\d": "Write numbers with a decimal point and no thousands mark.",
        r"\b(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
        r"=[\s\[]*[A-Za-z]": "Put quotes round text.",
    }
    fix = next((fix for pattern, fix in fixes.items() if re.search(pattern, line)), "")
    return f" The line is: {line[:200]}\n{fix}".rstrip() if line else ""


def _study(path: Path, text: str, top: dict[str, Any]) -> Study:
    _known("", top, _KEYS)
    if "config" not in top:
        raise SettingError('config is missing. Name a session config: config = "ultimatum"')
    factors = {
        name: _levels(name, given) for name, given in _table("factors", top.get("factors")).items()
    }
    if "wordings" in top:
        if "wording" in factors:
            raise SettingError("[wordings] makes the factor wording. Rename the other one.")
        factors["wording"] = _wordings(_table("wordings", top["wordings"]))
    read_question(top.get("analysis", {}))
    settings = {
        key: _setting("settings.", key, value)
        for key, value in _table("settings", top.get("settings")).items()
    }
    _check_each_set_once(settings, factors)
    pilot = _table("pilot", top.get("pilot"))
    _known("pilot.", pilot, (*_SIZES, "factors"))
    pilot_factors = _table("pilot.factors", pilot.get("factors"))
    _known("pilot.factors.", pilot_factors, factors)
    return Study(
        path=path,
        text=text,
        title=_text("title", top.get("title", path.stem)),
        config=_text("config", top["config"]),
        models=[_text("models", name) for name in _listed(top.get("models", []))],
        participants=_size("participants", top.get("participants"), MAX_PARTICIPANTS),
        session_size=_size("session_size", top.get("session_size"), MAX_PARTICIPANTS),
        replications=_size("replications", top.get("replications"), MAX_REPLICATIONS) or 1,
        seed=checks.whole_number({"seed": 1} | top, "seed", 0, 10**15 - 1),
        budget_usd=checks.number(top, "budget_usd", 0, 1e6) if "budget_usd" in top else None,
        settings=settings,
        factors=factors,
        exclude=[_exclusion(given, factors) for given in _listed(top.get("exclude", []))],
        pilot_sizes={
            key: size
            for key, most in _SIZES.items()
            if (size := _size(f"pilot.{key}", pilot.get(key), most))
        },
        pilot_factors={
            name: _some_levels("pilot.factors.", name, values, factors)
            for name, values in pilot_factors.items()
        },
    )


def _levels(factor: str, given: object) -> list[Level]:
    where = f"factors.{factor}"
    if factor in ("cell", "replication") or not re.fullmatch(r"[A-Za-z]\w*", factor):
        problem = "A factor's name is a column's: use letters, digits and _, and not "
        raise SettingError(f"{where}: {problem}cell or replication.")
    if isinstance(given, dict):
        _setting("factors.", factor, "")
        levels = [
            Level(name, _level_changes(f"{where}.{name}", changes))
            for name, changes in given.items()
        ]
        if any(factor in level.changes for level in levels):
            raise SettingError(f"{where} has the name of a setting. Rename it, or list its values.")
    else:
        values = [_setting("factors.", factor, value) for value in _listed(given)]
        levels = [Level(value, {factor: value}) for value in values]
    if not levels:
        raise SettingError(f"{where} has no levels. List at least one, or remove it.")
    _check_distinct(where, levels)
    return levels


def _wordings(listed: dict[str, Any]) -> list[Level]:
    """Each gives some of the lab's texts. One text alone is the system prompt."""
    levels = []
    for name, given in listed.items():
        texts = {"system": given} if isinstance(given, str) else _table(f"wordings.{name}", given)
        texts = {key: _text(f"wordings.{name}.{key}", text) for key, text in texts.items()}
        setting = json.dumps(texts, ensure_ascii=False) if texts else ""
        levels.append(Level(name, {"llm_wording": setting}))
    if not levels:
        raise SettingError("[wordings] lists none. Add one, or remove it.")
    _check_distinct("wordings", levels)
    return levels


def _check_distinct(where: str, levels: list[Level]) -> None:
    seen = set()
    for level in levels:
        if (name := as_text(level.value).strip().lower()) in seen:
            problem = "It is listed twice. List each once, and write decimals with a point."
            raise SettingError.about(where, level.value, problem)
        seen.add(name)


def _level_changes(where: str, given: object) -> dict[str, Value]:
    changes: dict[str, Value] = {}
    for key, value in _table(where, given).items():
        name = f"{where}.{key}"
        if key == "models":
            changes[key] = checks.one_of({name: value}, name, ("first", "rest"))
        elif key in _SIZES:
            changes[key] = _size(name, value, _SIZES[key]) or 1
        else:
            changes[key] = _setting(f"{where}.", key, value)
    return changes


def _check_each_set_once(settings: dict[str, Value], factors: dict[str, list[Level]]) -> None:
    owners: dict[str, str] = {}
    for name, levels in factors.items():
        if name in settings:
            raise SettingError(f"{name} is under both settings and factors. Remove one.")
        for key in {key for level in levels for key in level.changes}:
            if owners.setdefault(key, name) != name:
                raise SettingError(f"The factors {owners[key]} and {name} both set {key}.")


def _exclusion(given: object, factors: dict[str, list[Level]]) -> dict[str, list[Value]]:
    table = _table("exclude", given)
    if not table:
        raise SettingError("An empty [[exclude]] would leave out every cell. Remove it.")
    _known("exclude.", table, [*factors, "model"])
    return {
        name: [_text("exclude.model", model) for model in _listed(values)]
        if name == "model"
        else [level.value for level in _some_levels("exclude.", name, values, factors)]
        for name, values in table.items()
    }


def _some_levels(
    where: str, factor: str, given: object, factors: dict[str, list[Level]]
) -> list[Level]:
    levels = [_level(where, factor, value, factors) for value in _listed(given)]
    if not levels:
        raise SettingError(f"{where}{factor} has no levels. List at least one, or remove it.")
    _check_distinct(where + factor, levels)
    return levels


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


def _setting(where: str, key: str, value: object) -> Value:
    if key in _SET_ELSEWHERE:
        raise SettingError(f"{where}{key}: {_SET_ELSEWHERE[key]}")
    if key in _KEYS:
        raise SettingError(f"{where}{key}: Put it in the study file, above the first [table].")
    if not isinstance(value, str | int | float) or value in (math.inf, -math.inf):
        problem = 'Give one text, number, true or false. Several names go in one text: "a,b".'
        raise SettingError.about(where + key, value, problem)
    return value


def _known(where: str, table: dict[str, Any], names: Collection[str]) -> None:
    for key in table:
        if key in names:
            continue
        if where and key in _KEYS:
            raise SettingError(f"{where}{key}: Put it above the first [table].")
        fix = allowed(names, key.lower()) if names else "The study has no factors."
        hint = "" if where else " A game's settings go under [settings]."
        raise SettingError(f"{where}{key}: No such key. {fix}{hint}")


def _table(where: str, given: object) -> dict[str, Any]:
    if given is not None and not isinstance(given, dict):
        raise SettingError.about(where, given, f"It must be a table, such as [{where}].")
    return given or {}


def _listed(given: object) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _text(where: str, given: object) -> str:
    if not isinstance(given, str) or not given.strip():
        raise SettingError.about(where, given, "It must be text, in quotes.")
    return given.strip()


def _size(where: str, given: object, most: int) -> int | None:
    # A float too, since TOML reads 2.000 as two.
    if given is not None and (type(given) is not int or not 1 <= given <= most):
        problem = f"Allowed: a whole number, 1 to {most}, with no quotes or thousands mark."
        raise SettingError.about(where, given, problem)
    return given
