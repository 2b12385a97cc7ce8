"""Copied into each project. Notes every call of an app's own functions in a file.

A rollback cannot undo a file. Nothing here reads a field, since that could load or save a row.
"""

import inspect
import random
from collections.abc import AsyncIterator, Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, BinaryIO

from otree.database import AnyModel
from sqlalchemy.orm.attributes import instance_state


@cache
def _file(log: str) -> BinaryIO:
    Path("calls").mkdir(exist_ok=True)
    return Path("calls", log).open("ab", buffering=0)


def _write(log: str, line: str) -> None:
    _file(log).write(f"{line}\n".encode())


def notes(log: str) -> tuple[Callable[..., None], Callable[..., None]]:
    """Two functions: one notes values as the app sees them, and one the features that it used."""
    return (
        lambda *values: _write(log, f"  saw {', '.join(map(repr, values))}"),
        lambda *features: _write(log, f"  used {'; '.join(features)}"),
    )


def watch(namespace: dict[str, Any], log: str, seeds_each_call: bool = False) -> None:
    """Wrap the functions that a module defines, and the methods of its classes."""
    module = namespace["__name__"]

    def is_own(value: object) -> bool:
        return inspect.isfunction(value) and value.__module__ == module

    for name, value in list(namespace.items()):
        if is_own(value):
            namespace[name] = _traced(value, f"{module}.{name}", log, seeds_each_call)
        elif inspect.isclass(value) and value.__module__ == module:
            for hook, member in list(vars(value).items()):
                is_static = isinstance(member, staticmethod)
                if is_own(function := member.__func__ if is_static else member):
                    traced = _traced(function, f"{module}.{name}.{hook}", log, seeds_each_call)
                    setattr(value, hook, staticmethod(traced) if is_static else traced)


def _whom(arguments: Any) -> str:
    first = next(iter(arguments), None)
    if not isinstance(first, AnyModel):  # a page, in the old format
        known = getattr(first, "__dict__", {})
        first = known.get("player") or known.get("_group_for_wp_clone")
    return f"{type(first).__name__} {instance_state(first).identity[0]}" if first else ""


def _traced(function: Any, name: str, log: str, seeds_each_call: bool) -> Callable[..., Any]:
    def note(arguments: Any, keywords: Any) -> None:
        line = f"{name}({_whom([*arguments, *keywords.values()])})"
        _write(log, line)
        if seeds_each_call:
            random.seed(line)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        note(arguments, keywords)
        result = function(*arguments, **keywords)
        if isinstance(result, bool):
            _write(log, f"  gave {result}")
        return result

    @wraps(function)
    async def call_and_yield(*arguments: Any, **keywords: Any) -> AsyncIterator[Any]:
        note(arguments, keywords)
        async for reply in function(*arguments, **keywords):
            yield reply

    return call_and_yield if inspect.isasyncgenfunction(function) else call
