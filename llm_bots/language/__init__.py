"""Says the lab's and the games' sentences in the language of the session.

A sentence is written whole and in English, with `{names}` for its values. Catalogues translate it.
"""

from llm_bots.language._current import (
    OFF,
    Language,
    current,
    language_of,
    speak,
    speaking,
)
from llm_bots.language._sentences import (
    Phrase,
    fill,
    gettext,
    ngettext,
    number_text,
    pattern_of,
    pgettext,
    translated,
)

__all__ = [
    "OFF",
    "Language",
    "Phrase",
    "current",
    "fill",
    "gettext",
    "language_of",
    "ngettext",
    "number_text",
    "pattern_of",
    "pgettext",
    "speak",
    "speaking",
    "translated",
]
