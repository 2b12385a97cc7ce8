"""Whether a page offers any way to leave it."""

import re

from selectolax.lexbor import LexborHTMLParser

_BUTTONS = (
    "button:not([type=button i]):not([type=reset i]), input[type=submit i], input[type=image i]"
)
_SUBMITS = re.compile(r"""\b(submit|requestSubmit)\s*\(\s*[\w$]*\s*\)|trigger\(\s*['"]submit""")


def can_submit(document: LexborHTMLParser) -> bool:
    """Even a hidden or disabled button counts, since a script may bring it to life."""
    if document.css_first(_BUTTONS) is not None:
        return True
    scripts = [script.text() for script in document.css("script")]
    handlers = [
        value
        for node in document.css("*")
        for name, value in node.attributes.items()
        if value and (name.startswith("on") or value.startswith("javascript:"))
    ]
    return any(_SUBMITS.search(code) for code in scripts + handlers if not _is_otrees(code))


def _is_otrees(script: str) -> bool:
    is_timer = "remainingTimeoutSeconds" in script and "'timeout_happened'" in script
    return is_timer or script.startswith("var js_vars = ")
