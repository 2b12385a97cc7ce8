"""Evaluates media queries and CSS lengths for a desktop screen."""

import operator
import re

WIDTH, HEIGHT = 1280, 800

_PIXELS_PER_UNIT = {
    **{"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78},
    **{"em": 16, "rem": 16, "ex": 8, "ch": 8, "vw": WIDTH / 100, "vh": HEIGHT / 100},
}
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([a-z]*|%)")
_SIZES = {"width": WIDTH, "height": HEIGHT, "device-width": WIDTH, "device-height": HEIGHT}
_FEATURES = {
    "orientation": "landscape",
    "hover": "hover",
    "any-hover": "hover",
    "pointer": "fine",
    "any-pointer": "fine",
    "scripting": "enabled",
    "prefers-color-scheme": "light",
    "prefers-reduced-motion": "no-preference",
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}


def pixels(length: str, whole: float = WIDTH) -> float | None:
    """Convert a CSS length to pixels, or to `None` for such as `auto`. `whole` is 100%."""
    match = _LENGTH.fullmatch(length)
    if not match:
        return None
    scale = whole / 100 if match[2] == "%" else _PIXELS_PER_UNIT.get(match[2])
    return None if scale is None else float(match[1]) * scale


def media_applies(queries: str) -> bool:
    return not queries.strip() or any(_holds(query.strip()) for query in queries.lower().split(","))


def _holds(query: str) -> bool:
    if query.startswith("not "):
        return not _holds(query[4:].strip())
    return any(
        all(_term_holds(term.strip("() \n\t")) for term in re.split(r"\band\b", alternative))
        for alternative in re.split(r"\bor\b", query.removeprefix("only "))
    )


def _term_holds(term: str) -> bool:
    name, colon, value = (part.strip() for part in term.partition(":"))
    if colon and name[:4] in ("min-", "max-"):
        term = f"{name[4:]} {'>=' if name.startswith('min') else '<='} {value}"
    elif colon:
        return _FEATURES.get(name) == value
    parts = [part.strip() for part in re.split(r"([<>]=?|=)", term)]
    if len(parts) == 1:
        return term in ("all", "screen", "color", "hover", "pointer", "scripting")
    sizes = [_SIZES.get(part) or pixels(part) for part in parts[::2]]
    return all(
        left is not None and right is not None and _COMPARISONS[sign](left, right)
        for left, sign, right in zip(sizes, parts[1::2], sizes[1:], strict=False)
    )
