"""Opens whatever a person could open with a click, so that it is read with the rest."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from llm_bots.page._appearance import Appearance, appearance
from llm_bots.page._cascade import Cascade, Styles, select
from llm_bots.page._limits import MAX_DEPTH, too_deep

_OPENERS = (
    "details:not([open]), [data-bs-toggle], [data-bs-slide], [data-bs-slide-to], "
    "button[popovertarget], input[popovertarget], button[commandfor], [onclick], "
    "button[aria-controls]"
)
_DIALOGS = "dialog[id], [popover][id], .modal[id]"
_TOGGLES = {"modal", "collapse", "offcanvas", "tab", "pill", "list"}
_SHOWS = re.compile(r"""\.(show|showModal|showPopover|togglePopover)\(|\.modal\(\s*['"]show""")
_CALL = re.compile(r"(?<![\w.$])([\w$]++)\s*\(")
_FUNCTION = re.compile(r"function\s+([\w$]+)\s*\([^(){}]*\)\s*\{([^}]*)")
_MAX_ROUNDS = 20  # each round opens what the round before revealed an opener for


def open_all(document: LexborHTMLParser, cascade: Cascade) -> Styles:
    """Change the document as the clicks would, and return the styles that then hold."""
    styles = cascade.styles()
    waiting = document.css(_OPENERS)
    dialogs = _Dialogs(document)
    for _ in range(_MAX_ROUNDS):
        known: dict[int, Appearance] = {}
        clicked = {node.mem_id: node for node in waiting if _can_click(node, styles, known)}
        waiting = [node for node in waiting if node.mem_id not in clicked]
        targets = [
            target for node in clicked.values() for target in _targets(document, dialogs, node)
        ]
        if not targets:
            break
        for target in targets:
            _open(target)
        styles = cascade.styles()
    return styles


def is_selector(text: object) -> bool:
    try:
        return isinstance(text, str) and LexborHTMLParser("<p>").css(text) is not None
    except SelectolaxError:
        return False


def reveal(document: LexborHTMLParser, selector: str) -> bool:
    """Make the elements that a selector matches visible, and say whether there were any."""
    nodes = select(document, selector)
    for node in nodes:
        shown = "display: block !important; visibility: visible !important; opacity: 1 !important"
        node.attrs["style"] = f"{node.attrs.get('style') or ''}; {shown}"
        if "hidden" in node.attrs:
            del node.attrs["hidden"]
    return bool(nodes)


def _can_click(node: LexborNode, styles: Styles, known: dict[int, Appearance]) -> bool:
    """Say whether a person could click the element. `known` keeps what has been worked out."""

    def look_of(node: LexborNode, depth: int) -> Appearance:
        if depth > MAX_DEPTH:
            raise too_deep()
        if node.mem_id not in known:
            parent, inherited = node.parent, Appearance()
            if parent is not None and parent.is_element_node:
                inherited = look_of(parent, depth + 1)
                if parent.tag == "details" and "open" not in parent.attrs and node.tag != "summary":
                    inherited = Appearance(gone=True)
            style = styles.get(node.mem_id)
            known[node.mem_id] = appearance(node.tag or "", node.attributes, style, inherited)
        return known[node.mem_id]

    if node.tag == "details":
        node = next((child for child in node.iter() if child.tag == "summary"), node)
    attributes = node.attributes
    disabled = "disabled" in attributes or "disabled" in (attributes.get("class") or "").split()
    return not disabled and look_of(node, 0).shown


def _targets(
    document: LexborHTMLParser, dialogs: "_Dialogs", opener: LexborNode
) -> Iterator[LexborNode]:
    attributes = {name: value or "" for name, value in opener.attributes.items()}
    toggle = attributes.get("data-bs-toggle")
    selector = attributes.get("data-bs-target") or attributes.get("href") or ""
    if opener.tag == "details":
        yield opener
    elif toggle in _TOGGLES:
        yield from select(document, selector)[: None if toggle == "collapse" else 1]
    elif toggle == "dropdown" and opener.parent is not None:
        yield from opener.parent.css(".dropdown-menu")[:1]
    elif "data-bs-slide" in attributes or "data-bs-slide-to" in attributes:
        yield from select(document, f"{selector} .carousel-item") if selector else ()
    else:
        yield from dialogs.shown_by(attributes)


class _Dialogs:
    """Finds the dialogs that a button names by id, in an attribute or in its click handler."""

    def __init__(self, document: LexborHTMLParser) -> None:
        self._by_id = {node.id: node for node in document.css(_DIALOGS)}
        scripts = document.css("script:not([src])") if self._by_id else []
        self._functions = dict(pair for s in scripts for pair in _FUNCTION.findall(s.text()))

    def shown_by(self, attributes: dict[str, str]) -> list[LexborNode]:
        action = attributes.get("popovertargetaction", "") + attributes.get("command", "")
        if "hide" in action or "close" in action:
            return []
        ids = [attributes.get(name) for name in ("popovertarget", "commandfor", "aria-controls")]
        handler = attributes.get("onclick", "")
        code = handler + "".join(self._functions.get(name, "") for name in _CALL.findall(handler))
        if _SHOWS.search(code):
            ids += re.findall(r"[\w-]+", code)
        return [self._by_id[name] for name in ids if name and name in self._by_id]


def _open(target: LexborNode) -> None:
    if target.tag in ("details", "dialog") or "popover" in target.attrs:
        target.attrs["open"] = "open"
        return
    classes = (target.attrs.get("class") or "").split()
    is_pane = "tab-pane" in classes or "carousel-item" in classes
    target.attrs["class"] = " ".join([*classes, "show active" if is_pane else "show"])
