"""Runs a page's scripts in Chromium. It knows nothing of seats, and reaches no network."""

from collections.abc import Sequence

from llm_bots.browser import finding, limits
from llm_bots.errors import LabError

_MOST_NAMED = 8


def problem_for(pages: Sequence[str]) -> str:
    """Say why these pages cannot be played here, and the fix, or "" if there is a browser."""
    limits.max_open_pages()
    limits.script_seconds()
    try:
        finding.chromium()
    except LabError as error:
        if not pages:
            return f"llm_scripts=run needs a browser. {error}"
        names = ", ".join(pages[:_MOST_NAMED])
        if len(pages) > _MOST_NAMED:
            names += ", and more"
        return (
            f"Only a browser can show a machine what a person gets on {names}. {error} "
            "To do without one, declare those pages: see how-to/scripts.md in the manual."
        )
    return ""
