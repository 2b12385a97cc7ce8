"""Reads off an app's source whether its pages depend on who plays."""

import re
from functools import cache

from llm_bots.otree_internals.files import sources_of

_TELLS = re.compile(r"^[^#\n]*\b(who_you_face|who_they_are)\(", re.MULTILINE)


@cache
def tells_who_plays(app: str) -> bool:
    """Say whether the app's own pages tell people whom they face."""
    return any(map(_TELLS.search, _texts(app)))


@cache
def knows_of_seats(app: str) -> bool:
    """Say whether the app uses llm_bots. If not, people and machines get the same pages."""
    return any("llm_bots" in text for text in _texts(app))


def _texts(app: str) -> list[str]:
    return [text for name, text in sources_of(app, "*.py").items() if name != "tests.py"]
