"""Checks the verdicts and intervals on models beside people, by simulation.

    python -m benchmarks.standing_in [RUNS]

All data here are drawn from a formula. No model or person made them.
"""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd

from llm_lab.analysis.assisted import _row
from llm_lab.analysis.distances import _distance
from llm_lab.analysis.equivalence import EQUIVALENT, _means, _tested
from llm_lab.analysis.inference import LEVEL, contrast
from llm_lab.analysis.matches import MatchedCell, MatchedModel
from llm_lab.analysis.prompts import across_prompts

MARGIN = 0.5


def sample(draws, name, count, shift=0.0, wordings=1, personas=1):
    """Lone seats. Each wording and each persona shifts the mean and the effect of `arm`."""
    rows = pd.DataFrame({"y": draws.normal(shift, 1, count), "arm": np.arange(count) % 2})
    for column, kinds in {"wording": wordings, "persona": personas}.items():
        rows[LEVEL + column] = own = draws.integers(kinds, size=count)
        if kinds > 1:
            level, effect = draws.normal(0, 0.3, (2, kinds))
            rows["y"] += level[own] + effect[own] * (rows["arm"] - 0.5)
    stratum = rows[LEVEL + "wording"].astype(str) + "/" + rows[LEVEL + "persona"].astype(str)
    return rows.assign(
        cluster=name + rows.index.astype(str), treated=rows["arm"] == 1, stratum=stratum
    )


def cell(draws, shift, **prompts):
    both = sample(draws, "m", 400, shift, **prompts), sample(draws, "p", 100)
    return MatchedCell("", *(rows.drop(columns="arm") for rows in both))


def is_called_equivalent(draws, **prompts):
    """The true gap is the margin, so this is an error."""
    match = MatchedModel("y", "model", "", "People", [cell(draws, MARGIN, **prompts)])
    observed = SimpleNamespace(
        about={"y": SimpleNamespace(limits=(-9, 9))},
        varied=SimpleNamespace(between_deciders=[]),
    )
    return (
        _tested(observed, match, next(_means(match, lambda estimate, _: estimate)), MARGIN)[
            "verdict"
        ]
        == EQUIVALENT
    )


def covers(found, truth):
    return found["low"] <= truth <= found["high"]


def assisted_covers(draws, count):
    """The model knows a trait that matters, and has a fifth of the effect and too high a mean."""
    both = []
    for size in (count, 2000):
        rows, trait = sample(draws, "", size), draws.normal(size=size)
        rows = rows.assign(y=rows["y"] + rows["arm"] + trait, place="", session_code="")
        both.append(
            rows.assign(predicted=3 + 0.2 * rows["arm"] + trait, participant_code=rows.index)
        )
    return covers(_row(both[0], both[1].assign(y=both[1]["predicted"])), 1)


def effect_covers(draws, estimate, **prompts):
    return covers(estimate(sample(draws, "m", 600, **prompts)).cells(), 0)


def widened(rows):
    return across_prompts(contrast, rows)


CHECKS = {
    "equivalent at the margin, one wording": is_called_equivalent,
    "equivalent at the margin, 6 wordings": lambda d: is_called_equivalent(d, wordings=6),
    "effect covered, 6 wordings, plain interval": lambda d: effect_covers(d, contrast, wordings=6),
    "effect covered, 6 wordings": lambda d: effect_covers(d, widened, wordings=6),
    "effect covered, 6 wordings and 5 personas": (
        lambda d: effect_covers(d, widened, wordings=6, personas=5)
    ),
    "distance of 0 covered": lambda d: covers(_distance([cell(d, 0)], 1), 0),
    "distance of 0.5 covered": lambda d: covers(_distance([cell(d, 0.5)], 1), 0.5),
    "assisted effect covered, 30 people": lambda d: assisted_covers(d, 30),
    "assisted effect covered, 200 people": lambda d: assisted_covers(d, 200),
}


def main():
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"Shares of {runs:,} runs:")
    for name, check in CHECKS.items():
        draws = np.random.default_rng(1)
        print(f"{np.mean([check(draws) for _ in range(runs)]):.3f}  {name}", flush=True)


if __name__ == "__main__":
    main()
