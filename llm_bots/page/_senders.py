"""Whether a person could send a live message from a page at all."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser

from llm_bots.page._scripts import Scripts
from llm_bots.page._tree import Element

_LIVE = ("liveSend", "liveRecv", "liveSocket")


def sends_nothing(
    document: LexborHTMLParser, elements: Sequence[Element], scripts: Scripts, effects: list[str]
) -> bool:
    """As on a page that has only inherited its `live_method`.

    Any control that sends is hidden, and no script has `effects` that could bring it into view.
    """
    handlers = {
        value for node in document.css("[onclick]") if (value := node.attributes["onclick"])
    }
    in_view = {element.get("onclick") for element in elements}
    others = set(scripts.inline + scripts.files) - (handlers - in_view)
    is_mentioned = any(name in code for code in others for name in _LIVE)
    return not (is_mentioned or effects or scripts.hosts)
