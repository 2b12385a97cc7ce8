"""Which of the screens that a seat has seen go into its next prompt."""

from collections.abc import Sequence
from dataclasses import dataclass

from llm_bots.page.view import Block


@dataclass(frozen=True)
class Screen:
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


def recall(screens: Sequence[Screen], forms: int | None) -> list[Screen]:
    """The current screen, which is the last, with the last `forms` forms and what followed them.

    Two things are never forgotten, as the task cannot be done without them: the screens before
    an app's first form, and those that lead up to the current one in its round.
    """
    if forms is None:
        return list(screens)
    *past, current = screens
    asked = [position for position, screen in enumerate(past) if screen.question]
    start = _lead_in(screens, asked[-forms:][0] if forms and asked else len(past))
    opening, apps_under_way = [], set()
    for screen in past[:start]:
        if screen.question:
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
