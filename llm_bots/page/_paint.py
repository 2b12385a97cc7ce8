"""Works out the colours, weight and lines in which an element is drawn."""

import re
from functools import lru_cache
from typing import NamedTuple

from llm_bots.page._colours import (
    BLACK,
    NEUTRALS,
    WHITE,
    Colour,
    UnknownColour,
    hue_in,
    name_of,
    over,
    tint_in,
)
from llm_bots.page._media import pixels
from llm_bots.page._properties import PAINTING, SIDES, Style

_FADED = 0.7
_BORDER_WIDTHS = {"thin": 1, "medium": 3, "thick": 5}
# Bootstrap tints a table's cell with a vast inner shadow. This much of black is its stripe.
_FILLS = re.compile(r"\b\d{4,}px")
_STRIPE = 0.051


class Paint(NamedTuple):
    """The colours, weight and lines of an element.

    Children inherit all of it, as text is drawn on its parent's ground and within its border.
    """

    ink: Colour = BLACK
    ground: Colour = WHITE
    border: Colour | None = None
    #: The border is black or grey, or on one side, as most that only divide a page do.
    is_border_plain: bool = False
    is_border_thick: bool = False
    is_bold: bool = False
    is_underlined: bool = False
    is_struck: bool = False
    is_faded: bool = False
    #: It has a colour, or a text from CSS, that only a browser can work out.
    is_unknown: bool = False


def paint_of(tag: str, style: Style, parent: Paint) -> Paint:
    if PAINTING.isdisjoint(style):
        return parent
    return _paint(tag, tuple(pair for pair in style.items() if pair[0] in PAINTING), parent)


@lru_cache(maxsize=4096)
def _paint(tag: str, declared: tuple[tuple[str, str], ...], parent: Paint) -> Paint:
    style = dict(declared)
    try:
        paint = _with_colours(tag, style, parent)
    except UnknownColour:
        paint = parent._replace(is_unknown=True)
    weight, lines = style.get("font-weight", ""), style.get("text-decoration-line", "")
    if weight.isdecimal() or weight in ("bold", "bolder", "normal", "lighter", "initial"):
        is_bold = weight.startswith("bold") or (weight.isdecimal() and int(weight[:4]) >= 600)
        paint = paint._replace(is_bold=is_bold)
    opacity = pixels(style.get("opacity", ""), whole=1)
    return paint._replace(
        is_underlined=paint.is_underlined or "underline" in lines,
        # These tags have marks of their own.
        is_struck=paint.is_struck
        or ("line-through" in lines and tag not in ("s", "del", "strike")),
        is_faded=paint.is_faded or (opacity is not None and 0.01 < opacity < _FADED),
    )


def _with_colours(tag: str, style: Style, parent: Paint) -> Paint:
    ground = parent.ground
    if style.get("background-clip") != "text":
        for name in ("background-color", "background-image"):
            ground = over(tint_in(style.get(name, "")), ground)
    shadow = style.get("box-shadow", "")
    if _FILLS.search(shadow):
        tint, shadow = tint_in(shadow), ""
        ground = over(tint, ground) if tint and tint[1] > _STRIPE else ground
    own_ink = tint_in(style.get("color", ""))
    ink = over(own_ink, ground) if own_ink and own_ink[1] else parent.ink
    paint = parent._replace(ink=ink, ground=ground)
    sides = {side: found for side in SIDES if (found := _border(style, side, paint))}
    for ring in (style.get("outline", ""), shadow):
        if "none" not in ring and _is_coloured(colour := over(tint_in(ring), WHITE)):
            return paint._replace(border=colour, is_border_plain=False, is_border_thick=True)
    if list(sides) == ["bottom"] and tag in ("span", "a", "b", "strong", "em", "i"):
        return paint._replace(is_underlined=True)
    for colour, width in sides.values():
        # Boxes in a stack share the line between them.
        is_whole, is_thick, is_coloured = len(sides) >= 3, width >= 2, _is_coloured(colour)
        is_strong = is_coloured or name_of(colour) == "black"
        if is_whole + is_thick + is_coloured > 1 or (is_whole and is_strong):
            is_plain = not (is_whole and is_coloured)
            return paint._replace(border=colour, is_border_plain=is_plain, is_border_thick=is_thick)
    return paint


def _border(style: Style, side: str, paint: Paint) -> tuple[Colour, float] | None:
    if not (width := border_width(style, side)):
        return None
    given = style.get(f"border-{side}-color", "currentcolor")
    colour = paint.ink if given == "currentcolor" else over(tint_in(given), WHITE)
    return None if colour in (paint.ground, WHITE) else (colour, width)


def border_width(style: Style, side: str) -> float:
    if style.get(f"border-{side}-style", "none") in ("none", "hidden"):
        return 0
    width = style.get(f"border-{side}-width", "medium")
    return _BORDER_WIDTHS.get(width) or pixels(width) or 0


def _is_coloured(colour: Colour) -> bool:
    return hue_in(name_of(colour)) not in NEUTRALS
