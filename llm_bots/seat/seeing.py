"""Gives a page as a seat gets it, with its images and its author's words, and what is left out."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from otree.api import WaitPage

from llm_bots.errors import LabError, allowed
from llm_bots.language import gettext
from llm_bots.otree_internals.files import has_static_file, load_static_file, load_stylesheet
from llm_bots.otree_internals.hooks import schedules, visits
from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.page import TEXT_EFFECTS, gaps, html_can_submit, needs_a_browser, read_familiar_page
from llm_bots.page.gaps import Gap
from llm_bots.page.hooks import PageHooks, for_player, hooks_of, require_inputs, said
from llm_bots.page.view import WAITING, Block, View, described_image
from llm_bots.prompt.memory import Screen
from llm_bots.providers.base import Image
from llm_bots.seat import images
from llm_bots.settings.games import is_plain

logger = logging.getLogger("llm_bots.unseen")

MAX_IMAGES = 20
LIVE_METHOD = "its live_method's messages"
FIX = "Supply it with llm_bots.register_page: see how-to/scripts.md in the manual."
_OR_RUN = " Or set llm_scripts=auto."

#: What models in this process have not been shown, by `app.Page`.
unseen_so_far: dict[str, dict[str, None]] = {}
pages_read: set[tuple[str, str]] = set()
pages_with_scripts: dict[str, None] = {}
#: Those of them that were opened in a browser.
_pages_run: set[str] = set()


def see(code: str, shown: Shown) -> View:
    hooks = hooks_of(shown.app, shown.page)
    pages_read.add((shown.app, shown.page))
    view = read_familiar_page(shown.html, shown.form, load_stylesheet, hooks.reveals)
    if hooks.text is not None:
        view = replace(view, unseen=())
    elif hooks.live:
        view = replace(view, unseen=tuple(one for one in view.unseen if one not in TEXT_EFFECTS))
    elif shown.has_live_method and view.has_scripts and view.may_decide_live:
        view = replace(view, unseen=(LIVE_METHOD, *view.unseen))
    if hooks.text or hooks.fields:
        view = _with_hooks(view, shown, hooks, visits.player_on(code, shown))
    if view.hidden_options:
        options = (f"an option of {name} that a script picks" for name in view.hidden_options)
        view = replace(view, unseen=(*view.unseen, *options))
    if view.unseen_fields:
        view = replace(view, unseen_fields=_for_scripts(view.unseen_fields, shown))
    if shown.deadline and len(view.fields) == 1:
        [field] = view.fields
        if field.is_only_way_on and len(field.choices) == 1:
            waiting = replace(WAITING, label=said(WAITING.label))
            view = replace(view, fields=(replace(field, choices=(*field.choices, waiting)),))
    return view


def is_the_end(shown: Shown) -> bool:
    """Tells whether this is a last page that offers nothing to do. No prompt will hold it."""
    has_more = shown.form or shown.deadline or hooks_of(shown.app, shown.page).live
    return shown.is_last and not (has_more or html_can_submit(shown.html, load_stylesheet))


def needs_browser(view: View, shown: Shown) -> bool:
    """Tells whether its HTML may not say all, and its author has not described the rest."""
    if hooks_of(shown.app, shown.page).is_declared or not needs_a_browser(view):
        return False
    pages_with_scripts[shown.name] = None
    return True


def _for_scripts(names: tuple[str, ...], shown: Shown) -> tuple[str, ...]:
    """Leaves out the optional fields that the template lacks, as a person cannot fill those."""
    in_html = set(re.findall(r"""\bname=["']?(\w+)""", shown.html))
    return tuple(name for name in names if shown.form[name].required or name in in_html)


def _with_hooks(view: View, shown: Shown, hooks: PageHooks, player: object) -> View:
    name = f'register_page("{shown.app}.{shown.page}")'
    text = for_player(hooks.text or "", player)
    if not isinstance(text, str):
        raise LabError(f"{name}: its text function gave {type(text).__name__}. Return a text.")
    inputs = for_player(hooks.fields, player) if hooks.fields else {}
    require_inputs(inputs, f"{name}: what fields gives")
    for unknown in inputs.keys() - shown.form.keys():
        raise LabError(f"{name}: its form has no field {unknown}. {allowed(shown.form, unknown)}")
    fields = {field.name: field for field in view.fields}
    fields |= {
        key: one.as_field(key, required=shown.form[key].required) for key, one in inputs.items()
    }
    return replace(
        view,
        blocks=(*view.blocks, *([Block(said(text).strip())] if text.strip() else ())),
        fields=tuple(fields.values()),
        unseen_fields=tuple(key for key in view.unseen_fields if key not in inputs),
        hidden_options=tuple(key for key in view.hidden_options if key not in inputs),
    )


