"""Finds the shapes that have a colour and no words, such as the balls of an urn."""

from llm_bots.language import gettext
from llm_bots.page._look_words import said_looks
from llm_bots.page._media import pixels
from llm_bots.page._pictures import matters
from llm_bots.page._tree import Element

# Beyond this, only a picture of them is of any use.
_MOST_TOLD = 400
_SMALLEST, _WIDEST = 8, 700
_TAGS = {"div", "span", "td", "th", "i", "b", "li", "a", "label", "p"}
_SIZES = ("width", "height", "min-width", "min-height", "aspect-ratio")
# Parts of Bootstrap that are often empty until a script fills them.
_FRAMES = {"alert", "card", "card-header", "card-footer", "modal", "offcanvas", "input-group-text"}


def mark_shapes(elements: list[Element]) -> None:
    """Find the shapes among the elements, and describe each in its `aside`."""
    shapes = [one for one in elements if one.tag in _TAGS and _is_coloured(one) and _is_shape(one)]
    # White balls are shapes where they lie among black ones.
    kinds = {(one.parent, one.tag, *one.classes[:1]) for one in shapes if one.tag != "td"}
    shapes += [
        one
        for one in (elements if kinds else ())
        if (one.parent, one.tag, *one.classes[:1]) in kinds and not _is_coloured(one)
        if _is_shape(one) and any(name.endswith("-style") for name in one.style)
    ]
    for one in shapes:
        one.is_shape = True
        if len(shapes) <= _MOST_TOLD:
            has_border = one.parent and one.looks.border != one.parent.looks.border
            border = f", {one.looks.border}" if has_border and not one.paint.is_border_plain else ""
            colour = said_looks(one.looks.ground.removeprefix("on "))
            # Translators: Such as a ball. {colour} is not inflected, so "shape: {colour}" will do.
            shape = gettext("{colour} shape", colour=colour)
            one.aside = f"[{shape}{said_looks(border)}]"


def _is_coloured(one: Element) -> bool:
    if not one.parent or one.looks is one.parent.looks:
        return False
    has_border = one.looks.border != one.parent.looks.border and not one.paint.is_border_plain
    return has_border or one.looks.ground != one.parent.looks.ground


def _is_shape(one: Element) -> bool:
    if one.aside or one.has_words or not _FRAMES.isdisjoint(one.classes):
        return False
    if not all(i.tag == "br" or (i.tag == "input" and not i.look.shown) for i in one.elements()):
        return False
    if not matters(one):
        return False
    for each in (one, *one.ancestors()):
        if "progress" in each.classes or "backdrop" in each.get("class"):
            return False
    if one.tag in ("td", "th") and one.parent:
        # The empty cell of a coloured row is no shape.
        cells = one.parent.elements()
        is_worded = any(c.has_words or c.elements() for c in cells)
        return not (is_worded and all(cell.looks.ground == one.looks.ground for cell in cells))
    width, height = (pixels(one.style.get(name, "")) for name in ("width", "height"))
    if any(size is not None and size < _SMALLEST for size in (width, height)):
        return False  # a line
    if one.style.get("width", "").endswith("px") and (width or 0) > _WIDEST:
        return False  # a band across the page, such as an empty box for a message
    names = _SIZES if one.is_block else (*_SIZES, "padding-left")
    has_size = any(one.style.get(name, "0") not in ("0", "auto") for name in names)
    return has_size or bool(one.box) or "\xa0" in "".join(map(str, one.children))
