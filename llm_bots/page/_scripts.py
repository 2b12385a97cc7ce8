"""Tells from the text of a page's own scripts, without running them, what a seat would miss."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from llm_bots.page._cascade import select
from llm_bots.page._text import is_plain_button
from llm_bots.page._tree import Element
from llm_bots.page.gaps import is_dispensable, is_otrees, is_shipped

SHOWS_OR_HIDES = "what a script shows or hides"
DRAWS = "what a script draws"
POLLS = "what its script keeps asking the live_method for, such as a price that moves with time"
#: The effects that the script of every live page has.
TEXT_EFFECTS = (DRAWS, SHOWS_OR_HIDES)

_ACTIONS = ("click", "input", "change", "keyup", "keydown", "mousedown", "mouseup", "submit")
_WITH_ACTIONS = ", ".join([*(f"[on{event}]" for event in _ACTIONS), "a[href^='javascript:']"])
_HAPPENINGS = (
    *("load", "error", "toggle", "scroll", "wheel", "focus", "blur", "paste", "keypress"),
    *("mouseover", "mouseenter", "mousemove", "dblclick", "contextmenu", "dragstart", "drop"),
    *("pointerdown", "pointerup", "pointermove", "touchstart", "animationend", "transitionend"),
)
_WITH_HANDLERS = ", ".join([_WITH_ACTIONS, *(f"[on{event}]" for event in _HAPPENINGS)])
_OTREE_INLINE = re.compile(
    r"\s*var js_vars = |.*(_hasJsErrors|'_restart-link'|var varsFromDjango = |let isDebug = )"
    r"|(?=.{0,1100}$)(?=.*var remainingTimeoutSeconds = )(?=.*'timeout_happened')",
    re.DOTALL,
)
# The games' own, which only makes their pages more comfortable.
_LABS_OWN = "/static/lab/lab.js"
# Their text holds every effect, and says nothing of this page.
_LIBRARY = re.compile(r"(^|/)(jquery|bootstrap)", re.I)
_DRAWS = re.compile(
    r"\.(innerHTML|outerHTML|innerText|textContent|nodeValue|src)\s*\+?=(?!=)"
    r"|\.(html|text|append|prepend|before|after|replaceWith)\s*\(\s*[^\s)]"
    r"|\b(appendChild|insertAdjacent\w+|insertRow|replaceChildren|getContext|createApp)\s*\("
    r"|document\.write|\b(alert|confirm|prompt)\s*\(|\bReactDOM\.|\bnew\s+Vue\b"
)
_CHARTS = re.compile(r"\b(Highcharts|Plotly|echarts|d3)\.|\.highcharts\s*\(|\bnew\s+Chart\b")
_REVEALS = re.compile(
    r"\.style\.(display|visibility)\s*=(?!=)|\.hidden\s*=(?!=)"
    r"|\.(show|hide|toggle|fadeIn|slideDown|showModal)\s*\("
    r"""|\.css\(\s*['"](display|visibility)|Attr(ibute)?\(\s*['"]hidden"""
    r"""|(classList\.\w+|Class)\(\s*['"][\w -]*(d-none|hid|invisible|show|active)"""
)
# From oTree's manual, and in many apps. A seat is not shown the timer in any case.
_SHOWS_THE_TIMER = re.compile(r"""\(\s*['"]\.otree-timer['"]\s*\)\.(show|hide)\(""")


_POLLS = re.compile(r"setInterval\((?:\s*([\w$]+)\s*,|[^;]{0,300}?\bliveSend\()")
_RECEIVES_OR_ACTS = re.compile(
    r"liveRecv|liveSocket|click|key(up|down|press)|mouse(up|down)|pointer(up|down)|touch|drag|drop"
    r"""|on(input|change|submit)|['".](input|change|submit)\b"""
)
_LOOKUP = (
    r"""(?:document\.)?(?P<how>getElementById|querySelector|\$|jQuery)"""
    r"""\(\s*['"](?P<what>[^'"\n]{1,200})['"]\s*\)"""
)
_TARGET = re.compile(rf"{_LOOKUP}(?P<member>\.\w+(?:\.\w+)?)")
_NAMED = re.compile(rf"\b(?:var|let|const)\s+(?P<name>[\w$]+)\s*=\s*{_LOOKUP}\s*[;\n]")
_WRITES = re.compile(r"\.(inner|outer|text|html|append|prepend|insert|replace|before|after|src)")
_GAUGES = ".otree-timer, .otree-btn-next, .progress, .progress-bar, progress, [role=progressbar]"
_CONTENT = "img, svg, canvas, video, iframe, select, textarea, input:not([type=submit]), [name]"
_LIVE = ("liveSend", "liveRecv", "liveSocket")


@dataclass(frozen=True)
class Scripts:
    """The scripts that one page holds or loads."""

    #: Inline scripts and event handlers, without oTree's.
    inline: tuple[str, ...]
    #: The text of this server's files, without libraries.
    files: tuple[str, ...]
    #: The hosts of scripts that cannot be looked into.
    hosts: tuple[str, ...]
    are_the_apps: bool


def find_scripts(document: LexborHTMLParser, load: Callable[[str], str | None]) -> Scripts:
    inline, files, hosts = [*_handlers(document)], [], []
    has_own = bool(inline)
    for node in document.css("script:not([data-llm-ignore])"):
        source = node.attributes.get("src")
        if not source:
            if not _OTREE_INLINE.match(text := node.text()):
                inline.append(text)
                kind = (node.attributes.get("type") or "module").lower()
                has_own |= bool(text.strip()) and kind.endswith(("script", "module", "babel"))
        elif not (is_otrees(source) or is_dispensable(source) or is_shipped(source)):
            has_own |= not source.startswith(_LABS_OWN)
            if _LIBRARY.search(source):
                continue
            if host := _host(source):
                hosts.append(host)
            elif file := load(source):
                files.append(file)
    return Scripts(tuple(inline), tuple(files), tuple(hosts), has_own)


def what_scripts_show(document: LexborHTMLParser, scripts: Scripts) -> list[str]:
    with_effects = filter(_effects, (*scripts.inline, *scripts.files))
    effects = [one for code in with_effects for one in _effects(_without_trifles(code, document))]
    return [*effects, *(f"what a script from {host} does" for host in scripts.hosts)]


def only_reports(document: LexborHTMLParser, scripts: Scripts) -> bool:
    """Say whether the page sends live messages that are no decisions, and receives none.

    Such a page tells the server that a tip was opened, say, or that the tab was left.
    """
    code = "\n".join([*scripts.inline, *scripts.files])
    if "liveSend" not in code or scripts.hosts or _RECEIVES_OR_ACTS.search(code):
        return False
    return document.css_first(f"{_WITH_ACTIONS}, button[type=button i]") is None


def _handlers(document: LexborHTMLParser) -> Iterator[str]:
    for node in document.css(_WITH_HANDLERS):
        for name, value in node.attributes.items():
            is_code = value and (name.startswith("on") or value.startswith("javascript:"))
            if value and is_code and not value.startswith("back_button("):
                yield value


def _host(source: str) -> str:
    try:
        return urlsplit(source).hostname or ""
    except ValueError:  # a browser loads nothing from it either
        return ""


@lru_cache(maxsize=256)
def _effects(code: str) -> tuple[str, ...]:
    code = _SHOWS_THE_TIMER.sub("", code)
    kinds = ((_DRAWS, DRAWS), (_REVEALS, SHOWS_OR_HIDES), (_CHARTS, "a script's chart"))
    found = tuple(words for pattern, words in kinds if pattern.search(code))
    for timer in _POLLS.finditer(code):
        if not timer[1] or re.search(rf"{re.escape(timer[1])}\s*[=(][^}}]{{0,300}}liveSend", code):
            return (*found, POLLS)
    return found


def _without_trifles(code: str, document: LexborHTMLParser) -> str:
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
