"""Reads off a page's source which fields it fills in itself when no answer comes."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from types import FunctionType
from typing import Any

from llm_bots.otree_internals.pages import Page
from llm_bots.otree_internals.tracing import targets
from llm_bots.otree_internals.tracing.statements import Function, Statement, function_of, names_in


@cache
def replaced_at_a_timeout(page_class: Any) -> frozenset[str]:
    """Return the fields that the page's `before_next_page` sets by `timeout_happened`."""
    return frozenset(_set_by(page_class.before_next_page, (), is_on_timeout=False))


def _set_by(method: Any, callers: tuple[Any, ...], *, is_on_timeout: bool) -> Iterator[str]:
    method = getattr(method, "__func__", method)
    function = _source_of(method)
    statements = function.statements if function and method not in callers else []
    heads = [each for each in statements if each.chooses and _asks(each)]
    decided = {statement for head in heads for statement in head.decided}
    for statement in statements:
        applies = is_on_timeout or statement in decided
        if applies or _asks(statement):
            yield from (node.attr for node in statement.sets if isinstance(node, ast.Attribute))
        for call in statement.calls:
            called = method.__globals__.get(getattr(call.func, "id", ""))
            yield from _set_by(called, (*callers, method), is_on_timeout=applies)


def _source_of(method: Any) -> Function | None:
    is_plain = isinstance(method, FunctionType)
    return function_of(method.__code__, method.__globals__) if is_plain else None


def _asks(statement: Statement) -> bool:
    head = getattr(statement.node, "test" if statement.chooses else "value", None)
    return head is not None and "timeout_happened" in names_in(head)


@cache
def named_in_timeout_submission(page_class: Any) -> frozenset[str]:
    """Return the fields that the page's `timeout_submission` names.

    Call it before any timeout, at which oTree adds its own values to that dictionary.
    """
    given = page_class.timeout_submission
    return frozenset(given if isinstance(given, dict) else ())


def has_rule(page_class: Any, fields: Iterable[str]) -> bool:
    """Say whether the page has its own rule for each of these fields, if no answer comes."""
    own = named_in_timeout_submission(page_class) | replaced_at_a_timeout(page_class)
    return issubclass(page_class, Page) or own.issuperset(fields)


def may_have_rule(page_class: Any, fields: Sequence[str]) -> bool:
    """Say whether the page has such a rule, or notes a timeout for other code to act on."""
    function = _source_of(page_class.before_next_page)
    asks = function is not None and any(map(_asks, function.statements))
    return asks or issubclass(page_class, Page) or (bool(fields) and has_rule(page_class, fields))


def set_by_live_method(page_class: Any, player: Any) -> list[str]:
    """Return the player's own fields that the page's `live_method` may set."""
    method = page_class.live_method
    function = _source_of(method)
    if function is None:
        return []
    scope = targets.Scope({method.__code__.co_varnames[0]: player}, method.__globals__, list)
    found = targets.of_statements(function.statements, scope)
    return [
        each.name for each in found if isinstance(each, targets.RowField) and each.row is player
    ]
