"""Reads the browser's limits on pages and time from the environment."""

import os

from llm_bots.errors import SettingError


def max_open_pages() -> int:
    return _whole_number("LLM_LAB_OPEN_PAGES", 16)


def script_seconds() -> int:
    """Return the seconds that a page may take over one thing before it counts as hung."""
    return _whole_number("LLM_LAB_SCRIPT_SECONDS", 30)


def _whole_number(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not (text.isascii() and text.isdigit() and 1 <= int(text[:9]) <= 1000):
        raise SettingError.about(variable, text, "Allowed: a whole number from 1 to 1000.")
    return int(text)
