"""Looks a sentence up in the session's catalogue, and puts its values in."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Self

from llm_bots import locales
from llm_bots.language._current import current
from llm_bots.language.catalogues import PLACEHOLDER

#: A letter or digit of a script that parts its words with spaces, as Japanese and Chinese do not.
SPACED_LETTER = r"[^\W\u3000-\u9fff]"


def gettext(sentence: str, /, **values: object) -> str:
    """Say a sentence in the session's language: `gettext("You get {sum}.", sum=total)`."""
    return fill(current().catalogue.find(sentence) or sentence, values)


def ngettext(one: str, many: str, count: float | Decimal, /, **values: object) -> str:
    """Say the form of a sentence that goes with the count, which fills `{count}`."""
    found = current().catalogue.find_counted(one, many, count)
    return fill(found or (one if count == 1 else many), {"count": count} | values)


def pgettext(context: str, sentence: str, /, **values: object) -> str:
    """Do as `gettext`, for English words that need different translations in different places."""
    return fill(current().catalogue.find(sentence, context) or sentence, values)


class Phrase(str):
    """Holds a text that is written before there is a session, such as a field's label.

    It is the English text, and so that is what is stored. Pages and forms show it translated.
    """

    sentence: str
    values: Mapping[str, object]

    def __new__(cls, sentence: str, /, **values: object) -> Self:
        english = PLACEHOLDER.sub(lambda name: str(values.get(name[1], name[0])), sentence)
        phrase = super().__new__(cls, english)
        phrase.sentence, phrase.values = sentence, values
        return phrase


def translated(text: str) -> str:
    """Say a `Phrase`, or a stored text that a catalogue has, in the session's language."""
    if isinstance(text, Phrase):
        return gettext(text.sentence, **text.values)
    return current().catalogue.find(text) or text


def fill(text: str, values: Mapping[str, object]) -> str:
    """Put values in their `{places}` in one pass, so that braces in a value stay as they are."""
    if not values:
        return text
    return PLACEHOLDER.sub(lambda name: _shown(values.get(name[1], name[0])), text)


def pattern_of(sentence: str) -> str:
    """Give a regular expression for a sentence as it is said, in any form and with any values."""
    forms = current().catalogue.forms(sentence) or [sentence]
    return "|".join(".+?".join(map(re.escape, PLACEHOLDER.split(form)[::2])) for form in forms)


def in_english() -> bool:
    """Say whether the session is in English, whose prompts must stay as stored studies had them."""
    return locales.is_english(current().code)


def is_listed(text: str, listed: Phrase) -> bool:
    """Say whether the text is one of the words that the catalogue lists for this phrase."""
    words = current().catalogue.find(listed)
    return bool(words and _any_of(words, r"\W*").fullmatch(text))


def mentions(text: str, listed: Phrase) -> bool:
    """Say whether the text holds one of the words that the catalogue lists for this phrase."""
    words = current().catalogue.find(listed)
    return bool(words and _any_of(words, "").search(text))


@lru_cache(maxsize=64)
def _any_of(listed: str, around: str) -> re.Pattern[str]:
    words = filter(None, map(str.strip, re.split("[,，、]", listed)))
    whole = (
        rf"(?<!\w){re.escape(word)}(?!\w)" if re.match(SPACED_LETTER, word) else re.escape(word)
        for word in words
    )
    return re.compile(f"{around}(?:{'|'.join(whole) or '(?!)'}){around}", re.IGNORECASE)


def number_text(number: object) -> str:
    """Write a number, or its digits such as "12.50", with the decimal mark of the pages."""
    digits = format(number, "f") if isinstance(number, Decimal) else str(number)
    return digits.replace(".", current().decimal_mark)


def _shown(value: object) -> str:
    if isinstance(value, Phrase):
        return translated(value)
    # oTree's amounts are decimals too, and write themselves.
    return number_text(value) if isinstance(value, float) or type(value) is Decimal else str(value)
