"""Parses CSS into the rules that hide, place or paint something."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from tinycss2 import parser

from llm_bots.page._limits import too_large
from llm_bots.page._media import media_applies
from llm_bots.page._properties import longhands

Specificity = tuple[int, int, int]


_OLD_PSEUDO_ELEMENTS = {"before", "after", "first-line", "first-letter"}
# The pointer and the keyboard are nowhere, and nothing has been typed yet.
_NEVER = re.compile(
    "hover|active|focus(-visible|-within)?|target|visited|(user-)?(in)?valid|indeterminate"
    "|(in|out-of)-range|autofill|fullscreen"
)
_OPEN = {"popover-open", "modal", "open"}
_DISPLAY = re.compile(
    r"(none|block|inline|flex|grid|table|flow|contents|list-item|ruby|math|initial|inherit|unset"
    r"|revert|var|-webkit)\b"
)
_GENERATED = re.compile(r"(.*?)::?(before|after)", re.IGNORECASE)
_MAX_NESTED_SELECTOR = 2_000


class Declaration(NamedTuple):
    """One CSS property with its value."""

    name: str
    value: str
    important: bool


@dataclass(frozen=True)
class Rule:
    """One CSS selector with the declarations that it applies."""

    selector: str
    specificity: Specificity
    #: The classes without which it cannot match, so that most rules need not be tried.
    classes: frozenset[str]
    declarations: tuple[Declaration, ...]
    #: Its cascade layer, or `None` if it is in none.
    layer: str | None = None
    #: "before" or "after", if it styles what CSS puts there.
    generated: str = ""
    #: The tag that it needs, if it needs one.
    tag: str = ""
    #: What it styles while the mouse rests on something else, such as its parent.
    on_hover: str = ""


@dataclass(frozen=True)
class Stylesheet:
    """A parsed CSS file or `style` element."""

    imports: tuple[str, ...]
    rules: tuple[Rule, ...]
    layers: tuple[str, ...]


@lru_cache(maxsize=256)
def parse_stylesheet(css: str) -> Stylesheet:
    nodes = parser.parse_stylesheet(css.lstrip("\ufeff"), skip_comments=True, skip_whitespace=True)
    imports = [
        _imported(n) for n in nodes if n.type == "at-rule" and n.lower_at_keyword == "import"
    ]
    layers: list[str] = []
    rules = tuple(_rules(nodes, [], None, layers))
    return Stylesheet(tuple(filter(None, imports)), rules, tuple(layers))


@lru_cache(maxsize=4096)
def parse_inline_style(css: str) -> tuple[Declaration, ...]:
    return _declarations(_contents(css))


def _contents(content: Any) -> Any:
    return parser.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)


def _source(tokens: Iterable[Any]) -> str:
    return " ".join("".join(token.serialize() for token in tokens).split())


def _imported(rule: Any) -> str:
    tokens = [token for token in rule.prelude if token.type != "whitespace"]
    media = [t.serialize() for t in tokens[1:] if not t.serialize().startswith("layer")]
    if not tokens or not media_applies(" ".join(media)):
        return ""
    address = tokens[0]
    if address.type == "function":
        address = next((token for token in address.arguments if token.type == "string"), None)
    return str(getattr(address, "value", ""))


def _declarations(nodes: Iterable[Any]) -> tuple[Declaration, ...]:
    found = []
    for node in nodes:
        if node.type != "declaration":
            continue
        name, value = node.lower_name, _source(node.value)
        if name != "content" and not (name.startswith("--") and value[:1] == '"'):
            value = value.lower()
        parts = [token.serialize().lower() for token in node.value if token.type != "whitespace"]
        if name != "display" or _DISPLAY.match(value):  # a browser skips a misspelt value
            found += [Declaration(*pair, node.important) for pair in longhands(name, value, parts)]
    return tuple(found)


def _rules(nodes: Any, parents: list[Rule], layer: str | None, layers: list[str]) -> Iterator[Rule]:
    """Yield the rules in these nodes. `parents` are the selectors of the rule around them."""
    if declarations := _declarations(nodes):
        for parent in parents:
            yield replace(parent, declarations=declarations, layer=layer)
    for node in nodes:
        if node.type == "qualified-rule":
            if selectors := list(_selectors(node.prelude, parents)):
                yield from _rules(_contents(node.content), selectors, layer, layers)
        elif node.type == "at-rule":
            keyword, condition, inner_layer = node.lower_at_keyword, _source(node.prelude), layer
            if keyword == "layer":
                layers += [name.strip() for name in condition.split(",")]
                inner_layer = layer or condition
            applies = (
                keyword == "layer"
                or (keyword in ("media", "container") and media_applies(condition))
                or (keyword == "supports" and not condition.startswith("not"))
            )
            if applies and node.content is not None:
                yield from _rules(_contents(node.content), parents, inner_layer, layers)


def _split_at_commas(tokens: Iterable[Any]) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _selectors(prelude: Any, parents: list[Rule]) -> Iterator[Rule]:
    for tokens in _split_at_commas(prelude):
        if parents:
            outer = f":is({','.join(parent.selector for parent in parents)})"
            own = _source(tokens)
            nested = own.replace("&", outer) if "&" in own else f"{outer} {own}"
            if len(nested) > _MAX_NESTED_SELECTOR:  # each level can multiply the length
                raise too_large("characters in a nested CSS selector", _MAX_NESTED_SELECTOR)
            tokens = parser.parse_component_value_list(nested)
        tokens, generated = _without_generated(tokens)
        pairs = list(zip([None, *tokens], tokens, strict=False))
        if any(
            before == ":" and (t == ":" or getattr(t, "lower_value", "") in _OLD_PSEUDO_ELEMENTS)
            for before, t in pairs
        ):
            continue  # it styles some other part of the element
        classes = frozenset(t.value for before, t in pairs if before == "." and t.type == "ident")
        tags = (
            t.lower_value for before, t in pairs if t.type == "ident" and before not in (".", ":")
        )
        selector = _at_rest(tokens).strip()
        host, hover, rest = _source(tokens).partition(":hover")
        on_hover = (
            f"{host}:is(*){rest}" if hover and (generated or rest[:1] in list(" >+~")) else ""
        )
        tag = next(tags, "")
        yield Rule(selector, _specificity(tokens), classes, (), None, generated, tag, on_hover)


def _without_generated(tokens: list[Any]) -> tuple[list[Any], str]:
    """Split `::before` or `::after` off a selector, and return the rest and that word."""
    found = _GENERATED.fullmatch(_source(tokens))
    if not found:
        return tokens, ""
    host = f"{found[1]}*" if found[1][-1:] in " >+~" else found[1]
    return parser.parse_component_value_list(host), found[2].lower()


def _at_rest(tokens: list[Any]) -> str:
    """Rewrite a selector for Lexbor, with states such as `:hover` as on an untouched page."""
    parts = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        name = token.lower_value if before == ":" and token.type == "ident" else ""
        if token.type == "function":
            parts.append(f"{token.name}({_at_rest(token.arguments)})")
        elif _NEVER.fullmatch(name):
            parts.append("not(*)")
        else:
            parts.append("is([open])" if name in _OPEN else token.serialize())
    return "".join(parts)


def _specificity(tokens: list[Any]) -> Specificity:
    ids = classes = tags = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "hash":
            ids += 1
        elif token.type == "function" and token.lower_name in ("is", "not", "has"):
            inner = max(map(_specificity, _split_at_commas(token.arguments)))
            ids, classes, tags = ids + inner[0], classes + inner[1], tags + inner[2]
        elif token.type == "function":
            classes += token.lower_name != "where"
        elif token.type == "[] block" or (token.type == "ident" and before in (".", ":")):
            classes += 1
        elif token.type == "ident":
            tags += 1
    return ids, classes, tags
