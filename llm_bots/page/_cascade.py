"""Finds a page's style rules, and which declaration wins on each element."""

from collections.abc import Callable, Iterator
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from llm_bots.page._bootstrap import BOOTSTRAP_CSS, BOOTSTRAP_FILE
from llm_bots.page._media import media_applies
from llm_bots.page._stylesheet import (
    Declaration,
    Rule,
    Stylesheet,
    parse_inline_style,
    parse_stylesheet,
)

LoadStylesheet = Callable[[str], str | None]
Style = dict[str, str]

_MAX_IMPORTS = 50


def select(root: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """A selector that cannot be parsed matches nothing, as in a browser."""
    try:
        return root.css(selector)
    except SelectolaxError:
        return []


class Cascade:
    def __init__(self, document: LexborHTMLParser, load: LoadStylesheet) -> None:
        self._document = document
        sheets = [parse_stylesheet(BOOTSTRAP_CSS), *_stylesheets(document, load)]
        self._rules = [rule for sheet in sheets for rule in sheet.rules]
        layers = dict.fromkeys(layer for sheet in sheets for layer in sheet.layers)
        self._layer_rank = {layer: rank for rank, layer in enumerate([*layers, None])}

    def styles(self) -> dict[int, Style]:
        """By `mem_id`, for the elements that any rule or style attribute touches."""
        classes = {
            name
            for node in self._document.css("[class]")
            for name in (node.attrs.get("class") or "").split()
        }
        rules = [rule for rule in self._rules if rule.classes <= classes]
        rules.sort(key=lambda rule: (self._layer_rank[rule.layer], rule.specificity))
        matches = [(rule, self._matching(rule)) for rule in rules]
        inline = [
            (parse_inline_style(node.attrs.get("style") or ""), [node.mem_id])
            for node in self._document.css("[style]")
        ]
        styles: dict[int, Style] = {}
        for important in (False, True):
            if important:  # among important declarations the layers count in reverse
                matches.sort(key=lambda match: -self._layer_rank[match[0].layer])
            for rule, elements in matches:
                _apply(styles, rule.declarations, elements, important)
            for declarations, elements in inline:
                _apply(styles, declarations, elements, important)
        return styles

    def _matching(self, rule: Rule) -> list[int]:
        return [node.mem_id for node in select(self._document, rule.selector)]


def _apply(
    styles: dict[int, Style],
    declarations: tuple[Declaration, ...],
    elements: list[int],
    important: bool,
) -> None:
    if elements and (new := {d.name: d.value for d in declarations if d.important == important}):
        for element in elements:
            styles.setdefault(element, {}).update(new)


def _stylesheets(document: LexborHTMLParser, load: LoadStylesheet) -> Iterator[Stylesheet]:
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


def _linked(href: str, load: LoadStylesheet, seen: set[str]) -> Iterator[Stylesheet]:
    if href in seen or len(seen) > _MAX_IMPORTS or BOOTSTRAP_FILE.search(href):
        return
    seen.add(href)
    if css := load(href):
        yield from _with_imports(css, href, load, seen)


def _with_imports(
    css: str, href: str, load: LoadStylesheet, seen: set[str]
) -> Iterator[Stylesheet]:
    sheet = parse_stylesheet(css)
    for address in sheet.imports:
        try:
            absolute = urljoin(href, address)
        except ValueError:  # not an address, so a browser would load nothing either
            continue
        yield from _linked(absolute, load, seen)
    yield sheet
