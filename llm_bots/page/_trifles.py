"""Tells what a script does to a progress bar or a delayed button from what it does to the task."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from llm_bots.page._cascade import select
from llm_bots.page._text import is_plain_button

_LOOKUP = (
    r"""(?:document\.)?(?P<how>getElementById|querySelector|\$|jQuery)"""
    r"""\(\s*['"](?P<what>[^'"\n]{1,200})['"]\s*\)"""
)
_TARGET = re.compile(rf"{_LOOKUP}(?P<member>\.\w+(?:\.\w+)?)")
_NAMED = re.compile(rf"\b(?:var|let|const)\s+(?P<name>[\w$]+)\s*=\s*{_LOOKUP}\s*[;\n]")
_WRITES = re.compile(r"\.(inner|outer|text|html|append|prepend|insert|replace|before|after|src)")
_GAUGES = ".otree-timer, .otree-btn-next, .progress, .progress-bar, progress, [role=progressbar]"
_CONTENT = "img, svg, canvas, video, iframe, select, textarea, input:not([type=submit]), [name]"


def without_trifles(code: str, document: LexborHTMLParser) -> str:
    """Return the code without its uses of elements on which no decision can rest."""
    gauges = {node.mem_id for gauge in document.css(_GAUGES) for node in gauge.traverse()}

    def is_trifle(lookup: re.Match[str], member: str) -> bool:
        by_id = lookup["how"] == "getElementById"
        nodes = select(document, f'[id="{lookup["what"]}"]' if by_id else lookup["what"])
        return bool(nodes) and all(
            node.mem_id in gauges or (not _WRITES.match(member) and _is_a_way_on(node))
            for node in nodes
        )

    for named in list(_NAMED.finditer(code)):
        name = rf"(?<![\w$.]){re.escape(named['name'])}"
        if len(re.findall(rf"{name}\s*=(?!=)", code)) == 1:
            parts = re.split(rf"{name}(\.\w+(?:\.\w+)?)", code)
            parts[1::2] = [f"_{'' if is_trifle(named, use) else use}" for use in parts[1::2]]
            code = "".join(parts)
    return _TARGET.sub(lambda use: "_" if is_trifle(use, use["member"]) else use[0], code)


def _is_a_way_on(node: LexborNode) -> bool:
    """Say whether the node holds a button such as Next, and nothing else."""
    buttons = node.css("button, input[type=submit]")
    if not buttons or node.css_first(_CONTENT) is not None:
        return False
    is_ours = all("otree-btn-next" in (b.attributes.get("class") or "") for b in buttons)
    words = node.text(strip=True)
    return is_plain_button(words) or (is_ours and words == buttons[0].text(strip=True))
