"""Chooses which of the screens that a seat has seen go into its next prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from llm_bots.page.view import Block
from llm_bots.providers.base import Image


@dataclass(frozen=True)
class Exchange:
    """What was new in a chat or on a live page, and the seat's turn after it, if it had one."""

    news: tuple[str, ...]
    question: str = ""
    answer: str = ""
    images: tuple[Image, ...] = ()
    #: Whether the seat was only finding its way through a page that asks for no decision.
    only_reads: bool = False
    #: The labels of the author's fields that it shows or asks for, by name.
    field_labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Screen:
    """A page as a seat saw it, with what the seat was asked there and what it answered."""

    page_index: int
    app: str
    round_number: int
    page: str
    title: str
    blocks: tuple[Block, ...]
    #: The request for an answer; empty if there was nothing to decide.
    question: str = ""
    #: The accepted answer as JSON; empty if there is none.
    answer: str = ""
    images: tuple[Image, ...] = ()
    #: Whether it has a chat or is live, and what has passed there before its form.
    has_turns: bool = False
    exchanges: tuple[Exchange, ...] = ()
    #: Whether the question is the next turn's, and not the form's.
    is_turn: bool = False
    #: The labels of the author's fields, by name. A model's keys are made of them.
    field_labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_talk(self) -> bool:
        return any(not exchange.only_reads for exchange in self.exchanges)


def recall(screens: Sequence[Screen], forms: int | None) -> list[Screen]:
    """Keep the current screen, which is the last, and all from the last `forms` forms on.

    Two things are never forgotten, as the task cannot be done without them: the screens before
    an app's first form, and those that lead up to the current one in its round.
    """
    if forms is None:
        return list(screens)
    *past, current = screens
    # Talk leads up to its round's form. In a round without one, it is the decision.
    with_forms = {(s.app, s.round_number) for s in screens if s.question}
    asked = [
        position
        for position, s in enumerate(past)
        if s.question or (s.has_talk and (s.app, s.round_number) not in with_forms)
    ]
    start = _lead_in(screens, asked[-forms:][0] if forms and asked else len(past))
    opening, apps_under_way = [], set()
    for screen in past[:start]:
        if screen.question or screen.has_talk:
            apps_under_way.add(screen.app)
        elif screen.app not in apps_under_way:
            opening.append(screen)
    return [*opening, *past[start:], current]


def _lead_in(screens: Sequence[Screen], position: int) -> int:
    form = screens[position]
    while position and not (before := screens[position - 1]).question:
        if (before.app, before.round_number) != (form.app, form.round_number):
            break
        position -= 1
    return position
