"""Supplies the CSS that every page has: a browser's defaults, and Bootstrap's rules."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from llm_bots.page._properties import HIDING
from llm_bots.page._stylesheet import Rule, Stylesheet, parse_stylesheet

_DISPLAYS = ("inline", "inline-block", "block", "grid", "table", "table-row", "table-cell")
_DISPLAYS_IN_ORDER = (*_DISPLAYS, "flex", "inline-flex", "none")
# A desktop screen is past every breakpoint but xxl, and the widest one wins.
_BREAKPOINTS = ("", "-sm", "-md", "-lg", "-xl")
_EXPANDED = ", ".join(f".navbar-expand{width}" for width in _BREAKPOINTS)

BOOTSTRAP_FILE = re.compile(r"(^|/)bootstrap(\.min)?\.css(\?|$)")

# In a layer, so that any rule of the page's outranks them.
BROWSER_CSS = """@layer browser {
b, strong, th, h1, h2, h3, h4, h5, h6 { font-weight: bold }
u, ins { text-decoration: underline }
a[href] { color: #00e; text-decoration: underline }
mark { color: black; background-color: yellow }
button, input[type=button], input[type=submit]
    { display: inline-block; color: black; background-color: #efefef; padding: 0 6px }
}"""

#: What Bootstrap 5 hides, as it stands once its script has opened what can be opened.
BOOTSTRAP_CSS = f"""
.collapse:not(.show), .modal, .dropdown-menu, .carousel-item, .tab-content > .tab-pane,
.toast:not(.show), .valid-feedback, .invalid-feedback, .valid-tooltip, .invalid-tooltip
    {{ display: none }}
.modal.show, .dropdown-menu.show, .carousel-item.active, .tab-content > .active,
.is-valid ~ .valid-feedback, .is-invalid ~ .invalid-feedback {{ display: block }}
.fade:not(.show), .tooltip:not(.show) {{ opacity: 0 }}
.offcanvas:not(.show) {{ visibility: hidden }}
:is({_EXPANDED}) .navbar-collapse {{ display: flex !important }}
:is({_EXPANDED}) .navbar-toggler {{ display: none }}
.visually-hidden, .visually-hidden-focusable, .sr-only, .btn-check
    {{ position: absolute !important; clip: rect(0, 0, 0, 0) !important }}
.visible {{ visibility: visible !important }}
.invisible {{ visibility: hidden !important }}
.opacity-0 {{ opacity: 0 !important }}
.overflow-hidden {{ overflow: hidden !important }}
.position-absolute {{ position: absolute !important }}
.position-relative {{ position: relative !important }}
.position-fixed {{ position: fixed !important }}
@layer browser {{ .badge, .btn {{ display: inline-block; padding: 0 0.65em }} }}
""" + "".join(
    f".d{width}-{display} {{ display: {display} !important }}"
    for width in _BREAKPOINTS
    for display in _DISPLAYS_IN_ORDER
)

_BRACE = re.compile(r"[{}]")
_COMMENT = re.compile(r"/\*.*?\*/|@charset[^;]*;", re.DOTALL)
_CLASS = re.compile(r"\.([a-zA-Z][\w-]*)")
_WITHIN_BRACKETS = re.compile(r"\([^()]*\)")


class Bootstrap:
    """Bootstrap's stylesheet, whose thousands of rules are parsed only as pages need them."""

    def __init__(self, css: str) -> None:
        self._texts: list[str] = []
        #: Each rule's number and the classes that it needs, under one of those classes or "".
        self._by_class: dict[str, list[tuple[int, frozenset[str]]]] = {}
        for selectors, text in _split(_COMMENT.sub("", css)):
            for selector in _WITHIN_BRACKETS.sub("", selectors).split(","):
                needed = _CLASS.findall(selector)
                entry = (len(self._texts), frozenset(needed))
                self._by_class.setdefault(needed[-1] if needed else "", []).append(entry)
            self._texts.append(text)
        self._parsed: dict[int, tuple[Rule, ...]] = {}

    def sheet_for(self, classes: set[str]) -> Stylesheet:
        entries = (entry for name in ("", *classes) for entry in self._by_class.get(name, ()))
        numbers = sorted({number for number, needed in entries if needed <= classes})
        for number in numbers:
            if number not in self._parsed:
                rules = parse_stylesheet.__wrapped__(self._texts[number]).rules
                self._parsed[number] = tuple(filter(None, map(_without_hiding, rules)))
        return Stylesheet((), tuple(rule for n in numbers for rule in self._parsed[n]), ())


bootstrap_in = lru_cache(maxsize=4)(Bootstrap)


def _split(css: str) -> Iterator[tuple[str, str]]:
    """Yield each rule's selectors, and the rule's text within its media query."""
    opened: list[str] = []
    start = 0
    for brace in _BRACE.finditer(css):
        text, start = css[start : brace.start()].strip(), brace.end()
        if brace[0] == "{":
            opened.append(text)
        elif opened:
            if text:
                yield opened[-1], "{".join([*opened, text]) + "}" * len(opened)
            opened.pop()


def _without_hiding(rule: Rule) -> Rule | None:
    """Strip a rule of the declarations that hide something or draw a picture.

    `BOOTSTRAP_CSS` says what is hidden, and Bootstrap's pictures are only arrows and ticks.
    """
    kept = tuple(
        one
        for one in rule.declarations
        if one.name not in HIDING and "url(" not in one.value
        if (one.name, one.value) != ("opacity", "0")
    )
    return replace(rule, declarations=kept) if kept else None
