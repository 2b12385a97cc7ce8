"""Says the lab's and the games' sentences in the language of the session.

A sentence is written whole and in English, with `{names}` for its values. Catalogues translate it.
"""

from llm_bots.language._current import (
    OFF,
    Language,
    current,
    language_of,
    read_catalogues_again,
    speak,
    speaking,
)
from llm_bots.language._sentences import (
    Phrase,
    fill,
    gettext,
    ngettext,
    number_text,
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
    "pgettext",
    "read_catalogues_again",
    "speak",
    "speaking",
    "translated",
]
