"""Tells the console about the contests: the task, and the choices against the target."""

from collections.abc import Sequence
from typing import Any

from beauty_contest import rounds, rules
from beauty_contest.rounds import SessionStep, Task
from llm_bots import Chart, Tally
from llm_bots.checks import Config

_MOST_CONTESTS = 6
_RANGES = [*(f"{low}+" for low in range(0, rules.HIGHEST, 10)), str(rules.HIGHEST)]
_NOUNS = {Task.PREDICTIONS: "prediction", Task.REFLECTION: "question"}


def progress(config: Config, round_number: int) -> str:
    step = rounds.steps(config)[round_number - 1]
    noun = _NOUNS.get(step.task, "contest")
    words = f"Task {step.task_position}, {noun} {step.position} of {step.count}"
    is_repeated = step.task == Task.CONTESTS and config["rounds"] > 1
    return f"{words}, round {step.repetition} of {config['rounds']}" if is_repeated else words


def charts(session: Any, tallies: Sequence[Tally]) -> list[Chart]:
    """Charts the choices. Groups may be drawn only at the end, so a target is that of all."""
    by_step: dict[SessionStep, list[Tally]] = {}
    steps = rounds.steps(session.config)
    for tally in tallies:
        if tally.field == "choice" and tally.page != "OpponentContest":
            by_step.setdefault(steps[tally.round_number - 1], []).append(tally)
    targets = {
        step: float(step.contest.p)
        * sum(t.value * t.count for t in some)
        / sum(t.count for t in some)
        for step, some in by_step.items()
        if step.task == Task.CONTESTS  # in the other tasks, subjects do not play one another
    }
    made = [_choices(step, by_step[step], targets.get(step)) for step in by_step][-_MOST_CONTESTS:]
    if len(targets) > 1:
        numbers = [step.round_number for step in targets]
        means = Tally.means((tally for step in targets for tally in by_step[step]), numbers)
        series = means | {"target": list(targets.values())}
        places = list(range(1, len(numbers) + 1))
        made.insert(0, Chart("Mean choice and target", "lines", places, series, "In order of play"))
    return made


def _choices(step: SessionStep, tallies: Sequence[Tally], target: float | None) -> Chart:
    size = step.contest.size or "all"
    title = f"Task {step.task_position}: groups of {size}, p = {step.contest.p_text}"
    title += f", round {step.repetition}" if step.repetition > 1 else ""
    counts = Tally.counts(tallies, _RANGES, lambda tally: _RANGES[int(tally.value // 10)])
    if target is None:
        return Chart(title, "bars", _RANGES, counts, "Choice")
    place = min(int(target // 10), len(_RANGES) - 1)
    notes = ["target" if number == place else "" for number in range(len(_RANGES))]
    across = f"Choice. The target, p × the mean of all, is {target:.1f}"
    return Chart(title, "bars", _RANGES, counts, across, notes)
