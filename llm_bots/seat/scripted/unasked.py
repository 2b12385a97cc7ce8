"""Chooses what the lab presses for a seat with no call, which is never a decision."""

from dataclasses import dataclass

from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.page.drawn import Button, Drawn
from llm_bots.seat.scripted.step_fields import only_way_on, says_next


@dataclass(frozen=True)
class Timing:
    """The ways in which time matters on a page."""

    #: Whether oTree's timer is on.
    has_limit: bool
    #: Whether one of the page's own timers is still to run.
    has_timer: bool
    #: Whether the screen goes on changing by itself.
    moves: bool


def way_on(drawn: Drawn, page: Shown, timing: Timing) -> Button | None:
    """Return the button that leads on, if a person could do or wait for nothing else."""
    if not (page.form or page.has_live_method):  # nothing that is done here can be stored
        return any_only_button(drawn, page, timing)
    if not (way := only_way_on(drawn)):
        return None
    alike = [one for one in drawn.buttons if one.words == way.words]
    if len(alike) > 1 and not all(map(only_sends, alike)):
        return None  # each may stand for an option
    if drawn.takes_keys and (page.has_live_method or page.form.keys() - drawn.entries.keys()):
        return None  # the keys may be the task, which this button would end
    if drawn.entries or not (timing.has_limit or timing.has_timer):
        return way
    # When to press, how often, and whether to press at all, may be the task.
    return way if only_sends(way) and not timing.moves else None


def any_only_button(drawn: Drawn, page: Shown, timing: Timing) -> Button | None:
    """Return the page's only button by the loose rule that `llm_script_rules=1` always uses."""
    is_timed = timing.moves or timing.has_limit
    if way := only_way_on(drawn):
        is_a_choice = is_timed and page.form and not drawn.entries
        return None if is_a_choice and not says_next(way) else way
    has_more = is_timed or drawn.entries or drawn.takes_keys or len(drawn.buttons) != 1
    return None if has_more or drawn.buttons[0].size else drawn.buttons[0]


def only_sends(button: Button) -> bool:
    """Say whether a button sends the form and says no more than Next."""
    return button.is_otrees_next or (button.only_submits and says_next(button))
