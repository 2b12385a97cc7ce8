"""Puts a space where CSS leaves a gap between neighbours that touch in the HTML."""

from llm_bots.page._media import pixels
from llm_bots.page._paint import border_width
from llm_bots.page._properties import Style
from llm_bots.page._tree import Element

# Less than this is no wider than the gap between two letters.
_NARROWEST_GAP = 2
_SPREADS = ("space-between", "space-around", "space-evenly")
_SIZES = ("width", "min-width", "flex-basis")


def space_out(parent: Element) -> None:
    """Put a space between those of an element's children that CSS sets apart."""
    display = parent.style.get("display", "")
    is_flexible = display.endswith("flex")
    spreads = display.endswith("grid") or (
        is_flexible
        and (
            parent.style.get("justify-content") in _SPREADS
            or parent.style.get("flex-direction", "").startswith("column")
            or _width_of(parent.style.get("column-gap", "0")) >= _NARROWEST_GAP
        )
    )
    spaced: list[Element | str] = []
    for child in parent.children:
        if isinstance(child, str) or not (child.style or spreads) or child.is_block:
            spaced.append(child)
            continue
        is_apart = spreads or _has_room_of_its_own(child, is_flexible)
        if is_apart or _has_gap(child.style, "left"):
            spaced.append(" ")
        spaced.append(child)
        if is_apart or _has_gap(child.style, "right"):
            spaced.append(" ")
    parent.children = spaced


def is_out_of_flow(style: Style) -> bool:
    return style.get("float", "none") != "none" or style.get("position") in ("absolute", "fixed")


def _has_room_of_its_own(element: Element, is_flexible: bool) -> bool:
    style = element.style
    display = style.get("display", "")
    if (
        is_out_of_flow(style)
        or display == "table-cell"
        or "translate" in style.get("transform", "")
    ):
        return True
    shifts = (pixels(style.get(side, "0")) for side in ("left", "right"))
    if style.get("position") == "relative" and any(
        abs(one or 0) >= _NARROWEST_GAP for one in shifts
    ):
        return True
    is_sized = any(style.get(name, "auto") != "auto" for name in _SIZES)
    grows = style.get("flex-grow", "0") != "0"
    return (is_flexible and grows) or (is_sized and (is_flexible or display.startswith("inline-")))


def _has_gap(style: Style, side: str) -> bool:
    room = (_width_of(style.get(f"{name}-{side}", "0")) for name in ("margin", "padding"))
    return sum(room) + border_width(style, side) >= _NARROWEST_GAP


def _width_of(length: str) -> float:
    """Return a length in pixels. One that is unknown, such as `auto`, counts as a gap."""
    known = 0 if length in ("normal", "initial", "unset") else pixels(length)
    return _NARROWEST_GAP if known is None else known
