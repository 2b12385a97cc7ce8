"""Lists the CSS properties that the reader heeds, and expands the shorthands for them."""

import re
from collections.abc import Iterator, Sequence

Style = dict[str, str]

SIDES = ("top", "right", "bottom", "left")

PAINTING = frozenset(
    {"color", "background-color", "background-image", "background-clip", "box-shadow", "outline"}
    | {"font-weight", "text-decoration-line", "opacity"}
    | {f"border-{side}-{part}" for side in SIDES for part in ("width", "style", "color")}
)
#: The properties that only hide or show something.
HIDING = frozenset(
    {"visibility", "content-visibility", "left", "right", "top", "bottom", "margin-top", "scale"}
    | {"text-indent", "clip", "clip-path", "filter", "transform", "animation", "animation-name"}
    | {"overflow", "overflow-x", "overflow-y"}
)
#: The properties that put a grid item elsewhere than after the one before it.
PLACING = frozenset(
    {"grid-area", "grid-row", "grid-row-start", "grid-row-end"}
    | {"grid-column-start", "grid-column-end"}
)
_HEEDED = (
    PAINTING
    | HIDING
    | PLACING
    | {"display", "position", "float", "clear", "z-index", "order", "content", "font-size"}
    | {"width", "height", "min-width", "min-height", "max-width", "max-height", "aspect-ratio"}
    | {"margin-left", "margin-right", "padding-left", "padding-right", "column-gap"}
    | {"flex-direction", "flex-wrap", "flex-grow", "flex-basis", "justify-content"}
    | {"grid-template-columns", "grid-template-areas", "grid-auto-flow", "grid-column"}
    | {"white-space", "list-style-type"}
)
_ALIASES = {
    "-webkit-background-clip": "background-clip",
    "list-style": "list-style-type",
    "text-decoration": "text-decoration-line",
    "grid-column-gap": "column-gap",
    **dict.fromkeys(("grid", "grid-template"), "grid-template-areas"),
}
_LINES = re.compile("none|hidden|solid|dashed|dotted|double|groove|ridge|inset|outset")
_WIDTH = re.compile(r"thin|medium|thick|[\d.]+[a-z]*|calc\(.*")
_FONT_SIZE = re.compile(r"(?:^| )(0|[\d.]+(?:[a-z]+|%))(?=[ /])")
_WEIGHT = re.compile("bold|bolder|[1-9]00")
_NUMBER = re.compile(r"[\d.]+")
_BORDER = re.compile("border(-top|-right|-bottom|-left)?(-width|-style|-color)?")


def longhands(name: str, value: str, parts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each property that a declaration sets. `parts` are the words of its value."""
    name = _ALIASES.get(name, name).replace("inline-start", "left").replace("inline-end", "right")
    if name in _HEEDED or name.startswith("--"):
        yield name, value
    elif not parts:
        return
    elif name in ("margin", "padding"):
        _, right, _, left = _all_round(parts)
        yield from ((f"{name}-left", left), (f"{name}-right", right))
    elif name in ("margin-inline", "padding-inline"):
        yield from ((f"{name[:-7]}-left", parts[0]), (f"{name[:-7]}-right", parts[-1]))
    elif name in ("gap", "grid-gap"):
        yield "column-gap", parts[-1]
    elif name == "background":
        is_image = "url(" in value or "gradient(" in value
        yield "background-color", "" if "gradient(" in value else value
        yield "background-image", value if is_image else "none"
    elif name == "font":
        size = _FONT_SIZE.search(value)
        yield "font-size", size[1] if size else "inherit"
        yield "font-weight", next(filter(_WEIGHT.fullmatch, parts), "normal" if size else "inherit")
    elif name == "flex":
        numbers = [part for part in parts if _NUMBER.fullmatch(part)]
        basis = next((part for part in parts if part not in numbers), "0")
        yield "flex-grow", numbers[0] if numbers else "0" if basis in ("none", "initial") else "1"
        yield "flex-basis", "auto" if basis in ("none", "initial") else basis
    elif name == "flex-flow":
        yield "flex-wrap", next((part for part in parts if "wrap" in part), "nowrap")
        yield "flex-direction", next((part for part in parts if "wrap" not in part), "row")
    elif border := _BORDER.fullmatch(name):
        yield from _borders(border[1], border[2], parts)


def _all_round(parts: Sequence[str]) -> tuple[str, str, str, str]:
    top, right = parts[0], parts[min(len(parts), 2) - 1]
    return top, right, parts[2] if len(parts) > 2 else top, parts[3] if len(parts) > 3 else right


def _borders(side: str | None, part: str | None, parts: Sequence[str]) -> Iterator[tuple[str, str]]:
    if part:
        pairs = zip(SIDES, _all_round(parts), strict=True)
        yield from ((f"border-{one}{part}", value) for one, value in pairs)
        return
    width = next(filter(_WIDTH.fullmatch, parts), "medium")
    line = next(filter(_LINES.fullmatch, parts), "solid" if "var(" in parts[0] else "none")
    colour = next((one for one in reversed(parts) if one not in (width, line)), "currentcolor")
    for one in [side] if side else [f"-{one}" for one in SIDES]:
        yield from ((f"border{one}-width", width), (f"border{one}-style", line))
        yield f"border{one}-color", colour
