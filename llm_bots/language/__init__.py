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
    SPACED_LETTER,
    Phrase,
    fill,
    gettext,
    in_english,
    is_listed,
    mentions,
    ngettext,
    number_text,
    pattern_of,
    pgettext,
    translated,
)

__all__ = [
    "OFF",
    "SPACED_LETTER",
    "Language",
    "Phrase",
    "current",
    "fill",
    "gettext",
    "in_english",
    "is_listed",
    "language_of",
    "mentions",
    "ngettext",
    "number_text",
    "pattern_of",
    "pgettext",
    "speak",
    "speaking",
    "translated",
]
