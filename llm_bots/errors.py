"""Defines the errors that a user can cause, each with the cause and the fix in its message."""

from collections.abc import Iterable
from difflib import get_close_matches


class LabError(Exception):
    """A problem that the user can put right. It is shown without a traceback."""


class SettingError(LabError):
    """A setting, key or file that stops a session from being created."""

    @classmethod
    def about(cls, key: str, value: object, problem: str) -> "SettingError":
        shown = repr(value)
        return cls(f"{key}={shown if len(shown) <= 120 else shown[:120] + '…'}: {problem}")


def allowed(names: Iterable[str], given: object = "") -> str:
    """Write a sentence that lists the valid names, led by the one nearest to what was given."""
    names = list(names)
    nearest = get_close_matches(str(given)[:100], names, n=1)
    hint = f"Did you mean {nearest[0]}? " if nearest else ""
    return f"{hint}Allowed: {', '.join(names)}."
