"""Declares the columns that do not belong to one game."""

import re
from pathlib import Path

from llm_bots.settings.declarations import Declarations

TABLES = Declarations(Path(__file__).with_suffix(".toml")).columns

#: In `llm_answers.csv`, this stands before the name of a field that `creating_session` has set.
ASSIGNED = "assigned."

_NO_TREATMENT = re.compile(
    r"name|display_name|doc|num_demo_participants|use_browser_bots|seed|llm_.*"
    r"|.*(secret|password|api_?key|access_token|completion|redirect).*",
    re.IGNORECASE,
)


def is_treatment_setting(key: str) -> bool:
    """Tells whether this key of a session config gets its own column in `llm_answers.csv`."""
    return not _NO_TREATMENT.fullmatch(key)


def is_treatment_field(name: str) -> bool:
    """Tells by a field's name whether it holds a treatment that is drawn within a session."""
    return bool(re.fullmatch(r"(\w*_)?(treat\w*|condition|arm)", name, re.IGNORECASE))
