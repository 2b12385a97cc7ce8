"""Reads CSS colours, and gives each the name that a person would."""

import colorsys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from tinycss2 import color4, parser

Colour = tuple[int, int, int]
#: A colour with its opacity, from 0 to 1.
Tint = tuple[Colour, float]

BLACK: Colour = (0, 0, 0)
WHITE: Colour = (255, 255, 255)
NEUTRALS = ("black", "grey", "white")

# Where each ends, in degrees.
_HUES = {"red": 15, "orange": 42, "yellow": 70, "green": 170, "cyan": 194, "blue": 255}
_HUES |= {"purple": 315, "pink": 345}
_DARK = {"orange": "brown", "yellow": "olive", "cyan": "teal"}
_NO_COLOURS = ("url", "calc", "image-set", "min", "max", "clamp")


class UnknownColour(Exception):
    """Raised for a CSS colour that only a browser can work out."""


@lru_cache(maxsize=1024)
def tint_in(value: str) -> Tint | None:
    """Return the first colour in a CSS value, such as a shadow or a gradient."""
    return _first_tint(parser.parse_component_value_list(value))


def _first_tint(tokens: Iterable[Any]) -> Tint | None:
    for token in tokens:
        function = token.lower_name if token.type == "function" else ""
        if function.endswith("gradient"):
            return _first_tint(token.arguments)
        found = color4.parse_color(token) if function or token.type in ("ident", "hash") else None
        if found is not None and getattr(found, "space", "") in ("srgb", "hsl", "hwb"):
            parts = found.to("srgb").coordinates
            red, green, blue = (round(255 * min(max(part or 0, 0), 1)) for part in parts)
            return (red, green, blue), found.alpha
        if function and function not in _NO_COLOURS:
            raise UnknownColour
    return None


def over(tint: Tint | None, ground: Colour) -> Colour:
    if tint is None:
        return ground
    colour, opacity = tint
    red, green, blue = (
        round(own * opacity + under * (1 - opacity))
        for own, under in zip(colour, ground, strict=True)
    )
    return red, green, blue


def spread(colours: Iterable[Colour]) -> int:
    """Return the most by which any two of the colours differ in red, green or blue."""
    return int(max(max(parts) - min(parts) for parts in zip(*colours, strict=True)))


@lru_cache(maxsize=1024)
def name_of(colour: Colour) -> str:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour))
    chroma, degrees = max(colour) - min(colour), hue * 360
    is_pale_tint = chroma >= 12 and lightness > 0.8 and saturation >= 0.25
    if not is_pale_tint and (chroma < 32 or (saturation < 0.3 and chroma < 40)):
        shades = {"black": 0.28, "grey": 0.7, "light grey": 0.968}
        return next((name for name, end in shades.items() if lightness < end), "white")
    name = next((name for name, end in _HUES.items() if degrees < end), "red")
    if lightness > 0.72:
        return "pink" if 315 <= degrees < 352 else f"light {name}"
    if name in _DARK and lightness < 0.35:
        return _DARK[name]
    return f"dark {name}" if lightness < 0.22 else name


def hue_in(words: str) -> str:
    """Pick the hue out of a description, such as "blue" out of "on light blue"."""
    others = ("on", "light", "dark", "thick", "border")
    return next((word for word in words.split() if word not in others), "")
