"""Checks session settings. Each check takes text or a value, and stores the clean value back."""

import math
import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from llm_bots.errors import SettingError, allowed

Config = dict[str, Any]

_FLAGS = {"true": True, "yes": True, "on": True, "1": True} | dict.fromkeys(
    ["false", "no", "off", "0"], False
)


def is_unset(value: object) -> bool:
    """Say whether a value is empty or `default`, which oTree's form needs to blank a setting."""
    return value is None or str(value).strip().lower() in ("", "default")


def one_of(config: Config, key: str, names: Collection[str]) -> str:
    given = str(config[key]).strip().lower()
    for name in names:
        if name.lower() == given:
            config[key] = name
            return name
    raise SettingError.about(key, config[key], allowed(names, given))


def several_of(config: Config, key: str, options: Collection[str]) -> list[str]:
    chosen = [one_of({key: given}, key, options) for given in names(config[key])]
    if not chosen or len(set(chosen)) < len(chosen):
        problem = f"Name one, or several with commas, each once. {allowed(options)}"
        raise SettingError.about(key, config[key], problem)
    config[key] = ",".join(chosen)
    return chosen


def flag(config: Config, key: str) -> bool:
    value = _FLAGS.get(str(config[key]).strip().lower())
    if value is None:
        raise SettingError.about(key, config[key], "Allowed: true, false.")
    config[key] = value
    return value


def whole_number(config: Config, key: str, low: int, high: int) -> int:
    digits = re.fullmatch(r"(-?[0-9]{1,20})(\.0+)?", str(config[key]).strip())
    if not digits or not low <= int(digits[1]) <= high:
        raise SettingError.about(key, config[key], f"Allowed: a whole number, {low} to {high}.")
    config[key] = int(digits[1])
    return int(digits[1])


def number(config: Config, key: str, low: float, high: float) -> float:
    try:
        value = float(str(config[key]))
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        limits = f"{low:.15g} to {high:.15g}"
        raise SettingError.about(key, config[key], f"Allowed: a number such as 0.5, {limits}.")
    config[key] = value
    return value


def names(value: object) -> list[str]:
    """Split a setting that lists several items with commas."""
    return [name.strip() for name in str(value or "").split(",") if name.strip()]


def currency(config: Config, key: str = "currency") -> str:
    code = str(config[key]).strip().upper()
    if not re.fullmatch("[A-Z]{3}", code):
        raise SettingError.about(key, config[key], "Allowed: a code such as USD, GBP or EUR.")
    config[key] = code
    return code


def money(config: Config, key: str) -> None:
    amount = config[key]
    # From settings.py it is oTree's currency type, which is kept.
    if not isinstance(amount, Decimal):
        number(config, key, 0, 1e9)
    elif amount < 0:
        raise SettingError.about(key, float(amount), "Allowed: 0 or more.")


def point_is_a_cent(config: Config, instead: str) -> None:
    """Require a point to be worth a penny or a cent. `instead` names the stakes' settings."""
    key = "real_world_currency_per_point"
    if float(config[key]) != 0.01:
        problem = f"A point is a penny or a cent. Allowed: 0.01. Set {instead} instead."
        raise SettingError.about(key, config[key], problem)


def addition_flag(config: Config, key: str) -> None:
    """Keep a game's flag in step with the text of the same name in `llm_additions`."""
    additions = names(config["llm_additions"])
    if config[key]:
        config["llm_additions"] = ",".join(dict.fromkeys([*additions, key]))
    config[key] = config[key] or key in additions
