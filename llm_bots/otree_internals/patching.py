"""The one way in which oTree is changed."""

import functools
from collections.abc import Callable
from typing import Any


def replace(owner: object, name: str, value: object) -> None:
    """Set an attribute that must exist already, so that a change in oTree fails loudly."""
    getattr(owner, name)
    setattr(owner, name, value)


def around(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """Decorator: replace a function or method with one that gets the original first."""

    def apply(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, replacement)

    return apply
