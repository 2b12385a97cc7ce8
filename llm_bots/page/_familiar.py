"""Reads a page once for all the seats that are sent it."""

import re
from collections import OrderedDict
from collections.abc import Mapping

from llm_bots.language import current
from llm_bots.page._cascade import LoadStylesheet
from llm_bots.page._reader import read_page
from llm_bots.page.view import FormField, View

_MOST_PAGES, _LARGEST_PAGE = 128, 100_000
# In oTree's own scripts, which are never read: the participant's code, and the time left.
_SOCKET = re.compile(r'(<script id="websocket-redirect" src="[^"]*"\s+data-socket-url=")[^"]*')
_TIME_LEFT = re.compile(
    r"(<script>\s+\$\(function \(\) \{\s+var currentDate = new Date\(\);"
    r"\s+var remainingTimeoutSeconds = )[-+.e0-9]+"
)

#: The views read so far, each with the text of the files that it was read with.
_known: OrderedDict[object, tuple[View, dict[str, str | None]]] = OrderedDict()


def read_familiar_page(
    html: str, form: Mapping[str, FormField], load_stylesheet: LoadStylesheet, reveals: str = ""
) -> View:
    """Read a page as `read_page` does, but from a cache. Call it from one thread at a time."""
    if len(html) > _LARGEST_PAGE:
        return read_page(html, form, load_stylesheet, reveals)
    shared = _TIME_LEFT.sub(r"\1", _SOCKET.sub(r"\1", html))
    key = (shared, tuple(form.items()), reveals, current())
    view, files = _known.pop(key, (None, {}))
    if view is None or any(load_stylesheet(href) != text for href, text in files.items()):
        files = {}
        view = read_page(
            html, form, lambda href: files.setdefault(href, load_stylesheet(href)), reveals
        )
    _known[key] = view, files
    if len(_known) > _MOST_PAGES:
        _known.popitem(last=False)
    return view
