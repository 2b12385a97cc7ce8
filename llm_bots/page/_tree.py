"""Builds the tree of what a person sees on a page. What is hidden never enters it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from llm_bots.page._appearance import Appearance, appearance, resolved
from llm_bots.page._cascade import Styles
from llm_bots.page._generated import generated_text, without_icon
from llm_bots.page._limits import MAX_DEPTH, too_deep
from llm_bots.page._paint import Paint, paint_of
from llm_bots.page._properties import Style

CONTROL_TAGS = frozenset({"input", "select", "textarea", "button"})
HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCK_TAGS = HEADING_TAGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hgroup", "hr", "html", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section"),
    *("summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
}

# Not part of the experiment, or different on every run.
_OTREE_FURNITURE = frozenset({"debug-info", "powered-by-otree", "otree-timer"})
# What these hold is a prefilled value, or a fallback that a browser does not draw.
_UNREAD_CONTENT = {
    *("textarea", "output", "progress", "meter", "canvas", "svg", "iframe", "object", "video"),
    *("audio", "noembed", "noframes", "annotation", "annotation-xml"),
}


_BLOCK_DISPLAYS = {"block", "flex", "grid", "table", "table-row", "list-item", "flow-root"}
_HOLDS_NOTHING = {"input", "select", "img", "br", "hr", "table", "thead", "tbody", "tr", "q"}


class Box(NamedTuple):
    """Where a tile stands among its neighbours."""

    left: float
    top: float
    right: float
    bottom: float


#: The box of a tile whose place only a browser can work out.
UNPLACED = Box(0, 0, 0, 0)


class Looks(NamedTuple):
    """A `Paint` in words, such as "red", "on light blue" and "bold"."""

    ink: str = ""
    ground: str = ""
    border: str = ""
    weight: str = ""
    underline: str = ""
    strike: str = ""
    fading: str = ""


_NO_PAINT, _NO_LOOKS = Paint(), Looks()


class Element:
    """An HTML element in the visible tree, with what has been worked out about it."""

    __slots__ = (
        *("attributes", "children", "classes", "look", "number", "parent", "style", "tag"),
        *("paint", "looks", "told", "aside", "is_shape", "box"),
    )

    def __init__(
        self, tag: str, attributes: dict[str, str], look: Appearance, parent: Element | None
    ) -> None:
        self.tag = tag
        self.attributes = attributes
        self.classes = attributes.get("class", "").split()
        self.look = look
        #: Its number among the page's images, if it is an image without alt text.
        self.number = 0
        self.style: Style = {}
        self.parent = parent
        self.children: list[Element | str] = []
        self.paint: Paint = parent.paint if parent else _NO_PAINT
        self.looks: Looks = parent.looks if parent else _NO_LOOKS
        #: The words for what sets it off from its neighbours.
        self.told = ""
        #: The mark for a shape or an icon, which goes in the page's text and in no label.
        self.aside = ""
        self.is_shape = False
        #: Its place, if it is a tile: something outside a table that may have others beside it.
        self.box: Box | None = None

    def set_style(self, style: Style) -> None:
        self.style, self.paint = style, paint_of(self.tag, style, self.paint)

    def generate(self, text: str) -> None:
        """Fill the element with the text of a CSS `content` property."""
        text, self.aside = without_icon(text, self.parent.get("class") if self.parent else "")
        self.children = [text] if text else []

    @property
    def is_block(self) -> bool:
        display = self.style.get("display")
        is_inline = display in ("inline", "contents")
        return display in _BLOCK_DISPLAYS or (self.tag in BLOCK_TAGS and not is_inline)

    @property
    def is_button(self) -> bool:
        return self.tag in CONTROL_TAGS and self.type in ("submit", "button", "reset", "image")

    @property
    def has_words(self) -> bool:
        """Whether it holds text directly, and not only in an element within it."""
        return any(isinstance(child, str) and child.strip() for child in self.children)

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def type(self) -> str:
        """An input's or a button's type, with the browser's default filled in."""
        given = self.get("type").lower()
        if self.tag == "button":
            return given if given in ("button", "reset") else "submit"
        return given or "text" if self.tag == "input" else ""

    def elements(self) -> list[Element]:
        return [child for child in self.children if not isinstance(child, str)]

    def descendants(self) -> Iterator[Element]:
        """Yield all the elements within it, in reading order."""
        stack = self.elements()[::-1]
        while stack:
            element = stack.pop()
            yield element
            stack += element.elements()[::-1]

    def ancestors(self) -> Iterator[Element]:
        element = self.parent
        while element:
            yield element
            element = element.parent

    def closest(self, *tags: str) -> Element | None:
        return next((ancestor for ancestor in self.ancestors() if ancestor.tag in tags), None)


def visible_tree(root: LexborNode | None, styles: Styles) -> Element:
    """Build the tree of the elements that a person sees.

    It keeps two things that are not drawn, and marks them so in `look`: text for screen readers,
    which may label a field, and boxes that are ticked by a click on their label.
    """
    top = Element("div", {}, Appearance(), None)
    if root is not None:
        _add(root, top, styles, 1)
    return top


def _add(node: LexborNode, parent: Element, styles: Styles, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise too_deep()
    tag = node.tag or ""
    attributes = {name: value or "" for name, value in node.attributes.items()}
    style = styles.get(node.mem_id)
    look = appearance(tag, attributes, style, parent.look)
    element = Element(tag, attributes, look, parent)
    if look.gone and element.type not in ("radio", "checkbox"):
        return
    if not _OTREE_FURNITURE.isdisjoint(element.classes):
        return
    if style:
        element.set_style(resolved(style, look.variables))
    parent.children.append(element)
    if tag == "svg":
        titles = (child.text() for child in node.iter() if child.tag == "title")
        attributes["alt"] = next(titles, "")
    if tag in _UNREAD_CONTENT or "otree-chat" in element.classes:
        return
    closed = tag == "details" and "open" not in attributes
    has_text = look.has_text and not closed
    _generate(element, styles.get((node.mem_id, "before")))
    for child in node.iter(include_text=True):
        if child.is_text_node:
            if has_text:
                element.children.append(child.text_content or "")
        elif child.is_element_node and (not closed or child.tag == "summary"):
            _add(child, element, styles, depth + 1)
    _generate(element, styles.get((node.mem_id, "after")))


def _generate(host: Element, style: Style | None) -> None:
    if not style or "content" not in style or host.tag in _HOLDS_NOTHING:
        return
    look = appearance("span", {}, style, host.look)
    style = resolved(style, look.variables)
    if look.gone or style["content"] in ("none", "normal"):
        return
    element = Element("span", {}, look, host)
    element.set_style(style)
    text = generated_text(style["content"], host.attributes)
    if text is None:
        element.paint = element.paint._replace(is_unknown=True)
    element.generate(text if text and look.has_text else "")
    if element.children or element.aside or element.paint != host.paint:
        host.children.append(element)
