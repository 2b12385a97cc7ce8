"""Finds what statements would change, without running them or any other code of the app's."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from otree.api import Page, WaitPage
from otree.database import AnyModel, MixinVars, VarsDescriptor, db
from otree.models import BaseGroup, BasePlayer, BaseSubsession
from sqlalchemy import inspect

from llm_bots.otree_internals.tracing.cells import PAYOFF, VARS, fields_of
from llm_bots.otree_internals.tracing.statements import Statement, function_of

_LINKS = ("player", "participant", "group", "subsession", "session")
_UNKNOWN = object()


@dataclass(frozen=True, eq=False)
class RowField:
    """A field of a row that may not have been stored yet."""

    row: Any
    name: str


@dataclass(frozen=True, eq=False)
class _Vars:
    row: Any


@dataclass(frozen=True)
class Scope:
    """The values of the names in a function. One that is not `known` may be any row `nearby`."""

    known: Mapping[str, Any]
    module: dict[str, Any]
    nearby: Callable[[], list[Any]]


def of_statements(
    some: list[Statement], scope: Scope, callers: tuple[Any, ...] = ()
) -> Iterator[Any]:
    """Yield each field or object that the statements, or the functions they call, may change."""
    rebound = {name for statement in some for name in statement.binds}
    scope = replace(scope, known={k: v for k, v in scope.known.items() if k not in rebound})
    for statement in some:
        for target in [*statement.sets, *statement.changes]:
            yield from of_expression(target, scope)
        for call in statement.calls:
            called, arguments = _called(call, scope)
            function = called and function_of(called.__code__, called.__globals__)
            if called and function and called not in callers:
                inner = replace(scope, known=arguments, module=called.__globals__)
                yield from of_statements(function.statements, inner, (*callers, called))


def of_expression(node: ast.expr, scope: Scope) -> list[Any]:
    """Return the fields that the expression names or leads into, or else the changed object."""
    is_set = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    found = []
    if isinstance(node, ast.Attribute | ast.Subscript) and is_set:
        for holder in _values(node.value, scope):
            inner = _step(holder, node, scope)
            if isinstance(inner, RowField):
                found.append(inner)
            elif not isinstance(holder, AnyModel | _Vars):
                found.append(holder)
        return found
    return [each for each in _values(node, scope) if not isinstance(each, AnyModel | _Vars)]


def _as_a_lookup(node: ast.expr) -> ast.expr:
    """Rewrite a call as the look-up it amounts to: `entries.get("k")` as `entries["k"]`."""
    match node:
        case ast.Call(ast.Attribute(holder, "get" | "setdefault"), [key, *_]):
            return ast.Subscript(holder, key, ast.Load())
        case ast.Call(ast.Name("getattr"), [holder, ast.Constant(str(name)), *_]):
            return ast.Attribute(holder, name, ast.Load())
    return node


def _values(node: ast.expr, scope: Scope) -> list[Any]:
    node = _as_a_lookup(node)
    if isinstance(node, ast.Attribute | ast.Subscript):
        holders = _values(node.value, scope)
        inner = [_step(holder, node, scope) for holder in holders]
        # Where the part cannot be told, the whole stands for it.
        wholes = [each for each in holders if isinstance(each, dict | list) and is_plain_data(each)]
        return [each for each in inner if each is not _UNKNOWN] or wholes or scope.nearby()
    value = _value(node, scope)
    return scope.nearby() if value is _UNKNOWN else [value]


def _value(node: ast.expr, scope: Scope) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return scope.known.get(node.id, scope.module.get(node.id, _UNKNOWN))
    if isinstance(node, ast.Attribute | ast.Subscript):
        return _step(_value(node.value, scope), node, scope)
    return _UNKNOWN


def _step(holder: Any, node: ast.Attribute | ast.Subscript, scope: Scope) -> Any:
    if isinstance(holder, RowField) or holder is _UNKNOWN:
        return holder
    if isinstance(node, ast.Attribute):
        return _attribute(holder, node.attr)
    key = _value(node.slice, scope)
    if not isinstance(key, str | int):
        return _UNKNOWN
    if isinstance(holder, _Vars):
        return RowField(holder.row, f"{VARS}{key}")
    if isinstance(holder, list | tuple):
        return (
            holder[key] if isinstance(key, int) and -len(holder) <= key < len(holder) else _UNKNOWN
        )
    return dict.get(holder, key, _UNKNOWN) if isinstance(holder, dict) else _UNKNOWN


def _attribute(holder: Any, name: str) -> Any:
    model: Any = type(holder)
    if isinstance(holder, AnyModel) and (link := inspect(model).relationships.get(name)):
        return _linked(holder, link)
    if isinstance(holder, Page | WaitPage) and name in _LINKS:
        try:
            return getattr(holder, name)
        except (AttributeError, TypeError):  # oTree's error for a link that is not set
            return _UNKNOWN
    if not isinstance(holder, AnyModel):
        return getattr(holder, "__dict__", {}).get(name, _UNKNOWN)
    if name == "vars" and isinstance(holder, MixinVars):
        return _Vars(holder)
    if isinstance(vars(model).get(name), VarsDescriptor):
        return RowField(holder, f"{VARS}{name}")
    name = PAYOFF if name == "payoff" and isinstance(holder, BasePlayer) else name
    return RowField(holder, name) if name in fields_of(model) else _UNKNOWN


def _linked(row: Any, link: Any) -> Any:
    """Return a linked row, such as `row.group`, without making the row hold on to it."""
    if link.key in vars(row) or link.uselist:
        return vars(row).get(link.key) or _UNKNOWN
    [column] = link.local_columns
    key = object.__getattribute__(row, column.name)
    return (key and db.query(link.mapper.class_).get(key)) or _UNKNOWN


def _called(call: ast.Call, scope: Scope) -> tuple[FunctionType | None, dict[str, Any]]:
    """Return the function that is called and its arguments, as far as they can be told."""
    function, given = _value(call.func, scope), [_value(each, scope) for each in call.args]
    if function is _UNKNOWN and isinstance(call.func, ast.Attribute):
        name, holders = call.func.attr, _values(call.func.value, scope)
        methods = (vars(type(holder)).get(name) for holder in holders)
        function = next(filter(None, methods), None)
        given.insert(0, holders[0] if len(holders) == 1 else _UNKNOWN)
    function = function.__func__ if isinstance(function, staticmethod) else function
    if not isinstance(function, FunctionType):
        return None, {}
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    arguments = dict(zip(names, given, strict=False))
    arguments |= {each.arg: _value(each.value, scope) for each in call.keywords if each.arg}
    return function, {name: value for name, value in arguments.items() if value is not _UNKNOWN}


def rows_around(value: Any) -> list[Any]:
    """Return the rows of the group or round that a value stands for, and of its members."""
    if isinstance(value, Page | WaitPage):
        waits_for_all = getattr(value, "wait_for_all_groups", False)
        value = _attribute(value, "subsession" if waits_for_all else "group")
    value = _attribute(value, "group") if isinstance(value, BasePlayer) else value
    rows: Any = value if isinstance(value, list | tuple) else []
    if isinstance(value, BaseGroup | BaseSubsession):
        holder: Any = value
        groups = holder.group_set if isinstance(value, BaseSubsession) else []
        rows = [holder, *groups, *holder.player_set]
    rows = [row for row in rows if isinstance(row, BasePlayer | BaseGroup | BaseSubsession)]
    return [*rows, *(_attribute(row, "participant") for row in rows if isinstance(row, BasePlayer))]


def is_plain_data(value: Any) -> bool:
    """Say whether the value is neither a row nor a list of rows."""
    held = value if isinstance(value, list | tuple) else [value]
    return not any(isinstance(each, AnyModel) for each in held)
