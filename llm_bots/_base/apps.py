"""Finds the oTree app to which a player or a page belongs, and the folder of an app."""

from importlib.util import find_spec
from pathlib import Path


def app_of(thing: object) -> str:
    """Return the name of the app that defines this class, or this object's class."""
    kind = thing if isinstance(thing, type) else type(thing)
    return kind.__module__.partition(".")[0]


def app_folder(app: str) -> Path:
    spec = find_spec(app)
    return Path(spec.origin).parent if spec and spec.origin else Path(app)
