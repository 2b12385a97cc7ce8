"""Refuses a session of a game in which a change would have no effect, or a wrong one."""

import inspect
from collections import Counter
from collections.abc import Callable, Sequence

from otree.common import get_constants, get_pages_module

from llm_bots.checks import Config
from llm_bots.errors import SettingError
from llm_bots.otree_internals import fields
from llm_bots.otree_internals.files import sources_of
from llm_bots.otree_internals.hooks import schedules
from llm_bots.settings.games import game, in_session


def check_game(app: str, config: Config, *, has_extra_seats: bool) -> None:
    """Raise `SettingError` if a change to the game would misfire, and say where to make it."""
    with in_session(config):
        _check_constants(app)
        _check_grouping(app)
        if schedule := game(app).schedule:
            _check_schedule(app, schedule, config)
        else:
            _check_order(app, config)
    for other in config["app_sequence"] if has_extra_seats else ():
        if other != app and fields.has_meetings(other):
            problem = (
                f"{app} adds seats of its own for machines, which would meet the participants in "
                f"{other} too. Choose settings that need no such seats, or use two sessions."
            )
            raise SettingError.about("app_sequence", config["app_sequence"], problem)


def _check_constants(app: str) -> None:
    for name, (expected, place) in game(app).set_elsewhere.items():
        if (written := vars(get_constants(app)).get(name)) != expected:
            raise SettingError(
                f"{app}/models.py has {name} = {written!r}, but the game takes that from {place}. "
                "Make your change there, and put this line back as it was."
            )


def _check_grouping(app: str) -> None:
    """Refuse `group_by_arrival_time` in a game that forms its groups when a session is created."""
    forms_groups = "PLAYERS_PER_GROUP" in game(app).set_elsewhere
    for page in get_pages_module(app).page_sequence if forms_groups else ():
        if getattr(page, "group_by_arrival_time", False):
            raise SettingError(
                f"{page.__name__} has group_by_arrival_time, but {app} forms its groups in "
                "creating_session. Take that line out."
            )


def _check_order(app: str, config: Config) -> None:
    """Refuse a sequence in which a page stands before one that it says it `comes_after`."""
    rounds = schedules.rounds_of(app, config)
    for page in dict.fromkeys(page for pages in rounds for page in pages):
        for needed in getattr(page, "comes_after", ()):
            if any(
                schedules.is_scheduled(needed, config, number)
                and not _is_before(needed, page, pages)
                for number, pages in enumerate(rounds, start=1)
            ):
                raise SettingError(
                    f"In the page_sequence of {app}/pages.py, {page.__name__} needs "
                    f"{needed.__name__} before it. Put it there, or use a setting that leaves it "
                    f"out. If it is no longer needed, take it out of {page.__name__}.comes_after."
                )


def _is_before(needed: type, page: type, pages: Sequence[type]) -> bool:
    earlier = pages[: pages.index(page)] if page in pages else pages
    return any(issubclass(each, needed) for each in earlier)


def _check_schedule(
    app: str, schedule: Callable[[Config], Sequence[Sequence[str]]], config: Config
) -> None:
    rounds, module = schedule(config), inspect.getmodule(schedule)
    place = f"its schedule, in {module.__name__.replace('.', '/')}.py" if module else "its schedule"
    written = get_constants(app).get_normalized("num_rounds")
    if written != len(rounds):
        raise SettingError(
            f"{app} has NUM_ROUNDS = {written}, but {place}, gives this session {len(rounds)}. "
            "Change that or the settings that it reads, and leave NUM_ROUNDS at 1."
        )
    named = {name for names in rounds for name in names}
    listed = [page.__name__ for page in get_pages_module(app).page_sequence]
    if lacking := sorted(named - set(listed)):
        raise SettingError(
            f"The page_sequence of {app} lacks {lacking[0]}, but {place}, names it. "
            "Take it out there too."
        )
    if unnamed := [name for name in listed if name not in named and not _is_quoted(app, name)]:
        raise SettingError(
            f"{unnamed[0]} is in the page_sequence of {app}, but would never be shown, as {place}, "
            f'does not name it. Add "{unnamed[0]}" there, to the rounds that are to have it.'
        )
    if page := _out_of_order(rounds, listed):
        raise SettingError(
            f"The order of the pages of {app} is that of {place}, and its page_sequence has "
            f"{page} in another place. Give both the same order. A page that has two places in "
            "the schedule can stand twice in page_sequence."
        )


def _out_of_order(rounds: Sequence[Sequence[str]], listed: Sequence[str]) -> str | None:
    """Find a page that a round has out of the listed order. One that a round repeats has none."""
    repeated = {name for names in rounds for name, count in Counter(names).items() if count > 1}
    for names in rounds:
        rest = iter(listed)
        for name in names:
            if name not in repeated and name not in rest:
                return name
    return None


def _is_quoted(app: str, name: str) -> bool:
    """Say whether the app's code names the page anywhere, as it may for other settings."""
    return any(f'"{name}"' in text or f"'{name}'" in text for text in sources_of(app).values())
