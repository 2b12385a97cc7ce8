"""Writes a list item's bullet, number or letter, by which other text may refer to it."""

from llm_bots.page._tree import Element

_STYLES = {
    **{"lower-alpha": "a", "lower-latin": "a", "lower-roman": "i"},
    **{"upper-alpha": "A", "upper-latin": "A", "upper-roman": "I"},
}
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def list_marker(list_element: Element, number: int) -> str:
    if list_element.tag != "ol":
        return "-"
    kind = _STYLES.get(list_element.style.get("list-style-type", ""), list_element.get("type"))
    if kind in ("a", "A") and 1 <= number <= 26:
        return f"{chr(ord(kind) + number - 1)}."
    if kind in ("i", "I") and 1 <= number < 40:
        numeral = "x" * (number // 10) + _ROMAN_ONES[number % 10]
        return f"{numeral.upper() if kind == 'I' else numeral}."
    return f"{number}."
