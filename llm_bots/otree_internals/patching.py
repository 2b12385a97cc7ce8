"""Makes every change to oTree, and to what it runs on, and gives each a label.

`docs/development/patches.md` is generated from the labels. A test fails on a change without one.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Purpose(str):
    """A sentence on why a patch is there."""


class Repair(Purpose):
    """The purpose of a patch that mends a fault of oTree's, and can go once that is mended."""


class Hook(Purpose):
    """The purpose of a patch that adds something of ours, where oTree offers no way to."""


class SpeedUp(Purpose):
    """The purpose of a patch that saves time and changes no result."""


class Patch(NamedTuple):
    owner: object
    #: The name of the attribute, or of the SQLAlchemy event.
    name: str
    purpose: Purpose


#: Every change that this process has made.
applied: list[Patch] = []
_replacements: list[object] = []


def label(owner: object, name: str, purpose: Purpose) -> None:
    """Declare a change that the caller makes by other means, such as adding to a list."""
    if not any(patch.owner is owner and patch[1:] == (name, purpose) for patch in applied):
        applied.append(Patch(owner, name, purpose))


def replace(owner: object, name: str, value: object, purpose: Purpose) -> None:
    """Set an attribute that must exist already, so that a change in oTree fails loudly."""
    before = getattr(owner, name)
    if any(before is each for each in _replacements):
        raise AssertionError(f"{owner!r}.{name} is patched already: add to that patch")
    if callable(value):
        _replacements.append(value)
    label(owner, name, purpose)
    setattr(owner, name, value)


def around(owner: object, name: str, purpose: Purpose) -> Callable[[Callable[..., Any]], None]:
    """Return a decorator that replaces a function with one that is passed the original."""

    def apply(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        replace(owner, name, replacement, purpose)

    return apply


@contextmanager
def replace_meanwhile(owner: object, name: str, value: object, purpose: Purpose) -> Iterator[None]:
    """Replace an attribute for the length of a block."""
    original = getattr(owner, name)
    label(owner, name, purpose)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def listen(target: object, name: str, listener: Callable[..., Any], purpose: Purpose) -> None:
    """Listen to one of SQLAlchemy's events."""
    from sqlalchemy import event  # `otree zip` is patched too, and needs no database

    label(target, name, purpose)
    event.listen(target, name, listener)
