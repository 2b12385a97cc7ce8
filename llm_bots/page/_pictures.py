"""The images on a page, and whatever else is drawn in a way that no seat can read."""

import re

from llm_bots.page._text import one_line, picture_mark
from llm_bots.page._tree import Element
from llm_bots.page.view import Picture

_WORD = re.compile(r"\w")
_COLOUR = re.compile(r"(^|[; ])(color|background(-color)?)\s*:")
_UNREADABLE = {
    "canvas": "a canvas",
    "svg": "an SVG drawing",
    "iframe": "an embedded page",
    "object": "an embedded file",
    "embed": "an embedded file",
    "video": "a video",
    "audio": "a sound",
}


def find_pictures(elements: list[Element]) -> tuple[Picture, ...]:
    """Numbers those without alt text, so that the page's text can point to them."""
    pictures: list[Picture] = []
    for element in elements:
        is_image = element.tag == "img" or (element.tag, element.type) == ("input", "image")
        # An empty alt is how HTML marks a decoration.
        is_decoration = "alt" in element.attributes and not one_line(element.get("alt"))
        if is_image and element.get("src") and not is_decoration and _matters(element):
            if not (is_described := bool(picture_mark(element))):
                element.number = len(pictures) + 1
            pictures.append(Picture(element.get("src"), picture_mark(element), is_described))
    return tuple(pictures)


def find_unreadable(elements: list[Element]) -> list[str]:
    """A drawing with a label has said what it shows."""
    found = ((element, _what_is_drawn(element)) for element in elements)
    return [what for one, what in found if what and _matters(one) and not picture_mark(one)]


def _what_is_drawn(element: Element) -> str:
    if element.tag in _UNREADABLE or not (style := element.get("style")):
        return _UNREADABLE.get(element.tag, "")
    if "url(" in style:
        return "a background image"
    # Such as the balls of an urn.
    is_wordless = not any(isinstance(c, Element) or _WORD.search(c) for c in element.children)
    is_coloured = element.tag in ("span", "div", "td", "i", "b") and _COLOUR.search(style)
    return "the colour of a shape" if is_wordless and is_coloured else ""


def _matters(element: Element) -> bool:
    return element.look.shown and not any(
        "data-llm-ignore" in each.attributes
        or (each.get("aria-hidden") == "true" and element.tag != "img")
        for each in (element, *element.ancestors())
    )
