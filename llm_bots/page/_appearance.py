"""Decides from an element's style whether a person sees it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from llm_bots.page._media import HEIGHT, WIDTH, pixels
from llm_bots.page._properties import HIDING, Style

_FAR = 900  # pixels; nobody moves what should be read this far past the edge
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_TRANSPARENT = re.compile(
    r"transparent|#[0-9a-f]{3}0|#[0-9a-f]{6}00|(rgb|hsl)a?\((([^,]*,){3}|[^/]*/) ?0*\.?0+%? ?\)"
)
_SCALED_AWAY = re.compile(r"scale[xy]?\((0[,)]|[^,)]*, ?0\))")
_TRANSLATION = re.compile(r"translate(?:[xy]|3d)?\(([^)]*)\)")
_CLIPPED_AWAY = re.compile(r"inset\((50|100)%\)|circle\(0(px|%)?[ )]")
_RELATIVE_SIZE = re.compile(r"[\d.]+(em|ex|ch|%)|inherit|unset|smaller|larger")
_HEEDED = HIDING | {"display", "opacity", "font-size", "color", "background-clip", "white-space"}
_HEEDED |= {"position", "margin-left", "width", "height", "max-width", "max-height"}
_UNREAD_TAGS = {"script", "style", "template", "noscript", "head", "title", "datalist", "rp"}


class Appearance(NamedTuple):
    """Whether and how an element is shown. Its children inherit this."""

    #: Neither it nor anything within it is drawn, whatever their own styles say.
    gone: bool = False
    #: Clipped or moved off the screen, which is how text for screen readers is written.
    off_screen: bool = False
    invisible: bool = False
    tiny: bool = False
    transparent: bool = False
    keeps_lines: bool = False
    variables: Mapping[str, str] = {}

    @property
    def shown(self) -> bool:
        return not (self.gone or self.off_screen or self.invisible)

    @property
    def has_text(self) -> bool:
        return not (self.invisible or self.tiny or self.transparent)


_GONE = Appearance(gone=True)


def appearance(
    tag: str, attributes: Mapping[str, str | None], style: Style | None, parent: Appearance
) -> Appearance:
    closed = (tag == "dialog" or "popover" in attributes) and "open" not in attributes
    if parent.gone or closed or tag in _UNREAD_TAGS or "hidden" in attributes:
        return _GONE
    if not style:
        return parent
    variables = parent.variables
    if own := {name: value for name, value in style.items() if name[0] == "-"}:
        variables = {**variables, **own}
    heeded = tuple(
        resolved({name: style[name] for name in style.keys() & _HEEDED}, variables).items()
    )
    look = _appearance(heeded, parent[:-1])
    return _GONE if look.gone else Appearance(*look[:-1], variables)


@lru_cache(maxsize=4096)
def _appearance(declared: tuple[tuple[str, str], ...], inherited: tuple[Any, ...]) -> Appearance:
    style, parent = dict(declared), Appearance(*inherited)
    if _is_not_drawn(style):
        return _GONE
    visibility, size, color = style.get("visibility"), style.get("font-size"), style.get("color")
    invisible, tiny, transparent = parent.invisible, parent.tiny, parent.transparent
    if visibility in ("hidden", "collapse", "visible", "initial"):
        invisible = visibility in ("hidden", "collapse")
    if size:
        tiny = _at_most(size, 1, whole=16) or (tiny and bool(_RELATIVE_SIZE.fullmatch(size)))
    if color and color not in ("inherit", "unset", "currentcolor"):
        transparent = bool(_TRANSPARENT.fullmatch(color)) and style.get("background-clip") != "text"
    keeps_lines = parent.keeps_lines
    if spacing := style.get("white-space"):
        keeps_lines = spacing.startswith(("pre", "break-spaces"))
    off_screen = parent.off_screen or _is_off_screen(style)
    return Appearance(False, off_screen, invisible, tiny, transparent, keeps_lines)


def resolved(style: Style, variables: Mapping[str, str]) -> Style:
    """Return the style with each CSS variable replaced by its value."""
    return {
        name: _resolved(value, variables) if "var(" in value else value
        for name, value in style.items()
        if name[0] != "-"
    }


def _resolved(value: str, variables: Mapping[str, str]) -> str:
    for _ in range(5):  # variables may refer to each other in a circle
        if "var(" not in value or len(value) > 500:
            break
        value = _VARIABLE.sub(
            lambda use: variables.get(use[1].lower(), use[2] or "").strip(), value
        )
    return value


def _at_most(length: str | None, limit: float, whole: float = WIDTH) -> bool:
    size = pixels(length, whole) if length else None
    return size is not None and size <= limit


def _is_not_drawn(style: Style) -> bool:
    # Text that starts transparent and is animated is fading in.
    animated = style.get("animation", style.get("animation-name", "none")) != "none"
    return (
        style.get("display") == "none"
        or style.get("content-visibility") == "hidden"
        or (_at_most(style.get("opacity"), 0.01, whole=1) and not animated)
        or "opacity(0)" in style.get("filter", "")
        or style.get("scale") == "0"
        or bool(_SCALED_AWAY.search(style.get("transform", "")))
    )


def _is_off_screen(style: Style) -> bool:
    shifts = [style.get(name) for name in ("text-indent", "margin-left", "margin-top")]
    if translation := _TRANSLATION.search(style.get("transform", "")):
        shifts += [part.strip() for part in translation[1].split(",") if "%" not in part]
    position = style.get("position")
    if position in ("absolute", "fixed", "relative"):
        shifts += [style.get(side) for side in ("left", "right", "top", "bottom")]
        if (pixels(style.get("left", ""), whole=0) or 0) >= WIDTH:
            return True
        if position == "fixed" and (pixels(style.get("top", ""), HEIGHT) or 0) >= HEIGHT:
            return True
    if any(_at_most(shift, -_FAR) for shift in shifts):
        return True
    if position in ("absolute", "fixed") and style.get("clip", "").startswith("rect("):
        edges = re.split(r"[ ,]+", style["clip"][5:-1].strip())
        if all(_at_most(edge, 1) for edge in edges):
            return True
    if _CLIPPED_AWAY.match(style.get("clip-path", "")):
        return True
    overflows = (style.get(name, "visible") for name in ("overflow", "overflow-x", "overflow-y"))
    return any(overflow != "visible" for overflow in overflows) and any(
        _at_most(style.get(name), 1) for name in ("width", "height", "max-width", "max-height")
    )
