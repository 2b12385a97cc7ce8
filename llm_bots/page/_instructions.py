"""Finds the sections that a page marks as instructions."""

import re
from collections.abc import Iterable

from llm_bots.page._tree import BLOCK_TAGS, HEADING_TAGS, Element

_WORD = re.compile(r"(?<![^\s_-])instructions(?![^\s_-])", re.IGNORECASE)
_SECTION_TAGS = BLOCK_TAGS - HEADING_TAGS - {"html", "body", "summary", "legend"}
_WRAPPER_CLASSES = frozenset(
    {"modal", "modal-dialog", "modal-content", "offcanvas", "collapse", "accordion", "tab-pane"}
)


def find_instructions(elements: list[Element], excluded: Iterable[Element]) -> set[Element]:
    """Find the outermost sections marked as instructions that hold none of `excluded`."""
    marked = list(filter(_is_marked, elements))
    if not marked:
        return set()
    unfit = {ancestor for element in excluded for ancestor in element.ancestors()}
    # A dialog's own title and buttons are no part of the instructions that it wraps.
    unfit.update(a for element in marked for a in element.ancestors() if _is_wrapper(a))
    fit = set(marked) - unfit
    return {element for element in fit if fit.isdisjoint(element.ancestors())}


def _is_marked(element: Element) -> bool:
    if "data-llm-instructions" in element.attributes:
        return True
    names = f"{element.get('class')} {element.get('id')}"
    return element.tag in _SECTION_TAGS and bool(_WORD.search(names))


def _is_wrapper(element: Element) -> bool:
    return (
        element.tag in ("details", "dialog")
        or "popover" in element.attributes
        or not _WRAPPER_CLASSES.isdisjoint(element.classes)
    )
