"""The part of a page that a person sees. What is hidden never enters this tree."""

from __future__ import annotations

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from llm_bots.page._appearance import Appearance, appearance
from llm_bots.page._cascade import Style
from llm_bots.page._limits import MAX_DEPTH, too_deep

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


class Element:
    __slots__ = ("attributes", "children", "classes", "look", "number", "parent", "style", "tag")

    def __init__(
        self, tag: str, attributes: dict[str, str], look: Appearance, parent: Element | None
    ) -> None:
        self.tag = tag
        self.attributes = attributes
        self.classes = attributes.get("class", "").split()
        self.look = look
        #: Of an image without alt text, among the page's images.
        self.number = 0
        self.style: Style = {}
        self.parent = parent
        self.children: list[Element | str] = []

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
        """In reading order."""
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


def visible_tree(root: LexborNode | None, styles: dict[int, Style]) -> Element:
    """Keeps two things that are not drawn, and marks them so in `look`: text for screen
    readers, which may label a field, and boxes that are ticked by a click on their label."""
    top = Element("div", {}, Appearance(), None)
    if root is not None:
        _add(root, top, styles, 1)
    return top


def _add(node: LexborNode, parent: Element, styles: dict[int, Style], depth: int) -> None:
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
    element.style = style or element.style
    parent.children.append(element)
    if tag == "svg":
        titles = (child.text() for child in node.iter() if child.tag == "title")
        attributes["alt"] = next(titles, "")
    if tag in _UNREAD_CONTENT or "otree-chat" in element.classes:
        return
    closed = tag == "details" and "open" not in attributes
    has_text = look.has_text and not closed
    for child in node.iter(include_text=True):
        if child.is_text_node:
            if has_text:
                element.children.append(child.text_content or "")
        elif child.is_element_node and (not closed or child.tag == "summary"):
            _add(child, element, styles, depth + 1)
