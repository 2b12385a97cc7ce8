"""What a game may tell the lab about itself. An app that tells nothing is played as it is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from llm_bots.checks import Config
from llm_bots.settings.charts import Chart, Tally
from llm_bots.settings.declarations import Declarations


@dataclass(frozen=True)
class ExtraSeat:
    """A machine's seat beyond the participants asked for, such as a named opponent."""

    #: Empty takes the session's own models in turn.
    model: str = ""


@dataclass(frozen=True)
class Game:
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


_GAMES: dict[str, Game] = {}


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
) -> None:
    """Give an app its hooks. Call it from the app's `models.py`.

    prepare(config, num_participants)
        Checks and completes the config in place before anything is stored. Raises
        `SettingError` to stop the session's creation.
    schedule(config)
        The names of the pages of each round, from `page_sequence`. It replaces `NUM_ROUNDS`,
        so a session stores and visits only what it plays.
    extra_seats(config, num_participants)
        Seats to add after the participants. `llm_seats` does not count them.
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
    )


def game(app: str) -> Game:
    return _GAMES.get(app, Game())


def is_plain(app: str) -> bool:
    """Whether the app has told the lab nothing through `register_game`."""
    return game(app) == Game()


def schedule_of(app: str, config: Config) -> Sequence[Sequence[str]] | None:
    schedule = game(app).schedule
    return schedule(config) if schedule else None
