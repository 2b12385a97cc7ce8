"""What a storm will do, drawn from its seed. A batch is the sessions that share one server."""

from dataclasses import dataclass, replace
from random import Random

GAMES = ("ultimatum", "herding_market", "beauty_contest", "plain")
#: What a person does on one of their pages, in place of simply answering it.
MISHAPS = (
    "leaves",
    "returns",
    "dawdles",
    "stalls",
    "vanishes",
    "stops_reading",
    "loses_sockets",
    "double_submits",
)
CODES = {
    f"llm_code_{ending}": ending.upper().replace("_", "")
    for ending in ("finished", "unmatched", "no_consent", "screened_out", "left", "replaced")
}


@dataclass(frozen=True)
class PersonPlan:
    label: str
    #: The seat whose link they have; None online, where the lobby seats them.
    seat: int | None
    #: Seconds after the session's creation; None for someone who never comes.
    arrives: float | None
    #: By the number of pages with a button that they have seen before. "lobby" is the lobby.
    mishaps: dict
    declines: bool = False
    fails_quiz: bool = False
    #: Whether their link has their label as a Prolific id.
    is_recruit: bool = False


@dataclass(frozen=True)
class Intervention:
    """Something that the experimenter does `after` so many seconds, and undoes `seconds` later."""

    kind: str
    after: float
    seat: int
    seconds: float


@dataclass(frozen=True)
class SessionPlan:
    name: str
    game: str
    config: str
    size: int
    group_size: int
    machines: tuple[int, ...]
    settings: dict
    room: str | None
    starts: float
    people: tuple[PersonPlan, ...]
    interventions: tuple[Intervention, ...]


@dataclass(frozen=True)
class Fault:
    """It hits the whole batch, `after` so many seconds, or good calls, since the last one."""

    kind: str
    after: float
    seconds: float


@dataclass(frozen=True)
class BatchPlan:
    number: int
    database: str
    timer: int
    sessions: tuple[SessionPlan, ...]
    outages: tuple[Fault, ...]
    provider_faults: tuple[Fault, ...]


def plan_storm(seed, sessions, batch_size, timer):
    """`timer` is the seconds that a page allows. All other times follow from it."""
    return [
        _batch(Random(f"{seed} {number}"), number, min(batch_size, sessions - first), timer)
        for number, first in enumerate(range(0, sessions, batch_size), start=1)
    ]


