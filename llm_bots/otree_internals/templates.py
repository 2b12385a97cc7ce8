"""Reads off the templates what a session's pages may hold, before anyone has played."""

from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from otree import settings
from otree.api import WaitPage
from otree.common import get_constants
from otree.templating import nodes
from otree.templating.context import Context
from otree.templating.errors import TemplateError
from otree.templating.loader import ibis_loader

from llm_bots._base.apps import app_folder, app_of
from llm_bots.checks import Config
from llm_bots.otree_internals.hooks import schedules
from llm_bots.settings.games import in_session

#: Stands for whatever depends on the play.
UNKNOWN = "?"
_MOST_INCLUDES = 20
#: What stands for a chat box in an outline.
CHAT = "<!-- chat -->"


def pages_to_read(app: str, config: Config) -> dict[Any, list[int]]:
    """Return the app's pages that a decision may rest on, with the rounds that have them."""
    rounds = enumerate(schedules.rounds_of(app, config), start=1)
    places = [(page, number) for number, pages in rounds for page in pages]
    if places and app == config["app_sequence"][-1] and not _may_store(places[-1][0]):
        places.pop()
    found: dict[Any, list[int]] = {}
    for page, number in places:
        if not is_wait_page(page) or _has_own_template(page):
            found.setdefault(page, []).append(number)
    return found


def _may_store(page: Any) -> bool:
    return any(
        getattr(page, name, None) for name in ("form_fields", "get_form_fields", "live_method")
    )


def is_wait_page(page: Any) -> bool:
    return issubclass(page, WaitPage)


def _has_own_template(page: Any) -> bool:
    own = app_folder(app_of(page)) / f"{page.__name__}.html"
    return bool(page.template_name) or own.exists()


def find_page(app: str, name: str) -> Any:
    """Return the class of an app's page, or `None` if this project has no such page."""
    return schedules.page_classes(app).get(name) if app in settings.OTREE_APPS else None


def is_shown(page: Any, round_number: int, config: Config) -> bool | None:
    """Ask `is_displayed` with the config and the round alone. Return `None` if it needs more."""
    known = SimpleNamespace(session=SimpleNamespace(config=config), round_number=round_number)
    known.subsession = known.player = known
    try:
        with in_session(config):
            return bool(page.is_displayed(known))
    except Exception:
        return None


def outline(app: str, page: Any, config: Config) -> str:
    """Return the page's HTML without its form's widgets, and with every branch it may take.

    It is empty if there is no template that compiles, which oTree reports when the page is reached.
    """
    name = page.template_name or f"{app_of(page)}/{page.__name__}.html"
    constants, session = get_constants(app), SimpleNamespace(config=config)
    known = {"C": constants, "Constants": constants, "session": session}
    known |= dict.fromkeys(("player", "subsession"), SimpleNamespace(session=session))
    try:
        template = ibis_loader.load(name, template_type="Page")
        with in_session(config):
            return "".join(_Outliner(app, Context(known, template)).write(template.root_node, 0))
    except (TemplateError, OSError, ValueError):
        return ""


class _Outliner:
    """A walk through a template's nodes that writes out all that they may show."""

    def __init__(self, app: str, context: Context) -> None:
        self._app, self._context = app, context

    def write(self, node: Any, depth: int) -> Iterator[str]:
        if isinstance(node, nodes.TextNode):
            yield node.token.text
        elif isinstance(node, nodes.StaticNode):
            yield f"/static/{self._value(node.path_expr, UNKNOWN)}"
        elif _keyword_of(node) == "next_button":
            yield "<button>Next</button>"
        elif _keyword_of(node) == "trans":
            yield str(self._value(node.term_literal, UNKNOWN))
        elif _keyword_of(node) == "chat":
            yield CHAT
        elif isinstance(node, nodes.PrintNode):
            value = None if node.is_ternary else self._value(node.exprs[0])
            yield value if isinstance(value, str) else UNKNOWN
        elif isinstance(node, nodes.BaseIncludeNode):
            for name in self._included(node) if depth < _MOST_INCLUDES else ():
                with suppress(TemplateError):
                    yield from self.write(ibis_loader.load(name).root_node, depth + 1)
        else:
            for child in self._parts(node):
                yield from self.write(child, depth)

    def _parts(self, node: Any) -> list[Any]:
        if _keyword_of(node) == "comment":
            return []
        if isinstance(node, nodes.IfNode):
            return self._branches(node)
        if not isinstance(node, nodes.BlockNode):
            return list(node.children)
        versions = self._context.template.block_registry.get(node.title, [node])
        parts: list[Any] = []
        for version in reversed(versions) if versions[0] is node else ():
            parts = [*version.children, *parts]
            if not any(_calls_super(child) for child in version.children):
                break
        return parts

    def _branches(self, node: Any) -> list[Any]:
        # oTree's own hold only what is for debugging, errors and timers.
        if node.token.template_id.startswith("otree/"):
            return [node.true_branch] if "use_standard_layout" in node.token.text else []
        groups = node.condition_groups
        sides = [side for group in groups for one in group for side in (one.lhs, one.rhs) if side]
        if any(self._value(side, self) is self for side in sides):
            return [node.true_branch, node.false_branch]
        holds = any(all(node.eval_condition(one, self._context) for one in g) for g in groups)
        return [node.true_branch if holds else node.false_branch]

    def _included(self, node: Any) -> list[str]:
        if isinstance(name := self._value(node.template_expr), str):
            return [node.expand_template_name(name)]
        # Any of the app's templates that is no page of its own.
        folder, pages = app_folder(self._app), schedules.page_classes(self._app)
        files = [*folder.glob("*.html"), *(folder / "templates" / self._app).glob("*.html")]
        is_new = node.token.template_id.rpartition("/")[2].__ne__
        return [f"{self._app}/{f.name}" for f in files if f.stem not in pages and is_new(f.name)]

    def _value(self, expression: Any, otherwise: object = None) -> Any:
        try:
            return expression.eval(self._context)
        except TemplateError:
            return otherwise


def _keyword_of(node: Any) -> str:
    return node.token.keyword if node.token and node.token.type == "INSTRUCTION" else ""


def _calls_super(node: Any) -> bool:
    return isinstance(node, nodes.PrintNode) and "super" in node.token.text
