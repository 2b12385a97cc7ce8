"""Tells whether a person could send a live message from a page at all."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser

from llm_bots.page._scripts import Scripts
from llm_bots.page._tree import Element

_LIVE = ("liveSend", "liveRecv", "liveSocket")


def sends_nothing(
    document: LexborHTMLParser, elements: Sequence[Element], scripts: Scripts
) -> bool:
    """Say whether no live message can be sent, as where a `live_method` is only inherited.

    A control that sends may be there if it is hidden, and no other code could bring it into view.
    """
    handlers = {node.attributes["onclick"] for node in document.css("[onclick]")}
    hidden = handlers - {element.get("onclick") for element in elements}
    code = set(scripts.inline + scripts.files)
    is_mentioned = any(name in text for text in code for name in _LIVE)
    return not scripts.hosts and (not is_mentioned or code <= hidden)
