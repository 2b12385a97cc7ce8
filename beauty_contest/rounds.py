"""Says what each round of a session is: one decision, in one of the five tasks."""

import re
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache

from beauty_contest import quiz
from llm_bots import SettingError, checks, rng
from llm_bots.checks import Config

MAX_SIZE = 1000
MAX_P = 10
MAX_CONTESTS = 50

_NAME = re.compile(
    r"G(all|[0-9]{1,4})P([0-9]{1,3}/[1-9][0-9]{0,2}|[0-9]{1,2}(?:\.[0-9]{1,4})?)", re.IGNORECASE
)


class Task(IntEnum):
    """Numbers the tasks as in the paper, whatever their order in a session."""

    CONTESTS = 1
    PREDICTIONS = 2
    MODELS = 3
    KNOWN = 4
    REFLECTION = 5


#: The setting that lists each task's contests.
CONTEST_KEYS = {
    Task.CONTESTS: "contests",
    Task.PREDICTIONS: "predicted_contests",
    Task.MODELS: "model_contests",
    Task.KNOWN: "known_contests",
}
DECISION_PAGES = {
    Task.CONTESTS: "Contest",
    Task.PREDICTIONS: "Prediction",
    Task.MODELS: "ModelContest",
    Task.KNOWN: "KnownContest",
    Task.REFLECTION: "Reflection",
}
_KEYS = ("tasks", *CONTEST_KEYS.values(), "shuffle_contests", "rounds", "seed")


@dataclass(frozen=True)
class Scenario:
    """Holds one contest, by its name in the paper: G3P2/3 is a group of 3 with p = 2/3."""

    #: `None` is everyone in the session.
    size: int | None
    p: Fraction
    #: As it is shown: 2/3, or 0.7.
    p_text: str

    @property
    def name(self) -> str:
        return f"G{self.size or 'all'}P{self.p_text}"

    @property
    def fixed_size(self) -> int:
        """Gives the size of a contest whose opponents are not the session's participants."""
        if self.size is None:
            raise ValueError(f"The size of {self.name} depends on who is present.")
        return self.size

    def size_among(self, present: int) -> int:
        return min(self.size or present, present)


@dataclass(frozen=True)
class SessionStep:
    """Describes one round, which holds one decision."""

    round_number: int
    task: Task
    #: The task's place in the session, which is the number that participants see.
    task_position: int
    #: This contest's or question's place in its task, out of `count`.
    position: int
    count: int
    repetition: int
    played: Scenario | None

    @property
    def contest(self) -> Scenario:
        if self.played is None:
            raise ValueError("A reflection question has no contest.")
        return self.played

    @property
    def opens_task(self) -> bool:
        return self.position == self.repetition == 1


def tasks(config: Config) -> list[Task]:
    return [Task(int(name)) for name in checks.names(config["tasks"])]


def steps(config: Config) -> tuple[SessionStep, ...]:
    return _steps(tuple(config[key] for key in _KEYS))


def steps_of(config: Config, task: Task) -> list[SessionStep]:
    return [step for step in steps(config) if step.task == task]


def predicted_by(config: Config, prediction: SessionStep) -> SessionStep:
    """Gives the round of Task 1 whose choices are predicted in this round of Task 2."""
    return next(s for s in steps_of(config, Task.CONTESTS) if s.contest == prediction.contest)


@lru_cache(maxsize=256)
def _steps(values: tuple[object, ...]) -> tuple[SessionStep, ...]:
    config: Config = dict(zip(_KEYS, values, strict=True))
    found: list[SessionStep] = []
    for task_position, task in enumerate(tasks(config), start=1):
        listed = _in_order(config, task)
        for position, contest in enumerate(listed, start=1):
            for repetition in range(1, (config["rounds"] if task == Task.CONTESTS else 1) + 1):
                place = (task_position, position, len(listed), repetition)
                found.append(SessionStep(len(found) + 1, task, *place, contest))
    return tuple(found)


def _in_order(config: Config, task: Task) -> list[Scenario | None]:
    if task == Task.REFLECTION:
        return [None] * len(quiz.REFLECTION)
    key = CONTEST_KEYS[task]
    listed: list[Scenario | None] = list(parse_contests(key, config[key]))
    if task == Task.PREDICTIONS:
        return [contest for contest in _in_order(config, Task.CONTESTS) if contest in listed]
    if task == Task.CONTESTS and config["shuffle_contests"]:
        rng(config["seed"], "beauty contest order").shuffle(listed)
    return listed


def parse_contests(key: str, setting: object) -> tuple[Scenario, ...]:
    """Gives the contests that a setting lists."""
    contests: list[Scenario] = []
    names = checks.names(setting)
    if not 1 <= len(names) <= MAX_CONTESTS:
        problem = f"Allowed: 1 to {MAX_CONTESTS} contests with commas, such as G2P1/2,G3P2/3."
        raise SettingError.about(key, setting, problem)
    for name in names:
        contest = _read(name)
        if contest is None:
            problem = (
                f"{name[:40]!r} is no contest. Allowed: G, a group size (2 to {MAX_SIZE}, or all), "
                f"P, and p (over 0, up to {MAX_P}), as in G3P2/3, G9P1.3 or GallP1/2."
            )
            raise SettingError.about(key, setting, problem)
        if any((other.size, other.p) == (contest.size, contest.p) for other in contests):
            problem = f"{name} is there twice. Allowed: each contest once; rounds repeats them."
            raise SettingError.about(key, setting, problem)
        contests.append(contest)
    return tuple(contests)


def _read(name: str) -> Scenario | None:
    parts = _NAME.fullmatch(name)
    if not parts:
        return None
    size, p = None if parts[1].lower() == "all" else int(parts[1]), Fraction(parts[2])
    if not 0 < p <= MAX_P or (size is not None and not 2 <= size <= MAX_SIZE):
        return None
    return Scenario(size, p, f"{float(p):g}" if "." in parts[2] else str(p))