def fields_out_of_reach(view: View, shown: Shown) -> list[str]:
    """Names the fields with no input. An empty declared text says that no optional one matters."""
    is_dismissed = hooks_of(shown.app, shown.page).text == ""
    names = [name for name in view.unseen_fields if shown.form[name].required or not is_dismissed]
    return [f"a way to fill in {name}" for name in names]


def without_chats(view: View) -> View:
    marks = [f"[{chat.words}]" for chat in view.chats]
    blocks = tuple(block for block in view.blocks if block.text not in marks)
    return replace(view, blocks=blocks, chats=(), unseen=(*view.unseen, "its chat"))


def images_of(
    shown: Shown, view: View, *, sends: bool, sends_moving: bool = True
) -> tuple[tuple[Image, ...], list[str], list[Gap]]:
    """Gives the images to send, in what way the others fall short, and the page's gaps."""
    found: dict[tuple[str, str], Image] = {}
    unseen, lacking = [], gaps.gaps_among(shown.name, view.unseen)
    for picture in view.pictures:
        source = picture.source
        if not (picture.is_described or sends):  # a model that cannot see has the gap `sight`
            unseen.append("an image without alt text")
        if sends and len(found) >= MAX_IMAGES:
            unseen.append(f"more of its images than the first {MAX_IMAGES}")
            lacking.append(gaps.page_gap(shown.name, "image"))
        elif sends and (image := _load(source, sends_moving)):
            alike = sum(mark == picture.mark for _, mark in found)
            # Translators: It follows an image's mark, where several images have the same.
            which = gettext("(number {number} of that name)", number=alike + 1)
            mark = f"{picture.mark} {which}" if alike else picture.mark
            found.setdefault((image.name, picture.mark), replace(image, mark=mark + image.mark))
        elif sends:
            unseen.append("more than the alt text of an image that is remote, an SVG or unreadable")
            if has_static_file(source):  # a broken link shows a person nothing either
                lacking.append(gaps.page_gap(shown.name, "image"))
            elif gaps.is_elsewhere(source):
                lacking.append(gaps.file_gap(shown.name, source))
    is_described = hooks_of(shown.app, shown.page).text is not None
    return tuple(found.values()), unseen, [] if is_described else lacking


def gaps_of_the_blind(screens: Sequence[Screen]) -> list[Gap]:
    """Gives the pages whose pictures have no text, for a model that turns out to take no images."""
    return [
        gaps.page_gap(f"{screen.app}.{screen.page}", "sight")
        for screen in screens
        for sent in (screen.images, *(exchange.images for exchange in screen.exchanges))
        if any(not image.mark.startswith(described_image("")[:-1]) for image in sent)
        if hooks_of(screen.app, screen.page).text is None
    ]


def _load(source: str, may_move: bool) -> Image | None:
    is_inline = source[:5].lower() == "data:"
    content = images.bytes_in(source) if is_inline else load_static_file(source, images.MAX_BYTES)
    if not content:
        return None
    return images.prepare(content) or (images.prepare_frames(content) if may_move else None)


def note_unseen(app: str, page: str, things: list[str], *, is_run: bool = False) -> None:
    if is_run:
        _pages_run.add(f"{app}.{page}")
    known = unseen_so_far.setdefault(f"{app}.{page}", {}) if things else {}
    if new := [thing for thing in dict.fromkeys(things) if thing not in known]:
        known.update(dict.fromkeys(new))
        logger.warning("%s", _warning(f"{app}.{page}", new))


def warnings() -> list[str]:
    return [_warning(page, list(things)) for page, things in unseen_so_far.items()]


def _warning(page: str, things: list[str]) -> str:
    if page in _pages_run:
        return f"{describe_unseen(page, things)} See how-to/scripts.md in the manual."
    fix = FIX + _OR_RUN if page in pages_with_scripts else FIX
    return f"{describe_unseen(page, things)} {fix}"


def unread_pages() -> list[str]:
    """Says which pages no seat has reached, in the apps that were not written for seats."""
    apps = sorted({app for app, _ in pages_read if is_plain(app)})
    names = [
        f"{app}.{name}"
        for app in apps
        for name, page in schedules.page_classes(app).items()
        if not issubclass(page, WaitPage) and (app, name) not in pages_read
    ]
    fix = "Answers were drawn by a rule, which may fail a screener. Read those pages yourself."
    if not names:
        return []
    return [f"No seat reached {', '.join(names)}, so nothing there is checked. {fix}"]


def describe_unseen(page: str, things: list[str]) -> str:
    return f"On {page}, a model does not get {'; '.join(things)}."
