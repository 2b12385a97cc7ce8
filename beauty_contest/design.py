"""The course of a session: one step, and one oTree round, for each decision."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from beauty_contest import contests, reflection
from beauty_contest.contests import Contest
from llm_bots import checks, rng
from llm_bots.checks import Config

QUIZ_ATTEMPTS = 3


class Task(IntEnum):
    """Numbered as in the paper, whatever their order in a session."""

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
_KEYS = ("tasks", *CONTEST_KEYS.values(), "shuffle_contests", "rounds", "seed")


@dataclass(frozen=True)
class Step:
    round_number: int
    task: Task
    #: The task's place in the session, which is the number that participants see.
    task_position: int
    #: This contest's or question's place in its task, out of `count`.
    position: int
    count: int
    repetition: int
    played: Contest | None

    @property
    def contest(self) -> Contest:
        if self.played is None:
            raise ValueError("A reflection question has no contest.")
        return self.played

    @property
    def opens_task(self) -> bool:
        return self.position == self.repetition == 1


def tasks(config: Config) -> list[Task]:
    return [Task(int(name)) for name in checks.names(config["tasks"])]


def steps(config: Config) -> tuple[Step, ...]:
    return _steps(tuple(config[key] for key in _KEYS))


def steps_of(config: Config, task: Task) -> list[Step]:
    return [step for step in steps(config) if step.task == task]


@lru_cache(maxsize=256)
def _steps(values: tuple[object, ...]) -> tuple[Step, ...]:
    config: Config = dict(zip(_KEYS, values, strict=True))
    found: list[Step] = []
    for task_position, task in enumerate(tasks(config), start=1):
        listed = _in_order(config, task)
        for position, contest in enumerate(listed, start=1):
            for repetition in range(1, (config["rounds"] if task == Task.CONTESTS else 1) + 1):
                place = (task_position, position, len(listed), repetition)
                found.append(Step(len(found) + 1, task, *place, contest))
    return tuple(found)


def _in_order(config: Config, task: Task) -> list[Contest | None]:
    if task == Task.REFLECTION:
        return [None] * len(reflection.QUESTIONS)
    key = CONTEST_KEYS[task]
    listed: list[Contest | None] = list(contests.parse(key, config[key]))
    if task == Task.PREDICTIONS:
        return [contest for contest in _in_order(config, Task.CONTESTS) if contest in listed]
    if task == Task.CONTESTS and config["shuffle_contests"]:
        rng(config["seed"], "beauty contest order").shuffle(listed)
    return listed


_OPENING = {
    Task.CONTESTS: ["ContestInstructions", *["ContestQuiz"] * QUIZ_ATTEMPTS],
    Task.PREDICTIONS: [
        *("WaitForChoices", "PredictionInstructions", "ScoringInstructions"),
        *["PredictionQuiz"] * QUIZ_ATTEMPTS,
    ],
    Task.MODELS: ["ModelInstructions"],
    Task.KNOWN: ["KnownInstructions"],
    Task.REFLECTION: ["ReflectionInstructions"],
}
_PLAY = {
    Task.CONTESTS: ["Contest"],
    Task.PREDICTIONS: ["Prediction", "Zeros"],
    Task.MODELS: ["OpponentContest", "ModelContest", "Motive"],
    Task.KNOWN: ["KnownContest"],
    Task.REFLECTION: ["Reflection"],
}
# Running out of time on the reflection questions is part of that task, and no sign of absence.
_NO_PRESENCE_CHECK = ("WaitForChoices", "WaitForGroup", "OpponentContest", "Reflection")


def schedule(config: Config) -> list[list[str]]:
    has_people = str(config["llm_seats"]).strip().lower() != "all"
    rounds = []
    for step in steps(config):
        pages = [*(_OPENING[step.task] if step.opens_task else ()), *_PLAY[step.task]]
        if step.task == Task.CONTESTS and config["feedback"]:
            pages += ["WaitForGroup", "Feedback"]
        rounds.append([page for page in pages if config["quiz"] or not page.endswith("Quiz")])
    rounds[0].insert(0, "Welcome")
    if has_people:
        rounds = [_with_presence_checks(pages) for pages in rounds]
        rounds[0].insert(0, "Consent")
        rounds[-1] += ["Demographics"] if config["demographics"] else []
    rounds[-1] += ["WaitForAll", "Payment"]
    return rounds


def _with_presence_checks(pages: list[str]) -> list[str]:
    checked = []
    for page in pages:
        checked += [page] if page in _NO_PRESENCE_CHECK else [page, "StillThere"]
    return checked
