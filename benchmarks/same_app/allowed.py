"""The only ways in which the lab may differ from stock oTree."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.same_app.records import Place

_ADDED_COLUMN = (
    r"(\w+\.\d+\.)?player\.(decided_by|model|spoiled)|participant\.(ending|owed)"
    r"|(session\.)?config\.(llm_\w+|seed)"
)
_SCRIPT = (
    r'(<link rel="modulepreload" href="/static/llm_bots/[^"]+">\n)*'
    r'<script id="llm-watch" [^>]*></script>\n'
)
_NO_MORE_PAGES = "<p>No more pages left</p>"
_CHAT_MARK = r', "is_for_group": \w+'


@dataclass(frozen=True)
class Allowed:
    name: str
    reason: str
    #: Patterns for the places where it applies.
    source: str
    column: str
    #: Takes the lab's cell, and gives what stock must then have. `None` is no cell.
    undo: Callable[[str], str | None] = lambda _: None

    def applies_to(self, place: Place) -> bool:
        return bool(
            re.fullmatch(self.source, place.source) and re.fullmatch(self.column, place.column)
        )


def _without(pattern: str) -> Callable[[str], str]:
    return lambda text: re.sub(pattern, "", text)


#: Applies only where `unanswered.py` says so.
EMPTIED = Allowed(
    "timeouts",
    "A repair: a field that a timeout left unanswered is exported empty, not as 0.",
    "export .*",
    ".*",
)
ALLOWED = [
    Allowed(
        "tables", "The lab keeps its journal in tables of its own.", r"table llm_bots_\w+", ".*"
    ),
    Allowed(
        "columns",
        "The lab adds its settings, who decided, what is spoiled, and how a part ended.",
        "export .*|table otree_session",
        _ADDED_COLUMN,
    ),
    Allowed(
        "headers",
        "The exports name those columns.",
        "export .*",
        "header",
        _without(rf"(?m)\n({_ADDED_COLUMN})$"),
    ),
    Allowed(
        "script",
        "A page loads the lab's script, and marks a chat for it.",
        "pages",
        "html",
        _without(f"{_SCRIPT}|{_CHAT_MARK}"),
    ),
    Allowed(
        "sockets",
        "A repair: the socket of a wait page or a chat opens only with the participant's code.",
        "pages",
        "html",
        _without(r'&participant_code=P\d+(?=")'),
    ),
    Allowed(
        "language",
        "oTree's words after the last page are in English only, so other languages get ours.",
        "pages",
        "html",
        lambda text: re.sub(r"(?s).*<title>Vielen Dank</title>.*", _NO_MORE_PAGES, text),
    ),
    Allowed(
        "formulas",
        "A repair: text that a spreadsheet would run is exported after an apostrophe.",
        "export .*",
        ".*",
        _without(r"^'(?=\s*[-=+@])"),
    ),
]