def _batch(draws, number, size, timer):
    # The sessions begin one after another, so that each fault finds some at every stage.
    span = 1.5 * size
    sessions = tuple(
        _session(draws, f"b{number}s{n + 1}", n + 4 * (number // 2), span * n / size, timer)
        for n in range(size)
    )
    # oTree ends the page of a closed browser 6 s after its timer, so the longer one outlasts that.
    lengths = draws.sample([timer + 8, draws.uniform(0, 4)], 2)
    outages = tuple(
        Fault(kind, draws.uniform(2, 3 + span / 2), seconds)
        for kind, seconds in zip(draws.sample(["server", "database"], 2), lengths, strict=True)
    )
    provider_faults = tuple(
        Fault(kind, draws.randint(1, 1 + size // 2), draws.uniform(0.5, 3))
        for kind in draws.sample(["error", "revoked", "drop", "hang", "nonsense"], 5)
    )
    database = "sqlite" if number % 2 else "postgres"
    return BatchPlan(number, database, timer, sessions, outages, provider_faults)


def _session(draws, name, position, starts, timer):
    game, is_online = GAMES[position % 4], bool((position + position // 4) % 2)
    config, group_size, settings = _game(draws, game, timer)
    has_two_pairs = group_size == 2 and draws.random() < 0.2
    size = 4 if has_two_pairs else group_size
    # A pair of people has no machine until one of them is replaced.
    count = draws.randint(0 if group_size == 2 else 1, group_size - 1)
    machines = tuple(sorted(draws.sample(range(1, group_size + 1), count)))
    seats = [seat for seat in range(1, size + 1) if seat not in machines]
    settings |= CODES | {
        "seed": draws.randrange(10**6),
        "llm_seats": ",".join(map(str, machines)) or "none",
        "llm_model": f"{draws.choice(['openai', 'anthropic'])}:{name}",
        "llm_call_seconds": timer,
        "llm_replace_after": draws.choice([0, timer]),
        "llm_wait_seconds": timer,
        "llm_hold_seconds": timer,
        "llm_return_seconds": timer // 2,
        "llm_away_seconds": timer // 2,
        "llm_online": is_online,
        "llm_lobby_seconds": timer,
        "llm_lobby_then": draws.choice(["pay", "fill"]),
        "llm_help": draws.choice(["none", "none", "none", "advice", "delegate"]),
    }
    settings["llm_help_first_choice"] = settings["llm_help"] == "advice" and draws.random() < 0.6
    if is_online:
        seats = [None] * max(1, len(seats) + draws.choice([-1, 0, 0, 0, 1, 1]))
    people = tuple(
        _person(draws, f"{name}p{n + 1}", seat, timer, is_first=not n)
        for n, seat in enumerate(seats)
    )
    if is_online and len(people) > 1 and draws.random() < 0.4:
        # Just as the first one's wait in the lobby ends.
        at = people[0].arrives + timer + draws.uniform(-2.5, 1.5)
        people = (*people[:-1], replace(people[-1], arrives=at))
    room = name if is_online and draws.random() < 0.5 else None
    interventions = _interventions(draws, [n for n in range(1, size + 1) if n not in machines])
    if room and draws.random() < 0.3:
        interventions += (Intervention("close_room", draws.uniform(0, timer), 0, 0),)
    return SessionPlan(
        name, game, config, size, group_size, machines, settings, room, starts, people,
        interventions,
    )  # fmt: skip


def _game(draws, game, timer):
    """A session config's name, the size of a group, and the settings for a short session."""
    if game == "plain":
        return game, 2, {"participation_fee": 2}
    timers = {"decision_seconds": timer, "reading_seconds": timer}
    if game == "ultimatum":
        variant = {"quiz": draws.random() < 0.3, "strategy_method": draws.random() < 0.3}
        return game, 2, timers | variant | {"rounds": draws.randint(2, 3)}
    timers["arrival_seconds"] = timer
    if game == "herding_market":
        return game, 3, timers | {"traders": 3, "periods": 3, "consent": draws.random() < 0.5}
    variant = {"quiz": draws.random() < 0.4, "demographics": False, "rounds": 2}
    return "beauty_contest_repeated", 3, timers | variant | {"presence_seconds": timer // 2}


def _person(draws, label, seat, timer, is_first):
    arrives = draws.uniform(0, 2)
    if not is_first:
        arrives = draws.choices([arrives, draws.uniform(1, 2) * timer, None], [15, 3, 2])[0]
    mishaps = {draws.randrange(6): draws.choice(MISHAPS) for _ in range(draws.randint(0, 2))}
    if seat is None and not is_first and draws.random() < 0.15:
        mishaps["lobby"] = "leaves"
    elif seat is None and draws.random() < 0.2:
        mishaps["lobby"] = "sleeps"
    declines, fails_quiz = draws.random() < 0.08, draws.random() < 0.2
    is_recruit = seat is None or draws.random() < 0.3
    return PersonPlan(label, seat, arrives, mishaps, declines, fails_quiz, is_recruit)


def _interventions(draws, seats):
    chances = {"lend": 0.4, "hand_over": 0.15, "pause": 0.15, "pause_machines": 0.1}
    chances |= {"advance": 0.1, "add_time": 0.1, "stranger": 0.2}
    return tuple(
        Intervention(kind, draws.uniform(3, 8), draws.choice(seats), draws.uniform(0.5, 4))
        for kind, chance in chances.items()
        if draws.random() < chance
    )
