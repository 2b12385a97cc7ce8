"""Reads what has been typed into the form, and says what is wrong with each field."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from llm_bots import checks
from llm_bots._base.environment import load_env, named_model
from llm_bots.checks import Config
from llm_bots.errors import LabError, SettingError
from llm_bots.otree_internals.hooks import creation
from llm_bots.providers.registry import resolve
from llm_bots.seating import preflight
from llm_bots.seating.plan import SessionPlan, plan_session
from llm_bots.server.form.fields import as_shown, is_declared, settings_of
from llm_bots.settings import baselines
from llm_bots.settings.agents import is_language_model
from llm_bots.settings.declarations import Setting
from llm_bots.settings.shared import SHARED, Asking

_LONGEST_SETTINGS = 200_000
#: Who must have a seat for a group of the shared settings to apply.
_FOR = {
    "Prompts": "models",
    "Calls": "models",
    "Failures and caps": "models",
    "Chats and live pages": "machines",
    "With people": "people",
    "Online": "people",
    "Help for people": "people",
}


@dataclass
class Entries:
    """A filled-in form, with its errors or else the plan for its session."""

    config: Config
    settings: dict[str, Setting]
    changes: Config = field(default_factory=dict)
    #: Each error by the key of its field, or by "" if it is about none.
    errors: dict[str, str] = field(default_factory=dict)
    plan: SessionPlan | None = None

    def note(self, error: LabError) -> None:
        about = re.match(r"(\w+)=(?:'.*?'|\".*?\"|\S*?|.*?…): (.+)", str(error), re.DOTALL)
        if about and about[1] in (*self.settings, "num_participants"):
            self.errors.setdefault(about[1], about[2][0].upper() + about[2][1:])
        else:
            self.errors.setdefault("", str(error))

    def require_plan(self) -> SessionPlan:
        if self.plan is None or self.errors:
            raise LabError("Correct the marked settings first.")
        return self.plan


def _typed_values(text: str) -> dict[str, Any]:
    try:
        typed = json.loads(text) if len(text) <= _LONGEST_SETTINGS else None
    except (ValueError, TypeError, RecursionError):
        typed = None
    if not isinstance(typed, dict):
        limit = f"They may have {_LONGEST_SETTINGS:,} characters in all."
        raise SettingError(f"The form's settings cannot be read. {limit}")
    return typed


def _read(config_name: str, text: str) -> Entries:
    config, typed = creation.config_named(config_name), _typed_values(text)
    entries = Entries(config, settings_of(config))
    for key, setting in entries.settings.items():
        if not setting.applies(config | typed):
            # What was typed stays in the hidden field, and has no say.
            if setting.default == "" != config[key]:
                entries.changes[key] = ""
        elif key in typed and typed[key] != as_shown(config[key]):
            try:
                entries.changes[key] = _clean(config, setting, str(typed[key]))
            except SettingError as error:
                entries.note(error)
    return entries


def _clean(config: Config, setting: Setting, text: str) -> object:
    key = setting.name
    if setting.type != "money" and not is_declared(config, key):
        return creation.cast(config, key, text)
    given = {key: text.strip()}
    setting.check(given)
    return type(config[key])(given[key]) if key == "participation_fee" else given[key]


def changes(config_name: str, text: str) -> Config:
    """Return the form's settings that differ from the config's, or raise `SettingError`."""
    entries = _read(config_name, text)
    for key, problem in entries.errors.items():
        raise SettingError(f"{key}: {problem}")
    return entries.changes


def planned(form: Mapping[str, str]) -> Entries:
    """Read the form, and check all that can be checked without the network and the database."""
    entries = _read(form.get("session_config", ""), form.get("llm_settings", ""))
    try:
        size = _size(form.get("num_participants", ""), entries.config)
        if not entries.errors:
            entries.plan = plan_session(entries.config | entries.changes, size, check_models=False)
            for model in _language_models(entries.plan):
                resolve(model)
    except LabError as error:
        entries.note(error)
    return entries


def _size(text: str, config: Config) -> int:
    key, multiple = "num_participants", creation.group_multiple(config)
    size = checks.whole_number({key: text}, key, 1, creation.MAX_PARTICIPANTS)
    if size % multiple:
        problem = f"They play in groups. Allowed: a multiple of {multiple}."
        raise SettingError.about(key, size, problem)
    return size


def _language_models(plan: SessionPlan) -> list[str]:
    keys = ("llm_model", "llm_fallback_model", "llm_help_model")
    named = [model for key in keys for model in checks.names(plan.config[key])]
    in_use = dict.fromkeys([*named, *plan.seating.extra_models])
    return [model for model in in_use if is_language_model(model)]


async def check(form: Mapping[str, str]) -> dict[str, Any]:
    """Return the form's errors, the fields to hide and the number of machines."""
    entries = await asyncio.to_thread(planned, form)
    plan = entries.plan
    # Seats that go by role or by group are known only once the groups are.
    is_known = plan and not (plan.seating.rule.role or plan.seating.rule.per_group)
    return {
        "errors": entries.errors,
        "hidden": [key for key in _without_effect(entries) if key not in entries.errors],
        "machines": len(plan.seating.rule.participants) if plan and is_known else None,
    }


def _without_effect(entries: Entries) -> list[str]:
    """List the settings that would have no effect in this session."""
    config, plan = entries.config | entries.changes, entries.plan
    rule = str(config["llm_seats"]).strip().lower()
    models = checks.names(f"{config['llm_model'] or named_model()},{config['llm_help_model']}")
    has_machines = rule != "none" or config["llm_help"] != "none"
    if plan:
        has_machines |= bool(plan.config["llm_model"])
        models += _language_models(plan)
    # An agent's calls are made under the same settings as a model's.
    has_models = has_machines and not all(map(baselines.is_baseline, models))
    seated = {"people": rule != "all", "machines": has_machines, "models": has_models}
    needs = {key: _FOR.get(each.group, "") for key, each in SHARED.settings.items()}
    needs["llm_model"] = "machines"
    return [
        key
        for key, setting in entries.settings.items()
        if not (setting.applies(config) and seated.get(needs.get(key, ""), True))
    ]


async def check_models(form: Mapping[str, str]) -> dict[str, Any]:
    """Make one short call to each model that would play, and say how it went."""
    load_env()
    plan = (await asyncio.to_thread(planned, form)).require_plan()
    asking, lines = Asking.from_config(plan.config), []
    for model in _language_models(plan):
        trials = await asyncio.to_thread(preflight.check_models, [model], asking, always_call=True)
        cost = "" if trials[-1].cost_usd is None else f", for ${trials[-1].cost_usd:.4f}"
        lines.append(f"{model} answered a short call in {trials[-1].latency_seconds:.1f} s{cost}.")
    return {"text": " ".join(lines) or "No language model would play, so no call was made."}
