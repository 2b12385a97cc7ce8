"""Registers rule-based players, for pilots and tests. They make no call and are not models."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from llm_bots.page.view import View

PREFIX = "baseline:"
RANDOM = "baseline:random"


@dataclass(frozen=True)
class Occasion:
    """One form, as put to a rule."""

    #: The page's class name.
    page: str
    #: oTree's player, to read and not to change.
    player: Any
    view: View
    #: A generator that is seeded for this seat, page and attempt.
    rng: Random


#: Gives a value for each field, or `None` to leave the page to `baseline:random`.
Rule = Callable[[Occasion], Mapping[str, object] | None]

_RULES: dict[tuple[str | None, str], Rule] = {}


def register_baseline(name: str, rule: Rule, *, app: str | None = None) -> None:
    """Make `baseline:<name>` a player of one app, or of any."""
    _RULES[app, PREFIX + name] = rule


def is_baseline(model: str) -> bool:
    return model.startswith(PREFIX)


def available(apps: Iterable[str]) -> list[str]:
    scopes = {None, *apps}
    return sorted({model for app, model in _RULES if app in scopes})


def default_for(apps: Iterable[str]) -> str:
    """Choose the rule that takes a machine's seat when no model is named."""
    known, preferred = available(apps), ("baseline:human_like", "baseline:equilibrium")
    return next((rule for rule in preferred if rule in known), RANDOM)


def play(model: str, app: str, occasion: Occasion) -> tuple[str, Mapping[str, object] | None]:
    """Play a rule, and return which rule decided and its values, or `None` for a random answer."""
    rule = _RULES.get((app, model)) or _RULES.get((None, model))
    values = rule(occasion) if rule else None
    return (RANDOM if values is None else model), values


register_baseline("random", lambda _: None)
