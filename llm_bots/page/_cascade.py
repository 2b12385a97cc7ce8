"""Finds a page's style rules, and which declaration wins on each element."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from llm_bots.page._bootstrap import BOOTSTRAP_CSS, BOOTSTRAP_FILE, BROWSER_CSS, bootstrap_in
from llm_bots.page._media import media_applies
from llm_bots.page._properties import Style
from llm_bots.page._stylesheet import Rule, Stylesheet, parse_inline_style, parse_stylesheet

LoadStylesheet = Callable[[str], str | None]
#: Each element's style by its `mem_id`. That of ::before or ::after is under a pair with that word.
Styles = dict[int | tuple[int, str], Style]

_MAX_IMPORTS = 50
_OTREES_BOOTSTRAP = "/static/bootstrap5/css/bootstrap.min.css"
# What `_openers.py` may add.
_OPENED = {"show", "active"}
_REVEALING = ("display", "visibility", "opacity", "content")
_OLD_COLOURS = {"color": "color", "bgcolor": "background-color"}


def select(root: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """Find a selector's matches. One that cannot be parsed matches nothing, as in a browser."""
    try:
        return root.css(selector)
    except SelectolaxError:
        return []


class Cascade:
    """All the style rules of one page, from which each element's style is worked out."""

    def __init__(self, document: LexborHTMLParser, load: LoadStylesheet) -> None:
        self._document = document
        self._tags = {node.tag for node in document.css("*")}
        classes = self._classes() | _OPENED
        found = list(_stylesheets(document, load))
        files = [bootstrap_in(one).sheet_for(classes) for one in found if isinstance(one, str)]
        own = (one for one in found if not isinstance(one, str))
        sheets = [parse_stylesheet(BROWSER_CSS), *files[-1:], parse_stylesheet(BOOTSTRAP_CSS), *own]
        self._rules = [rule for sheet in sheets for rule in sheet.rules]
        layers = dict.fromkeys(layer for sheet in sheets for layer in sheet.layers)
        self._layer_rank = {layer: rank for rank, layer in enumerate([*layers, None])}

    def _classes(self) -> set[str]:
        nodes = self._document.css("[class]")
        return {name for node in nodes for name in (node.attrs.get("class") or "").split()}

    def styles(self) -> Styles:
        """Work out the style of each element that a rule or a style attribute touches."""
        classes, tags = self._classes(), {"", *self._tags}
        rules = [rule for rule in self._rules if rule.classes <= classes and rule.tag in tags]
        rules.sort(key=lambda rule: (self._layer_rank[rule.layer], rule.specificity))
        matches = [(rule, self._matching(rule)) for rule in rules]
        inline = [
            (parse_inline_style(node.attrs.get("style") or ""), [node.mem_id])
            for node in self._document.css("[style]")
        ]
        styles: Styles = {}
        for node in self._document.css("font[color], [bgcolor]"):
            given = {name: node.attrs.get(old) for old, name in _OLD_COLOURS.items()}
            styles[node.mem_id] = {name: _old_colour(v) for name, v in given.items() if v}
        for important in (False, True):
            if important:  # among important declarations the layers count in reverse
                matches.sort(key=lambda match: -self._layer_rank[match[0].layer])
            in_order = [(rule.declarations, found) for rule, found in matches if found]
            for declarations, elements in (*in_order, *inline):
                if new := {d.name: d.value for d in declarations if d.important == important}:
                    for element in elements:
                        styles.setdefault(element, {}).update(new)
        return styles

    def shows_more_on_hover(self) -> bool:
        return any(
            any(one.name in _REVEALING for one in rule.declarations)
            and select(self._document, rule.on_hover)
            for rule in self._rules
            if rule.on_hover
        )

    def _matching(self, rule: Rule) -> Sequence[int | tuple[int, str]]:
        found = [node.mem_id for node in select(self._document, rule.selector)]
        return [(one, rule.generated) for one in found] if rule.generated else found


def _old_colour(value: str) -> str:
    """Turn the value of an HTML colour attribute, which may lack its #, into CSS."""
    return f"#{value}" if re.fullmatch("[0-9a-fA-F]{6}", value) else value.lower()


def _stylesheets(document: LexborHTMLParser, load: LoadStylesheet) -> Iterator[Stylesheet | str]:
    """Yield the page's stylesheets in order, and Bootstrap's as unparsed text."""
    for node in document.css("style, link[href]"):
        attributes = node.attributes
        in_noscript = node.parent is not None and node.parent.tag == "noscript"
        if in_noscript or not media_applies(attributes.get("media") or ""):
            continue
        relations = (attributes.get("rel") or "").lower().split()
        if node.tag == "style":
            yield from _with_imports(node.text(), "", load, set())
        elif relations == ["stylesheet"] and "disabled" not in attributes:
            yield from _linked(attributes["href"] or "", load, set())


def _linked(href: str, load: LoadStylesheet, seen: set[str]) -> Iterator[Stylesheet | str]:
    if href in seen or len(seen) > _MAX_IMPORTS:
        return
    seen.add(href)
    if BOOTSTRAP_FILE.search(href):
        yield from filter(None, [load(href) or load(_OTREES_BOOTSTRAP)])
    elif css := load(href):
        yield from _with_imports(css, href, load, seen)


def _with_imports(
    css: str, href: str, load: LoadStylesheet, seen: set[str]
) -> Iterator[Stylesheet | str]:
    sheet = parse_stylesheet(css)
    for address in sheet.imports:
        try:
            absolute = urljoin(href, address)
        except ValueError:  # not an address, so a browser would load nothing either
            continue
        yield from _linked(absolute, load, seen)
    yield sheet
