"""Checks a study against the project, by planning each cell as the session that it would be."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from llm_bots import checks
from llm_bots._base import environment
from llm_bots.checks import Config
from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.language import completeness, language_of
from llm_bots.otree_internals.hooks import creation
from llm_bots.seating.plan import SessionPlan, plan_session
from llm_bots.settings import baselines
from llm_bots.settings.agents import is_language_model
from llm_bots.settings.shared import SHARED
from llm_lab.study.design.cells import Session, StudyCell, cells_of, sessions_of
from llm_lab.study.design.file import LEVEL_KEYS, Study, Value, as_text, is_named

_NOT_IN_A_STUDY = ("llm_model", "llm_seats", "seed")


@dataclass(frozen=True)
class PlannedCell:
    cell: StudyCell
    #: What differs from the session config, in the config's own types.
    changes: Config
    #: One of its sessions. The others differ in their seed, and perhaps in size.
    sample: SessionPlan

    @property
    def called_models(self) -> list[str]:
        return called_models(self.sample)

    @property
    def settings(self) -> dict[str, Any]:
        return plain_settings(self.sample.config)


def called_models(session: SessionPlan) -> list[str]:
    fallback = checks.names(session.config["llm_fallback_model"])
    names = dict.fromkeys([*session.seating.models, *session.seating.extra_models, *fallback])
    return [name for name in names if is_language_model(name)]


def plain_settings(config: Config) -> dict[str, Any]:
    """Gives a config's settings, as the manifest holds them."""
    return {
        key: float(value) if isinstance(value, Decimal) else value
        for key, value in config.items()
        if isinstance(value, str | int | float | Decimal)
        and key not in ("seed", "doc", "display_name", "num_demo_participants")
        and (key not in SHARED.settings or SHARED.settings[key].exported)
    }


@dataclass(frozen=True)
class StudyPlan:
    study: Study
    apps: list[str]
    models: list[str]
    cells: dict[str, PlannedCell]
    sessions: list[Session]

    @property
    def called_models(self) -> list[str]:
        return list(dict.fromkeys(m for cell in self.cells.values() for m in cell.called_models))


def named_models(study: Study, given: list[str]) -> list[str]:
    """Gives the models of `--model`, else of the study file, else of `LLM_MODEL`, or none."""

    def split(text: str) -> list[str]:
        return [text.strip()] if text.strip().startswith("replay:") else checks.names(text)

    models = [name for text in given for name in split(text)]
    models = models or study.models or split(environment.named_model())
    for name in models:
        if models.count(name) > 1:
            raise LabError(f"The model {name} is named twice. For more data, raise replications.")
    return models


def plan_study(study: Study, models: list[str]) -> StudyPlan:
    try:
        config = creation.config_named(study.config)
        _check_keys(study, config)
    except SettingError as error:
        raise LabError(f"{study.path}: {error}") from None
    models = models or [baselines.default_for(config["app_sequence"])]
    cells = cells_of(study, models, creation.usual_size(config))
    sessions = sessions_of(study, cells)
    sizes: dict[str, dict[int, int]] = {}
    for session in sessions:
        sizes.setdefault(session.cell, {}).setdefault(session.participants, session.seed)
    planned = {cell.name: _plan_cell(study, config, cell, sizes[cell.name]) for cell in cells}
    _require_whole_languages(study, [each.sample.config for each in planned.values()])
    return StudyPlan(study, list(config["app_sequence"]), models, planned, sessions)


def plan_one(config_name: str, changes: Config, participants: int, seed: int) -> SessionPlan:
    """Models are checked once for the study, and not for each session."""
    config = creation.config_named(config_name) | changes | {"seed": seed}
    return plan_session(config, participants, check_models=False)


def _check_keys(study: Study, config: Config) -> None:
    editable = sorted(set(creation.editable_keys(config)) - set(_NOT_IN_A_STUDY))

    def check(where: str, key: str, value: Value, more: tuple[str, ...] = ()) -> None:
        if key not in editable and key not in more:
            problem = f"{study.config} has no such setting. {allowed([*editable, *more], key)}"
            raise SettingError.about(where + key, value, problem)

    for key, value in study.settings.items():
        check("settings.", key, value)
    for name, levels in study.factors.items():
        named = is_named(name, levels)
        if named and name in config:
            problem = "has the name of a setting. Rename it, or list its values."
            raise SettingError(f"factors.{name} {problem}")
        for level in levels:
            where = f"factors.{name}.{level.value}." if named else "factors."
            for key, value in level.changes.items():
                check(where, key, value, LEVEL_KEYS if named else ())


def _plan_cell(study: Study, config: Config, cell: StudyCell, seeds: dict[int, int]) -> PlannedCell:
    """Plans a cell. `seeds` has a seed for each size that its sessions have."""
    try:
        changes = {key: creation.cast(config, key, as_text(v)) for key, v in cell.settings.items()}
        changes |= {"llm_seats": "all", "llm_model": cell.model}
        if max(seeds) > creation.MAX_PARTICIPANTS:
            problem = f"A session holds up to {creation.MAX_PARTICIPANTS}. Give a session_size."
            raise SettingError.about("participants", max(seeds), problem)
        sample, *_ = [plan_one(study.config, changes, size, seed) for size, seed in seeds.items()]
        _refuse_live_settings(sample.config)
    except SettingError as error:
        raise LabError(f"{study.path}, in the cell {cell.name}: {error}") from None
    return PlannedCell(cell, changes, sample)


def _require_whole_languages(study: Study, configs: list[Config]) -> None:
    """Refuses to compare languages if one of them would be part English."""
    languages = {config["llm_language"]: config for config in configs}
    for config in languages.values() if len(languages) > 1 else ():
        if lacking := completeness.what_stays_english(language_of(config), config["app_sequence"]):
            raise LabError(f"{study.path} compares languages, so each must be whole. {lacking}")


def _refuse_live_settings(config: Config) -> None:
    for key in ("llm_budget_usd", "llm_max_calls"):
        if config[key] != "":
            problem = f'A study has one budget. Give budget_usd, and set {key} = "".'
            raise SettingError.about(key, config[key], problem)
    if config["llm_on_failure"] == "pause":
        problem = "A study has no console to go on from. Allowed: retry, fallback, baseline."
        raise SettingError.about("llm_on_failure", "pause", problem)
