"""Reads an app's design off its code: what it assigns, what is practice, and its own timers."""

import ast
import inspect
from functools import cache
from typing import Any

from otree.api import WaitPage
from otree.common import get_models_module, get_pages_module

from llm_bots._base.apps import app_folder
from llm_bots.otree_internals.fields import declared_fields, participant_fields

_CREATING = "creating_session"
_CLOCKS = {"time", "time_ns", "monotonic", "perf_counter", "now", "utcnow", "session_time"}


@cache
def assigned_fields(app: str) -> frozenset[str]:
    """Return the fields that `creating_session` sets, and that no form or other code sets."""
    functions: dict[str, list[ast.AST]] = {}
    for module in {get_models_module(app), get_pages_module(app)}:
        try:
            tree = ast.parse(inspect.getsource(module))
        except (OSError, SyntaxError):  # it has been moved or edited since it was loaded
            return frozenset()
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                functions.setdefault(node.name, []).append(node)
    at_creation = _called_from({_CREATING}, functions)
    in_play = _called_from(functions.keys() - at_creation, functions)
    first, later = _stored_by(at_creation, functions), _stored_by(in_play, functions)
    known = {*(name for _, name in declared_fields(app)), *participant_fields()}
    return frozenset(known & first - later - _on_forms(app))


def _called_from(names: set[str], functions: dict[str, list[ast.AST]]) -> set[str]:
    nodes = (node for name in names for each in functions.get(name, ()) for node in ast.walk(each))
    more = {_name_of(node.func) for node in nodes if isinstance(node, ast.Call)} & functions.keys()
    return names if more <= names else _called_from(names | more, functions)


def _stored_by(names: set[str], functions: dict[str, list[ast.AST]]) -> set[str]:
    nodes = (node for name in names for each in functions.get(name, ()) for node in ast.walk(each))
    return {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)}


def _on_forms(app: str) -> set[str]:
    pages = get_pages_module(app).page_sequence
    return {name for page in pages for name in getattr(page, "form_fields", None) or ()}


@cache
def awaited_pages(app: str) -> frozenset[str]:
    """Return the pages with a form after which a wait page comes before any other form."""
    awaited, last = set(), ""
    for page in get_pages_module(app).page_sequence:
        if issubclass(page, WaitPage):
            awaited.add(last)
        elif page.form_model:
            last = page.__name__
    return frozenset(awaited)


def is_practice(app: str, player: Any) -> bool:
    """Say whether the round is practice: the player, group or subsession has that marked.

    The mark is a field or a method that is called `practice` or `is_practice`.
    """
    for model, name in _practice_marks(app):
        holder = player if model == "player" else getattr(player, model)
        try:
            mark = getattr(holder, name)
            if (mark() if callable(mark) else mark) == 1:
                return True
        except TypeError:  # oTree's error for an empty field, or a method with arguments
            continue
    return False


@cache
def _practice_marks(app: str) -> list[tuple[str, str]]:
    models = get_models_module(app)
    return [
        (model.__name__.lower(), name)
        for model in (models.Player, models.Group, models.Subsession)
        for name in ("practice", "is_practice")
        if hasattr(model, name) and name not in _on_forms(app)
    ]


@cache
def keeps_a_timer(app: str) -> bool:
    """Say whether a `get_timeout_seconds` reads a clock, itself or through other functions.

    That is how oTree's manual makes a timer that spans pages.
    """
    leads_to: dict[str, set[str]] = {}
    for path in app_folder(app).rglob("*.py"):
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):
            continue  # the app has been imported, so this file is no part of it
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                called = (one.func for one in ast.walk(node) if isinstance(one, ast.Call))
                leads_to.setdefault(node.name, set()).update(map(_name_of, called))
            elif isinstance(node, ast.Assign) and (name := _name_of(node.value)):
                leads_to.setdefault(_name_of(node.targets[0]), set()).add(name)
    reached, new = {""}, {"get_timeout_seconds"}
    while new:
        reached |= new
        new = {name for each in new for name in leads_to.get(each, ())} - reached
    return bool(reached & _CLOCKS)


def _name_of(node: ast.expr) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")
