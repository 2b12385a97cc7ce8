"""`llm-lab power`: the groups needed to find an effect, from a pilot or from human data."""

from pathlib import Path
from typing import Annotated

from llm_bots import LabError
from llm_bots.results.question import question_in_flags
from llm_lab.cli import options
from llm_lab.cli.report import require_extra


def run(
    paths: list[Path],
    /,
    *,
    effect: Annotated[float, options.number(-1e12, 1e12)],
    analysis: options.Analysis = options.NO_FLAGS,
    power: Annotated[float, options.number(0.5, 0.999)] = 0.8,
    alpha: Annotated[float, options.number(0.0001, 0.2)] = 0.05,
    person_cost: options.Budget = None,
    call_cost: options.Budget = None,
    budget: options.Budget = None,
) -> None:
    """Give the number of groups needed to find an effect.

    Args:
        paths: A pilot's folder, a session's downloads with any twins, or a file of human data.
        effect: The difference to find, in the outcome's units.
        power: The chance of finding it (default: 0.8).
        alpha: The level of the test (default: 0.05).
        person_cost: What one person costs. With twins, the money is split between people and calls.
        call_cost: What one call costs (default: as in the twins' log).
        budget: The money to split.
    """
    require_extra()
    size = abs(effect)
    if not size:
        raise LabError("--effect is 0. Give the least difference that matters, in outcome units.")

    from llm_lab.analysis.power import Goal
    from llm_lab.report import budgeting, sizing

    flags = question_in_flags(**vars(analysis))
    costs = budgeting.UnitCosts(person_cost, call_cost, budget)
    for line in sizing.report(paths, flags, Goal(size, power, alpha), costs):
        print(line)
