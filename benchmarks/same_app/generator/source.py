"""Writes an app's files, in either of oTree's formats."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.same_app.generator.pages import Page
from benchmarks.same_app.generator.statements import indented

_IMPORTS = """\
import asyncio
import random
from decimal import Decimal

from otree.api import *
from otree.common import rng

import tracing
from units import Kilos

see, used = tracing.notes({log!r})
shuffle_by = rng.seed  # group_randomly draws from a generator of oTree's own
ROUNDS = {rounds}
"""
_COMMON_FIELDS = [
    "price = models.CurrencyField(initial=5)",
    "share = models.FloatField(initial=0.5)",
    "flag = models.BooleanField(initial=False)",
    "weight = models.DecimalField(unit=Kilos, initial=1)",
    "count = models.IntegerField(initial=0)",
    "word = models.StringField(initial='')",
]
_ENTRIES = """\
def new_entry(player, **values):
    return Entry.create(player=player, group=player.group, **values)


def custom_export(players):
    yield ['seat', 'round', 'payoff', 'price', 'share', 'flag', 'weight', 'word']
    for p in players:
        for row in [p, *Entry.filter(player=p)]:
            values = [row.price, row.share, row.flag, row.weight, '=' + row.word]
            yield [p.participant.code, p.round_number, p.payoff, *values]
"""
_MORE_ARGUMENTS = {
    "error_message": ["values"],
    "app_after_this_page": ["upcoming_apps"],
    "live_method": ["data"],
}


@dataclass
class App:
    name: str
    log: str
    is_single_file: bool
    rounds: int
    group_size: int | None
    has_role_method: bool
    #: Whether it draws from a generator of its own, in place of the module `random`.
    draws_alone: bool
    pages: list[Page]
    #: The bodies of `creating_session` and `group_by_arrival_time_method`.
    functions: dict[str, list[str]]


def files_of(app: App) -> dict[str, str]:
    watch = f"tracing.watch(globals(), {app.log!r})"
    sequence = f"page_sequence = [{', '.join(page.name for page in app.pages)}]"
    pages = [*(_page(app, page) for page in app.pages), [sequence, watch]]
    if app.is_single_file:
        files, templates = {"__init__.py": _text(*_models(app), *pages)}, ""
    else:
        files = {
            "__init__.py": "",
            "models.py": _text(*_models(app), [watch]),
            "pages.py": _text(["from .models import *"], *pages),
        }
        templates = f"templates/{app.name}/"
    for page in app.pages:
        if page.base == "Page":
            blocks = ["{{ block title }}", page.name, "{{ endblock }}", "{{ block content }}"]
            files[f"{templates}{page.name}.html"] = _text(
                [*blocks, *page.content, "{{ endblock }}"]
            )
    return {f"{app.name}/{name}": text for name, text in files.items()}


def _text(*blocks: list[str]) -> str:
    return "\n\n\n".join("\n".join(block).rstrip() for block in blocks) + "\n"


def _function(name: str, arguments: list[str], body: list[str]) -> list[str]:
    keyword = "async def" if any(line.startswith("yield") for line in body) else "def"
    return [f"{keyword} {name}({', '.join(arguments)}):", *indented(body)]


def _owner(page: Page) -> str:
    return "subsession" if page.attributes.get("wait_for_all_groups") else "group"


def _functions_of(app: App, model: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Those that are a model's methods in the old format, and the module's in the new."""
    for page in app.pages:
        for field in page.fields:
            for name, body in field.functions.items() if field.model == model else ():
                yield name, ["row", "value"] if name.endswith("message") else ["row"], body
        if (named := page.attributes.get("after_all_players_arrive")) and _owner(page) == model:
            yield str(named), [model], page.hooks["after_all_players_arrive"]
    for name, body in app.functions.items() if model == "subsession" else ():
        yield name, [model] if name == "creating_session" else [model, "waiting_players"], body


def _models(app: App) -> Iterator[list[str]]:
    yield [_IMPORTS.format(log=app.log, rounds=app.rounds)]
    if app.draws_alone:
        yield ["random = random.Random()"]
    constants = {"name_in_url": app.name, "players_per_group": app.group_size}
    constants |= {"num_rounds": app.rounds}
    constants |= {} if app.has_role_method else {"buyer_role": "Buyer", "seller_role": "Seller"}
    name, case = ("C", str.upper) if app.is_single_file else ("Constants", str.lower)
    lines = [f"{case(key)} = {value!r}" for key, value in constants.items()]
    yield [f"class {name}(BaseConstants):", *indented(lines)]
    for model in ("subsession", "group", "player"):
        own = [f.declaration for page in app.pages for f in page.fields if f.model == model]
        lines = [*_COMMON_FIELDS, *own]
        if model == "player" and app.has_role_method:
            lines += ["", "def role(self):"]
            lines += ["    return 'Buyer' if self.id_in_group == 1 else 'Seller'"]
        functions = list(_functions_of(app, model))
        if not app.is_single_file:
            for name, (first, *rest), body in functions:
                lines += ["", *_function(name, ["self", *rest], [f"{first} = self", *body])]
        yield [f"class {model.title()}(Base{model.title()}):", *indented(lines)]
        if app.is_single_file:
            yield from (_function(*function) for function in functions)
    links = ["player = models.Link(Player)", "group = models.Link(Group)"]
    yield ["class Entry(ExtraModel):", *indented([*links, *_COMMON_FIELDS])]
    yield [_ENTRIES]


def _page(app: App, page: Page) -> list[str]:
    lines = [f"{name} = {value!r}" for name, value in page.attributes.items()]
    for hook, body in page.hooks.items():
        if hook in page.attributes:
            continue
        first = _owner(page) if hook == "after_all_players_arrive" else "player"
        more = _MORE_ARGUMENTS.get(hook, [])
        given = [first, "timeout_happened"] if hook == "before_next_page" else [first]
        if app.is_single_file or hook == "live_method":
            lines += ["", "@staticmethod", *_function(hook, [*given, *more], body)]
        else:
            from_self = [f"{name} = self.{name}" for name in given]
            lines += ["", *_function(hook, ["self", *more], [*from_self, *body])]
    return [f"class {page.name}({page.base}):", *indented(lines or ["pass"])]
