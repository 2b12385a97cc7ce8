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
    outcomes: options.Outcomes = (),
    treatments: options.Treatments = (),
    cluster: options.Cluster = "",
    where: options.Where = (),
    base: options.Base = (),
    control: options.Controls = (),
    define: options.Define = (),
    power: Annotated[float, options.number(0.5, 0.999)] = 0.8,
    alpha: Annotated[float, options.number(0.0001, 0.2)] = 0.05,
) -> None:
    """Give the number of groups needed to find an effect.

    Args:
        paths: A pilot's folder, a session's downloads, or a file of human data.
        effect: The difference to find, in the outcome's units.
        power: The chance of finding it (default: 0.8).
        alpha: The level of the test (default: 0.05).
    """
    require_extra()
    size = abs(effect)
    if not size:
        raise LabError("--effect is 0. Give the least difference that matters, in outcome units.")

    from llm_lab.report import sizing

    flags = question_in_flags(
        outcomes=outcomes,
        treatments=treatments,
        cluster=cluster,
        where=where,
        base=base,
        control=control,
        define=define,
    )
    for line in sizing.report(paths, flags, sizing.Goal(size, power, alpha)):
        print(line)
