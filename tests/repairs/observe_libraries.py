"""Describes everything in the libraries that the lab runs on, once a project has been loaded.

Runs in a lab, with the name of an `otree` command. It first imports the modules on its input.
"""

import gc
import importlib
import json
import sys
from types import FunctionType, ModuleType

from sqlalchemy.event.registry import _EventKey

PACKAGES = ("otree", "sqlalchemy", "starlette", "uvicorn", "websockets", "multipart")
MODULES = ("time", "datetime", "random", "builtins", "sqlite3", "asyncio", "gettext", "json")

listeners = []
add_listener = _EventKey.base_listen


def note_listener(key, *args, **kwargs):
    listeners.append((key.target, key.identifier, key.fn))
    add_listener(key, *args, **kwargs)


def describe(value, depth=2):
    """The same in two processes, unless it has been changed."""
    if isinstance(value, classmethod | staticmethod):
        return describe(value.__func__)
    if isinstance(value, property):
        return [describe(value.fget), describe(value.fset)]
    if isinstance(value, FunctionType):  # `functools.wraps` copies all but the code
        return f"{value.__code__.co_filename}:{value.__code__.co_qualname}"
    if isinstance(value, type | ModuleType):
        return f"{getattr(value, '__module__', '')}.{value.__name__}"
    if isinstance(value, str | bool | None):
        return value
    if type(value) in (list, tuple) and depth:
        return [describe(each, depth - 1) for each in value]
    if type(value) is dict and depth:
        return {key: describe(each, depth - 1) for key, each in value.items() if type(key) is str}
    return str(getattr(value, "pattern", "") if "Pattern" in str(type(value)) else type(value))


def is_a_librarys(name):
    return str(name).partition(".")[0] in (*PACKAGES, *MODULES)


def owners():
    """Each module, each class that it defines, and each of oTree's and Starlette's own objects."""
    for name, module in sorted(sys.modules.items()):
        if is_a_librarys(name):
            yield name, module
            for key, value in list(vars(module).items()):
                is_its_class = isinstance(value, type) and value.__module__ == name
                if is_its_class or type(value).__module__.startswith(("otree", "starlette")):
                    yield f"{name}.{key}", value
    if asgi := sys.modules.get("otree.asgi"):
        yield "router", asgi.app.router


def times_wrapped(value):
    value = getattr(value, "__func__", value)
    is_ours = isinstance(value, FunctionType) and "llm_bots" in value.__code__.co_filename
    return is_ours + times_wrapped(value.__wrapped__) if hasattr(value, "__wrapped__") else is_ours


_EventKey.base_listen = note_listener
sys.argv[0] = "otree"
importlib.import_module("otree.main").setup()
for name in json.load(sys.stdin):
    importlib.import_module(name)

patches = getattr(sys.modules.get("llm_bots.otree_internals.patching"), "applied", [])
labels = {(id(patch.owner), patch.name) for patch in patches}
# A module that is imported later takes the patched function under its own name.
replacements = [value for p in patches if callable(value := getattr(p.owner, p.name, None))]
things = [
    (f"{path}.{name}", owner, name, value)
    for path, owner in owners()
    for name, value in list(getattr(owner, "__dict__", {}).items())
    if name not in ("__builtins__", "__warningregistry__") and not isinstance(value, ModuleType)
]
things += [
    ("gc.threshold", gc, "threshold", str(gc.get_threshold())),
    ("sys.switchinterval", sys, "switchinterval", str(sys.getswitchinterval())),
    ("sys.meta_path", sys, "meta_path", sys.meta_path),
]
things += [
    (f"listener for {name}: {listener.__name__}", target, name, listener)
    for target, name, listener in listeners
    if not is_a_librarys(listener.__module__)
]
described = {
    path: {
        "is": describe(value),
        "has_label": (id(owner), name) in labels or any(value is each for each in replacements),
        "times_wrapped": times_wrapped(value) if isinstance(value, FunctionType) else 0,
    }
    for path, owner, name, value in things
}
modules, purposes = list(filter(is_a_librarys, sys.modules)), [patch.purpose for patch in patches]
print(json.dumps({"modules": modules, "things": described, "purposes": purposes}))
