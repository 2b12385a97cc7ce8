"""Finds the gaps: what a person gets on a page and no seat can, unless its author supplies it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from llm_bots.page._cascade import LoadStylesheet

#: The folder of `_static` that holds copies of other servers' files, by host and path.
COPIES = "copies"
#: The value of `llm_accept_gaps` that accepts them all.
ALL = "all"

_MOST_LISTED = 20
_LONGEST_NAME = 200
_DESCRIBE = 'give its content as llm_bots.register_page("{page}", text=...)'
#: The words for each kind of gap that is a page's own, and how to close it.
_KINDS = {
    "embedded": ("an embedded page or file", _DESCRIBE),
    "link": ("a document that a link opens", _DESCRIBE),
    "box": ("a say in a pop-up box that asks", "put the question on the page"),
    "mouse": ("a choice that the right mouse button makes", "give that choice a button"),
    "chat": ("a chat on a wait page", "move it to a page of its own"),
    "video": ("a video", _DESCRIBE),
    "sound": ("a sound", _DESCRIBE),
    "image": ("an image that cannot be sent", f"use fewer, still pictures, or {_DESCRIBE}"),
    "sight": ("a picture that has no text in its place", "name a model that can see"),
    "clock": ("virtual time in its app's code", "read the time from time or datetime"),
    "worker": ("the work of a web worker that loads other files", "put its code in one file"),
    "end": ("a way on, since the page has no button", "give it one, or advance seats on a server"),
    "server": ("a connection to another server", "pass its messages through a live_method"),
    "stuck": ("a way past a check that it keeps failing", "try another model, or declare the page"),
    "scripts": ("what scripts showed the person", _DESCRIBE),
}
_TAGS = {"iframe": "embedded", "object": "embedded", "embed": "embedded"}
_TAGS |= {"video": "video", "audio": "sound"}
# Any other link leads away from the experiment, as to Prolific or to a privacy policy.
_DOCUMENT = re.compile(
    r"^/static/|\.(pdf|docx?|pptx?|xlsx?|mp[34])($|[?#])|instruction"
    r"|//(docs\.google|drive\.google|(www\.)?(dropbox|youtube)|youtu|vimeo)\.",
    re.I,
)
_UNSEEN = {"an embedded page": "embedded", "an embedded file": "embedded"}
_UNSEEN |= {"a video": "video", "a sound": "sound"}
# Typefaces, icons and counters show nothing that a decision rests on, and a formula can be read
# as it is written.
_DISPENSABLE = re.compile(
    r"font-?awesome|ionicons|iconify|feather-icons|lucide|bootstrap-icons|fonts\.g|typekit"
    r"|googletagmanager|google-analytics|polyfill|mathjax|katex|popper",
    re.I,
)
#: The files that oTree ships too, by the pattern of their address on another server.
_SHIPPED = {
    r"/jquery(-[13][\d.]+)?(\.slim)?(\.min)?\.js$": "otree/js/jquery-3.2.1.min.js",
    r"bootstrap[@/]5.*/bootstrap(\.bundle)?(\.min)?\.js$": "bootstrap5/js/bootstrap.bundle.min.js",
    r"bootstrap[@/]5.*/bootstrap(\.min)?\.css$": "bootstrap5/css/bootstrap.min.css",
}
_LOADED_BY_CODE = re.compile(
    r"""^(?![ \t]*(?://|\*)).{0,200}?(?:\bimport\b[^"'\n]{0,200}|\bfrom\s*|\.src\s*=\s*|getScript\()"""
    r"""["']((?:https?:)?//[^"'\s]+)["'](?!\s*\+)""",
    re.M,
)
# A larger file is a library, whose addresses are for features that few pages use.
_LARGEST_OWN_FILE = 100_000


@dataclass(frozen=True)
class Gap:
    """Something that a person gets on a page and a seat does not, with how to supply it."""

    #: What `llm_accept_gaps` calls it.
    name: str
    words: str
    fix: str
    page: str = ""


def page_gap(page: str, kind: str) -> Gap:
    words, fix = _KINDS[kind]
    return Gap(f"{page}:{kind}", words, fix.format(page=page), page)


def gaps_among(page: str, unseen: Iterable[str]) -> list[Gap]:
    """Return the gaps among a view's `unseen` things: those that a browser cannot supply."""
    return [page_gap(page, _UNSEEN[words]) for words in unseen if words in _UNSEEN]


def tag_gap(page: str, tag: str) -> Gap:
    return page_gap(page, "link" if tag == "a" else _TAGS[tag])


def file_gap(page: str, address: str) -> Gap:
    place = _place_of(address)[:_LONGEST_NAME]
    fix = f"download it to _static/{COPIES}/{place}"
    return Gap(re.sub(r"[,\s]", "_", place), address.partition("?")[0][:_LONGEST_NAME], fix, page)


def names_a_file(address: str) -> bool:
    """Say whether an address is a file's, and not a service's, for which no copy would do."""
    return bool(re.search(r"/[^/]+\.[a-z]\w{0,5}$", _place_of(address), re.I))


def is_elsewhere(address: str) -> bool:
    return bool(re.match(r"(https?:)?//[\w-]+[\w.:-]*(/|$|\?)", address.strip(), re.I))


def is_dispensable(address: str) -> bool:
    return bool(_DISPENSABLE.search(address))


def is_otrees(address: str) -> bool:
    return address.startswith(("/static/otree/", "/static/bootstrap5/"))


def is_shipped(address: str) -> bool:
    return is_elsewhere(address) and len(stand_ins(address)) > 1


def stand_ins(address: str) -> list[str]:
    """List the static files that could stand in for another server's file, the best first."""
    place = _place_of(address)
    shipped = (path for pattern, path in _SHIPPED.items() if re.search(pattern, place))
    return [f"/static/{path}" for path in (f"{COPIES}/{place}", *shipped)]


def _place_of(address: str) -> str:
    link = urlsplit(address.strip())
    path = link.path or "/"
    return f"{link.hostname}{path}{'index' if path.endswith('/') else ''}"


@dataclass(frozen=True)
class Outside:
    """What a page's HTML takes from beyond itself, whether that is shown at first or not."""

    #: The tags that embed or open something, such as `video`.
    tags: tuple[str, ...]
    scripts: tuple[str, ...]
    styles: tuple[str, ...]
    images: tuple[str, ...]
    #: The addresses that the page's author has marked to be ignored.
    ignored: tuple[str, ...]

    def with_their_own(self, load: LoadStylesheet, addresses: Iterable[str]) -> list[str]:
        """List these files, and the files on other servers that they load in turn."""
        texts = (load(address) or "" for address in addresses if not is_otrees(address))
        more = [one for text in texts for one in _loaded_by(text)]
        return [one for one in (*addresses, *more) if one not in self.ignored]


@lru_cache(maxsize=64)
def outside_of(html: str) -> Outside:
    document = LexborHTMLParser(html)
    document.strip_tags(["noscript"])
    ignored = document.css("[data-llm-ignore], [data-llm-ignore] *, img[alt='']")
    passed_over = {node.mem_id for node in ignored}

    def find(selector: str) -> list[LexborNode]:
        found = (node for node in document.css(selector) if node.mem_id not in passed_over)
        return [node for node in found if not is_dispensable(_address_of(node))]

    def addresses(selector: str) -> Iterator[str]:
        for node in find(selector):
            yield from [address] if (address := _address_of(node)) else _loaded_by(node.text())

    documents = filter(_opens_a_document, find("a[href]:not([onclick], [data-bs-toggle])"))
    return Outside(
        tuple(dict.fromkeys(node.tag or "" for node in (*find(", ".join(_TAGS)), *documents))),
        tuple(addresses("script")),
        tuple(addresses("link[rel~=stylesheet i], style")),
        tuple(addresses("img, input[type=image i]")),
        tuple(filter(None, map(_address_of, ignored))),
    )


def _opens_a_document(link: LexborNode) -> bool:
    address = _address_of(link)
    is_named_so = is_elsewhere(address) and _DOCUMENT.search(link.text())
    return bool(is_named_so or (address[:1] != "#" and _DOCUMENT.search(address)))


def _address_of(node: LexborNode) -> str:
    return (node.attributes.get("src") or node.attributes.get("href") or "").strip()


@lru_cache(maxsize=64)
def _loaded_by(code: str) -> tuple[str, ...]:
    found = _LOADED_BY_CODE.findall(code) if len(code) < _LARGEST_OWN_FILE else ()
    return tuple(address for address in found if not is_dispensable(address))


def unaccepted(gaps: Iterable[Gap], accepted: Iterable[str]) -> list[Gap]:
    """Return the gaps that the user has not accepted, each once."""
    names, by_name = set(accepted), {gap.name: gap for gap in reversed(list(gaps))}
    return [] if ALL in names else [g for g in reversed(by_name.values()) if g.name not in names]


def refusal(gaps: list[Gap]) -> str:
    lines = [f"- On {gap.page}, {gap.words}. To supply it, {gap.fix}." for gap in gaps]
    if (surplus := len(lines) - _MOST_LISTED) > 0:
        lines[_MOST_LISTED:] = [f"- And {surplus} more."]
    names = ",".join(gap.name for gap in gaps[:_MOST_LISTED])
    return "\n".join(
        [
            "A model would not get all that a person gets:",
            *lines,
            f"To play without {'it' if len(gaps) == 1 else 'them'}, add to the setting "
            f"llm_accept_gaps: {names}",
            "See how-to/scripts.md in the manual.",
        ]
    )
