"""Describes each session config's fields, and the values that earlier sessions gave them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from llm_bots import checks
from llm_bots._base.environment import load_env, named_model
from llm_bots.checks import Config
from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.otree_internals import sessions
from llm_bots.otree_internals.hooks import creation
from llm_bots.providers.registry import keys_in_place
from llm_bots.settings import baselines
from llm_bots.settings.declarations import Setting, SettingType
from llm_bots.settings.games import game
from llm_bots.settings.shared import SHARED

_EARLIER_SESSIONS = 50
_OTREES_OWN = {
    "participation_fee": "The fee for taking part.",
    "real_world_currency_per_point": "The money for one point.",
}


def settings_of(config: Config) -> dict[str, Setting]:
    """Return each setting that the admin can change: the apps' first, then the shared ones."""
    declared: dict[str, Setting] = {}
    fixed: set[str] = set()
    for app in config["app_sequence"]:
        if declarations := game(app).declarations:
            declared |= declarations.settings
            fixed.update(declarations.fixed)
    keys = [key for key in creation.editable_keys(config) if key not in fixed]
    own = {key: _undeclared(key, config[key]) for key in keys if key not in SHARED.settings}
    return {key: each for key, each in (own | declared | SHARED.settings).items() if key in keys}


def is_declared(config: Config, key: str) -> bool:
    files = [SHARED, *(game(app).declarations for app in config["app_sequence"])]
    return any(key in file.settings for file in files if file)


def _undeclared(key: str, value: object) -> Setting:
    types: dict[type, SettingType] = {bool: "flag", int: "whole", str: "text"}
    kind = types.get(type(value), "number")
    if key in _OTREES_OWN:
        return Setting(name=key, type="money", default=value, group="Money", help=_OTREES_OWN[key])
    # A plain app's treatment can be known by its name alone.
    is_treatment = "treatment" in key.lower()
    group = "The apps' own settings"
    return Setting(name=key, type=kind, default=value, group=group, help="", first=is_treatment)


def as_shown(value: object) -> str | bool:
    if isinstance(value, bool):
        return value
    return f"{float(value):.15g}" if isinstance(value, float | Decimal) else str(value)


def describe(query: Mapping[str, str]) -> dict[str, Any]:
    """Return all that the form's script needs.

    `like` in the query names a session that is listed among the earlier ones in any case.
    """
    load_env()
    configs = creation.session_configs()
    earlier = sessions.latest(_EARLIER_SESSIONS)
    like = query.get("like", "")
    if like.isalnum() and (named := sessions.find(like)) and named not in earlier:
        earlier.append(named)
    described = {name: _config(config) for name, config in configs.items()}
    known = [session for session in earlier if session.config["name"] in configs]
    listed = [_earlier(session, configs[session.config["name"]]) for session in known]
    try:
        keys, problem = keys_in_place(), ""
    except LabError as error:
        keys, problem = {}, str(error)
    return {"configs": described, "earlier": listed, "keys": keys, "keys_problem": problem}


def _config(config: Config) -> dict[str, Any]:
    apps = config["app_sequence"]
    return {
        "size": creation.usual_size(config),
        "rules": baselines.available(apps),
        "default_model": named_model() or baselines.default_for(apps),
        "fields": [_field(each, config) for each in settings_of(config).values()],
    }


def _field(setting: Setting, config: Config) -> dict[str, Any]:
    label = setting.label or setting.name.removeprefix("llm_").replace("_", " ").capitalize()
    shown = {key: getattr(setting, key) for key in ("name", "type", "group", "help", "choices")}
    return shown | {
        "label": label,
        "first": setting.first,
        "may_be_empty": setting.default == "",
        "value": as_shown(config[setting.name]),
    }


def _earlier(session: Any, config: Config) -> dict[str, Any]:
    stored = session.config
    # With the same seed, the next participants would get the same signals and the same order.
    keys = [key for key in settings_of(config) if key in stored and key != "seed"]
    values = {key: as_shown(stored[key]) for key in keys}
    # A game adds some texts by flags of its own, which must be able to take them out again.
    additions = checks.names(stored.get("llm_additions"))
    values["llm_additions"] = ",".join(name for name in additions if stored.get(name) is not True)
    return {
        "code": session.code,
        "label": session.label or "",
        "created_at": sessions.created_at(session),
        "config": config["name"],
        "size": session.num_participants
        - seats.rows.count(session_code=session.code, is_extra=True),
        "values": values,
    }
