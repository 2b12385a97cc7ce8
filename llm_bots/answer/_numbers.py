"""Reads numbers as the session's language writes them."""

import re
from decimal import Decimal

from llm_bots.language import SPACED_LETTER, current, in_english

_DIGITS = r"[-+]?(?:[0-9]{1,40}(?:\.[0-9]{1,40})?|\.[0-9]{1,40})"
_IN_ENGLISH = re.compile(rf"[$€£]? ?({_DIGITS})")
_ELSEWHERE = re.compile(rf"[$€£¥]? ?({_DIGITS})(?:\s?[$€£¥₽円元])?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
# Not NFKC, by which 10² would be 102.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0xFFE5: 0xA5}


def has_decimal_comma() -> bool:
    # A study from before `llm_language` is English among German pages, and must replay as it was.
    return current().decimal_mark == "," and not in_english()


def narrow(text: str) -> str:
    """Write full-width digits, letters and signs as ASCII."""
    return text if in_english() else text.translate(_NARROW)


def number_in(text: str, unit: str = "") -> Decimal | None:
    """Read a text that is one number, with no thousands separator. A point is always decimal."""
    unit = narrow(unit)
    written = narrow(text).strip().replace("−", "-").removeprefix(unit).removesuffix(unit).strip()
    pattern = _IN_ENGLISH if in_english() else _ELSEWHERE
    match = pattern.fullmatch(as_prose(written))
    return Decimal(match[1]) if match else None


def may_be_thousands(number: Decimal | None) -> bool:
    """Say whether it was written as "1.250" is, which in much of Europe is a thousand and more."""
    return bool(_MAYBE_THOUSANDS.fullmatch(str(number)))


def letter() -> str:
    """Give a pattern for what joins its neighbour into one word."""
    return r"\w" if in_english() else SPACED_LETTER


def in_prose() -> re.Pattern[str]:
    """Give a pattern for a number in a text that has been through `as_prose`."""
    return re.compile(rf"(?<!{letter()}|\.)-?[0-9]+(?:\.[0-9]+)?")


def as_prose(text: str) -> str:
    return _DECIMAL_COMMA.sub(".", narrow(text)) if has_decimal_comma() else narrow(text)
