"""Finds a timer that an app keeps itself, as oTree's manual does for one that spans pages."""

import ast
from functools import cache

from llm_bots._base.apps import app_folder

_CLOCKS = {"time", "time_ns", "monotonic", "perf_counter", "now", "utcnow", "session_time"}


@cache
def keeps_a_timer(app: str) -> bool:
    """Say whether a `get_timeout_seconds` reads a clock, itself or through other functions."""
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
