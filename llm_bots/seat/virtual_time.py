"""Keeps the time of machines alone whose scripts run. Each seat counts its own whole seconds."""

import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from llm_bots.journal import tabs
from llm_bots.otree_internals.hooks import app_clock
from llm_bots.otree_internals.hooks.drawing import TIMER_IN_HTML
from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.settings.shared import Asking, has_virtual_time

#: Noon on 1 January 2030, UTC. Every run begins then, so that its data can be replayed.
EPOCH = 1_893_499_200


def of_group(page: Any, those: Any) -> AbstractContextManager[None]:
    """Makes a scope in which `after_all_players_arrive` gets the time of the last to arrive."""
    if not has_virtual_time(page.session.config):
        return nullcontext()
    return app_clock.when_all_have_come(page, those, lambda codes: EPOCH + tabs.meet(codes))


def of_seat(code: str, asking: Asking) -> AbstractContextManager[None]:
    """Makes a scope in which the app's code, under the lock, gets this seat's time."""
    if not asking.has_virtual_time:
        return nullcontext()
    return app_clock.showing(lambda: EPOCH + tabs.seconds(code))


def timer_of(shown: Shown) -> float | None:
    """Gives the seconds that the page's timer had left when it was drawn."""
    if shown.deadline is None:
        return None
    found = TIMER_IN_HTML.search(shown.html)
    return float(found[0]) if found else round(shown.deadline - time.time())


def pass_plain_page(code: str, shown: Shown, *, timed_out: bool) -> None:
    """Spends a second, or all of the timer, on a page without scripts. Call it under the lock."""
    spent = round((timer_of(shown) or 1) if timed_out else 1)
    tabs.update(code, seconds=tabs.seconds(code) + max(1, spent))
