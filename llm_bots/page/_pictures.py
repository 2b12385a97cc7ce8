"""Finds the images on a page, and whatever else is drawn so that no seat can read it."""

import math
import re

from llm_bots.page._media import pixels
from llm_bots.page._text import one_line, picture_mark
from llm_bots.page._tree import CONTROL_TAGS, HEADING_TAGS, Element
from llm_bots.page.view import PageImage

_ICON, _SMALL, _SPACER = 32, 64, 2  # pixels
_LOGO = re.compile("logo", re.IGNORECASE)
_UNREADABLE = {
    "canvas": "a canvas",
    "svg": "an SVG drawing",
    "iframe": "an embedded page",
    "object": "an embedded file",
    "embed": "an embedded file",
    "video": "a video",
    "audio": "a sound",
}


def find_pictures(elements: list[Element]) -> tuple[PageImage, ...]:
    """Find the images that matter, and number those without alt text for the page's text."""
    pictures: list[PageImage] = []
    numbers: dict[str, int] = {}
    for element in elements:
        is_image = element.tag == "img" or (element.tag, element.type) == ("input", "image")
        source = element.get("src")
        if is_image and source and matters(element) and not is_decoration(element):
            if not (is_described := bool(picture_mark(element))):
                element.number = numbers.setdefault(source, len(pictures) + 1)
            picture = PageImage(source, picture_mark(element), is_described)
            if picture not in pictures:
                pictures.append(picture)
    return tuple(pictures)


def is_decoration(image: Element) -> bool:
    """Judge from an image's place and size whether it is only decoration.

    An empty `alt` alone says little, as editors add one.
    """
    sizes = [pixels(image.style.get(name) or image.get(name)) for name in ("width", "height")]
    known = [size for size in sizes if size is not None]
    longest, around = max(known, default=math.inf), list(image.ancestors())
    if min(known, default=math.inf) <= _SPACER or any(map(_is_backdrop, [image, *around])):
        return True
    if image.tag == "input" or image.closest("label", "td") or _is_in_an_option(around):
        return False
    alt = one_line(image.get("alt"))
    is_silenced = (
        image.get("role") in ("presentation", "none") or image.get("aria-hidden") == "true"
    )
    if is_silenced and image.tag == "img" and not alt:
        return True
    is_in_the_form = any(one.tag == "form" for one in around)
    is_logo = _LOGO.search(f"{alt} {image.get('class')} {image.get('src')[-100:]}")
    if (is_logo or longest <= _SMALL) and image.closest("nav", "footer", "header"):
        return True
    if is_logo and not is_in_the_form:
        return True
    words = " ".join(child for child in around[0].children if isinstance(child, str))
    if longest > _SMALL or not words.strip():
        return False
    is_empty = "alt" in image.attributes and not alt
    is_a_bullet = longest <= _ICON and _leads(image, around[0]) and len(words.split()) > 3
    is_on_a_title = longest <= _ICON and image.closest(*HEADING_TAGS, "a", "summary", "button")
    return bool(is_on_a_title or is_silenced or (is_empty and is_a_bullet))


def _is_backdrop(element: Element) -> bool:
    """Say whether the element is pinned behind the whole page."""
    is_behind = element.style.get("z-index", "").startswith("-")
    return is_behind and element.style.get("position") == "fixed"


def _is_in_an_option(around: list[Element]) -> bool:
    return any(one.tag == "button" and one.get("name") for one in around)


def _leads(image: Element, parent: Element) -> bool:
    return next(c for c in parent.children if not isinstance(c, str) or c.strip()) is image


def find_unreadable(elements: list[Element]) -> list[str]:
    """Name what is drawn that a seat cannot read, unless a label says what it shows."""
    found = ((element, _what_is_drawn(element)) for element in elements)
    return [what for one, what in found if what and matters(one) and not picture_mark(one)]


def _what_is_drawn(element: Element) -> str:
    if element.tag in _UNREADABLE:
        is_icon = element.tag == "svg" and ("bi" in element.classes or is_decoration(element))
        return "" if is_icon else _UNREADABLE[element.tag]
    is_blank = not (element.has_words or element.elements() or element.tag in CONTROL_TAGS)
    has_image = "url(" in element.style.get("background-image", "")
    if has_image and (is_blank or "url(" in element.get("style")) and not _is_backdrop(element):
        return "a background image"
    return "the colour of a shape" if element.is_shape else ""


def matters(element: Element) -> bool:
    """Say whether the element is shown, and its author has not marked it to be ignored."""
    return element.look.shown and not any(
        "data-llm-ignore" in each.attributes
        or (each.get("aria-hidden") == "true" and element.tag != "img")
        for each in (element, *element.ancestors())
    )
