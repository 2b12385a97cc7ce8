"""Lets a game tell the lab about itself. An app that tells nothing is played as it is."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from llm_bots._base.apps import app_of
from llm_bots.checks import Config
from llm_bots.errors import LabError
from llm_bots.language import language_of, speaking
from llm_bots.settings.charts import Chart, Tally
from llm_bots.settings.declarations import Declarations

#: The config of the session that is being created or played, from which `PerSession` reads.
current_config: ContextVar[Config | None] = ContextVar("current_config", default=None)


@contextmanager
def in_session(config: Config | None) -> Iterator[None]:
    """Run a block for the session that has this config, or with `None` for no single session."""
    token = current_config.set(config)
    try:
        with speaking(language_of(config) if config else None):
            yield
    finally:
        current_config.reset(token)


@dataclass(frozen=True)
class PerSession:
    """Lets `NUM_ROUNDS` follow from each session's settings: `PerSession(count_rounds)`.

    `C.NUM_ROUNDS` is then `count_rounds(config)`, in pages, templates and `creating_session`.
    """

    count_rounds: Callable[[Config], int]

    def __get__(self, instance: object, constants: type) -> int:
        app, config = app_of(constants), current_config.get()
        if config is None or app not in config["app_sequence"]:
            raise LabError(
                f"Each session of {app} has its own NUM_ROUNDS, so it can be read only while one "
                "is created or played. In an export, use llm_bots.num_rounds(player)."
            )
        return self.count_rounds(config)


@dataclass(frozen=True)
class ExtraSeat:
    """Describes a machine's seat beyond the participants asked for, such as a named opponent."""

    #: Empty takes the session's own models in turn.
    model: str = ""


@dataclass(frozen=True)
class Game:
    """Holds the hooks of one app, which `register_game` explains."""

    prepare: Callable[[Config, int], None] | None = None
    schedule: Callable[[Config], Sequence[Sequence[str]]] | None = None
    extra_seats: Callable[[Config, int], Sequence[ExtraSeat]] | None = None
    check_example: Callable[[str, Mapping[str, str]], str | None] | None = None
    own_bonus: Callable[[Sequence[Any]], Decimal] | None = None
    declarations: Declarations | None = None
    group_of: Callable[[Any], int | None] | None = None
    progress: Callable[[Config, int], str] | None = None
    charts: Callable[[Any, Sequence[Tally]], Sequence[Chart]] | None = None
    partners: Callable[[Any], Iterable[str] | None] | None = None
    takes_part: Callable[[Any], bool] | None = None
    set_elsewhere: Mapping[str, tuple[object, str]] = field(default_factory=dict)


_GAMES: dict[str, Game] = {}
_PLAIN = Game()


def register_game(
    app: str,
    *,
    prepare: Callable[[Config, int], None] | None = None,
    schedule: Callable[[Config], Sequence[Sequence[str]]] | None = None,
    extra_seats: Callable[[Config, int], Sequence[ExtraSeat]] | None = None,
    check_example: Callable[[str, Mapping[str, str]], str | None] | None = None,
    own_bonus: Callable[[Sequence[Any]], Decimal] | None = None,
    declarations: Declarations | None = None,
    group_of: Callable[[Any], int | None] | None = None,
    progress: Callable[[Config, int], str] | None = None,
    charts: Callable[[Any, Sequence[Tally]], Sequence[Chart]] | None = None,
    partners: Callable[[Any], Iterable[str] | None] | None = None,
    takes_part: Callable[[Any], bool] | None = None,
    set_elsewhere: Mapping[str, tuple[object, str]] | None = None,
) -> None:
    """Give an app its hooks. Call it from the app's `models.py`.

    prepare(config, num_participants)
        Checks and completes the config in place before anything is stored. Raises
        `SettingError` to stop the session's creation.
    schedule(config)
        The names of the pages of each round, in place of the order of `page_sequence`. Leave
        `NUM_ROUNDS` at 1. `PerSession` and a page's `is_scheduled` do the same with no such list.
    extra_seats(config, num_participants)
        Seats to add after the participants. `llm_seats` does not count them, and they skip
        the session's other apps.
    check_example(page, answer)
        What is wrong with a row of the examples file, or `None`.
    own_bonus(players)
        The money that a replaced person has earned, given their player in each round that they
        played themselves. Without it, they get the payoffs of those rounds.
    declarations
        Its settings and exported columns, which a study's codebook then explains.
    group_of(player)
        For a game that does not use oTree's groups: the number of the group that the player
        meets in this round, or `None` if they meet nobody. The analysis clusters by it.
    progress(config, round_number)
        What the console calls that round, such as "Period 4 of 8".
    charts(session, tallies)
        The console's charts, in place of one for each field. It runs every few seconds under
        oTree's lock, so it must be quick. `tallies` counts the app's decisions so far.
    partners(player)
        The kinds of seat, such as `human`, among which the player decides in this round, for the
        column `partners`. `None` stands for the others in their oTree group.
    takes_part(player)
        While it is false, the player skips every page that has no `is_for_everyone = True`.
    set_elsewhere
        The constants of `C` that only repeat something else, each with its value and the place
        to change it in. No session is created while one of them has another value.
    """
    _GAMES[app] = Game(
        prepare,
        schedule,
        extra_seats,
        check_example,
        own_bonus,
        declarations,
        group_of,
        progress,
        charts,
        partners,
        takes_part,
        set_elsewhere or {},
    )


def game(app: str) -> Game:
    return _GAMES.get(app, _PLAIN)


def is_plain(app: str) -> bool:
    """Says whether the app has told the lab nothing through `register_game`."""
    return game(app) == _PLAIN
