"""Takes a page's HTML through each step of reading, and makes its `View`."""

import re
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from llm_bots.language import current
from llm_bots.page._cascade import Cascade, LoadStylesheet
from llm_bots.page._chats import find_chats
from llm_bots.page._errors import find_errors
from llm_bots.page._fields import find_fields, fixed_values, is_fixed, with_hidden_options
from llm_bots.page._hidden_inputs import expose_hidden_inputs
from llm_bots.page._instructions import find_instructions
from llm_bots.page._layout import lay_out_page
from llm_bots.page._limits import check_size, too_deep
from llm_bots.page._openers import open_all, reveal
from llm_bots.page._pictures import find_pictures, find_unreadable, matters
from llm_bots.page._scripts import (
    SHOWS_OR_HIDES,
    find_scripts,
    only_reports,
    sends_nothing,
    what_scripts_show,
)
from llm_bots.page._standing_out import mark_what_stands_out
from llm_bots.page._submitting import can_submit, has_button, submits
from llm_bots.page._text import Writer, text_of
from llm_bots.page._tree import CONTROL_TAGS, Element, visible_tree
from llm_bots.page.view import FormField, View

_DRAWN = {"a canvas", "an SVG drawing", "the colour of a shape", "a background image"}
_MOST_PAGES, _LARGEST_PAGE = 128, 100_000
# In oTree's own scripts, which are never read: the participant's code, and the time left.
_SOCKET = re.compile(r'(<script id="websocket-redirect" src="[^"]*"\s+data-socket-url=")[^"]*')
_TIME_LEFT = re.compile(
    r"(<script>\s+\$\(function \(\) \{\s+var currentDate = new Date\(\);"
    r"\s+var remainingTimeoutSeconds = )[-+.e0-9]+"
)

#: The views read so far, each with the text of the files that it was read with.
_known: OrderedDict[object, tuple[View, dict[str, str | None]]] = OrderedDict()


def read_page(
    html: str, form: Mapping[str, FormField], load_stylesheet: LoadStylesheet, reveals: str = ""
) -> View:
    """Read what a person at a desktop screen would see and could do on this page.

    `form` says what oTree stores under each name; other controls are not fields.
    `load_stylesheet` gives the text of a linked sheet or script, or None if it is elsewhere.
    `reveals` selects hidden elements that are to be read all the same.
    Raises `LabError` if the page is absurdly large or deep.
    """
    check_size(html)
    document = LexborHTMLParser(html)
    has_revealed = bool(reveals) and reveal(document, reveals)
    try:
        view = _read(document, form, load_stylesheet)
    except RecursionError:  # CSS can nest too, and its parser has no limit of its own
        raise too_deep() from None
    if reveals and SHOWS_OR_HIDES in view.unseen:
        others = tuple(each for each in view.unseen if each != SHOWS_OR_HIDES)
        in_vain = f"{SHOWS_OR_HIDES}, as reveals={reveals!r} matches nothing"
        view = replace(view, unseen=others if has_revealed else (*others, in_vain))
    return view


def _read(
    document: LexborHTMLParser, form: Mapping[str, FormField], load_stylesheet: LoadStylesheet
) -> View:
    expose_hidden_inputs(document, form)
    cascade = Cascade(document, load_stylesheet)
    styles = open_all(document, cascade)
    root = visible_tree(document.root, styles)
    whole = [root, *root.descendants()]
    lay_out_page(whole)
    mark_what_stands_out(whole)
    title = take_title(root)
    elements = list(root.descendants())
    pictures = find_pictures(elements)
    chats = find_chats(document, elements)
    scripts = find_scripts(document, load_stylesheet)
    found = find_fields(elements, form)
    errors = find_errors(elements, found.names)
    instructions = find_instructions(elements, [*found.names, *errors])
    marks = {box: f"[{chat.words}]" for box, chat in chats.items()}
    writer = Writer(
        fixed_values(elements) | found.replaced | dict.fromkeys(errors, "") | marks, instructions
    )
    seen = {field.name for field in found.fields}
    unseen = [*what_scripts_show(document, scripts), *find_unreadable(elements)]
    blocks = writer.page(root)
    return View(
        title=title,
        blocks=blocks,
        fields=found.fields,
        errors=tuple(errors.values()),
        can_submit=can_submit(document, scripts),
        unseen_fields=tuple(name for name in form if name not in seen),
        hidden_options=with_hidden_options(elements, found.fields),
        has_button=has_button(elements),
        file_may_submit=any(map(submits, scripts.files)),
        only_reports=has_button(elements) and only_reports(document, scripts),
        sends_nothing=has_button(elements) and sends_nothing(document, elements, scripts),
        has_scripts=scripts.are_the_apps,
        pictures=pictures,
        chats=tuple(chats.values()),
        unseen=tuple(dict.fromkeys(unseen)),
        needs_layout=writer.has_met_unplaced
        or cascade.shows_more_on_hover()
        or any(_is_painted_in_doubt(one) or _tells_more_when_drawn(one) for one in elements),
        own_boxes=tuple(
            one.get("name")
            for one in elements
            if one.tag == "input" and "required" in one.attributes and one.type == "checkbox"
            if one.look.shown and one.get("name") not in form
        ),
    )


def _is_painted_in_doubt(element: Element) -> bool:
    """Say whether only a browser can tell how the element is painted.

    Text in the colour of its ground is hidden, unless something else lies between them.
    """
    paint = element.paint
    may_be_hidden = paint.ink == paint.ground and element.has_words
    return element.look.shown and (element.is_shape or paint.is_unknown or may_be_hidden)


def _tells_more_when_drawn(element: Element) -> bool:
    """Say whether a browser would show more of the element than its HTML tells.

    That is so for a tooltip, a bar whose length is a value, a fixed answer, and what shows late.
    """
    if element.look.invisible:
        return "animation" in element.style or "animation-name" in element.style
    if element.tag in ("textarea", "select") or "checked" in element.attributes:
        return is_fixed(element)
    is_a_part = "progress-bar" in element.classes
    if element.tag == "meter" or (is_a_part and element.parent and element.parent.elements()[1:]):
        return matters(element) and not element.has_words
    has_tip = element.get("title") and element.tag not in (*CONTROL_TAGS, "option", "img", "iframe")
    return bool(has_tip) and matters(element) and element.get("title") != text_of(element)


def needs_a_browser(view: View) -> bool:
    """Say whether a person may see anything that the HTML does not say. In doubt, they may."""
    is_svg = (
        re.search(r"\.svg($|[?#])|^data:image/svg", one.source, re.I) for one in view.pictures
    )
    is_drawn = not _DRAWN.isdisjoint(view.unseen) or any(is_svg)
    return view.has_scripts or view.needs_layout or is_drawn or bool(view.own_boxes)


def take_title(root: Element) -> str:
    """Remove and return oTree's title or, if there is none, the first top-level heading."""
    titles = (one for one in root.descendants() if one.get("id") == "_otree-title")
    headings = (one for one in root.descendants() if one.tag == "h1")
    if not (heading := next(titles, None) or next(headings, None)):
        return ""
    title = text_of(heading, tells_looks=True)
    if not any(inner.get("name") for inner in heading.descendants()):
        heading.children = []
    return title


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
