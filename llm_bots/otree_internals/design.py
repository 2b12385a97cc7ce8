"""Reads off an app what its analysis must know: what it assigns, and what is practice."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from typing import Any

from otree.api import WaitPage
from otree.common import get_models_module, get_pages_module

from llm_bots.otree_internals.fields import declared_fields, participant_fields

_CREATING = "creating_session"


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
    first, later = (
        {stored for name in names for each in functions.get(name, ()) for stored in _stored(each)}
        for names in (at_creation, in_play)
    )
    known = {*(name for _, name in declared_fields(app)), *participant_fields()}
    return frozenset(known & first - later - _on_forms(app))


def _called_from(names: set[str], functions: dict[str, list[ast.AST]]) -> set[str]:
    nodes = (node for name in names for each in functions.get(name, ()) for node in ast.walk(each))
    calls = (node.func for node in nodes if isinstance(node, ast.Call))
    more = {getattr(call, "id", getattr(call, "attr", "")) for call in calls} & functions.keys()
    return names if more <= names else _called_from(names | more, functions)


def _stored(function: ast.AST) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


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
