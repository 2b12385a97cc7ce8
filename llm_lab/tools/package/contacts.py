"""Finds the e-mail addresses and phone numbers in what people typed."""

import re
from collections.abc import Iterator

# An address may touch the next word in a script without spaces.
_LETTER = "0-9A-Za-z\u00c0-\u024f"
_ADDRESS = re.compile(
    rf"(?<![{_LETTER}])[{_LETTER}][{_LETTER}_.+'-]{{0,63}}(?:@| ?[\[(]at[\])] ?)"
    rf"[{_LETTER}-]+(?:\.[{_LETTER}-]+)*\.[A-Za-z]{{2,}}"
)
_DIGITS = re.compile(
    rf"(?<![{_LETTER}+])(?<!\d[.,])\(?\+?\d(?:(?: ?[()/-] ?| ?\(0\) ?|[ .\u00a0])?\d){{6,}}"
)
_DATE = r"\d\d?[./-]\d\d?[./-](?:19|20)?\d\d(?![\d./-])"
_CLEAR = re.compile(
    r"\(?(?:\+|00)[1-9](?=(?:\D*\d){7})"  # with a country's code
    rf"|(?!{_DATE})\(?0[1-9](?=(?:\D*\d){{7}})(?=.*\d{{3}}|\d*$)"  # with an area's
    r"|(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[ .-]\d{4}$"  # North American
)
_CUE = re.compile(
    r"(?:phone|telefon\w*|tel|mobile|cell|handy\w*|whatsapp|(?:call|text|ring) me)"
    r"(?:\W+(?:number|nummer|no|is|ist|at|on)){0,3}\W*$",
    re.IGNORECASE,
)
_MOST_DIGITS, _LONGEST_CUE = 17, 40


def addresses_in(text: str) -> list[str]:
    return _ADDRESS.findall(text)


def phone_numbers_in(text: str) -> Iterator[str]:
    """Gives only what is written as a phone number or is called one, and so no sum or date."""
    for found in _DIGITS.finditer(text):
        number, before = found[0], text[max(0, found.start() - _LONGEST_CUE) : found.start()]
        is_too_long = sum(map(str.isdigit, number)) > _MOST_DIGITS
        is_a_decimal = re.fullmatch(r"\+?\d+\.\d+", number)
        if not (is_too_long or is_a_decimal) and (_CLEAR.match(number) or _CUE.search(before)):
            yield number if ")" in number else number.removeprefix("(")
