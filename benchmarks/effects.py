"""Checks the intervals and the power by simulation: python -m benchmarks.effects [RUNS]

All data here are drawn from a formula. No model or person made them.
"""

import sys

import numpy as np
import pandas as pd

from llm_lab.analysis.inference import LEVEL, contrast
from llm_lab.analysis.power import clusters_needed, spread_between

EFFECT = 1.0
#: Each has 20 clusters, which hold four players for ten rounds unless it says otherwise.
DESIGNS = {
    "equal groups": {},
    "groups of 2 to 12": {"unequal": True},
    "6 groups against 14": {"treated": 6},
    "one arm varies three times as much": {"spread": 3},
    "both levels in each group": {"within": True},
    "beside a second treatment": {"strata": 2},
    "a yes-or-no outcome": {"binary": True},
}


def draw(draws, clusters=20, treated=None, unequal=False, spread=1, within=False, **more):
    """The rows of one experiment."""
    players = draws.integers(2, 13, clusters) if unequal else np.full(clusters, 4)
    cluster = np.repeat(np.arange(clusters), players * 10)
    is_treated = cluster < (treated or clusters // 2)
    if within:
        is_treated = np.arange(len(cluster)) % 10 < 5
    stratum = cluster % more.get("strata", 1)
    shocks = draws.normal(size=(2, clusters))[is_treated * within * 1, cluster]
    tastes = np.repeat(draws.normal(size=players.sum()), 10)
    noise = (shocks + tastes + draws.normal(size=len(cluster))) * np.where(is_treated, spread, 1)
    y = EFFECT * is_treated + 5 * stratum + noise
    if more.get("binary"):
        chance = 0.3 + 0.2 * is_treated + draws.uniform(-0.25, 0.25, clusters)[cluster]
        y = (draws.random(len(cluster)) < chance) * EFFECT / 0.2
    return pd.DataFrame({"y": y, "treated": is_treated, "cluster": cluster, "stratum": stratum})


def coverage(runs, seed=1, **design):
    draws = np.random.default_rng(seed)
    found = [contrast(draw(draws, **design)).cells() for _ in range(runs)]
    return np.mean([each["low"] <= EFFECT <= each["high"] for each in found])


def coverage_of_a_difference(runs, seed=1):
    """People and a model with the same effect, in 20 clusters each."""
    draws, covered = np.random.default_rng(seed), 0
    for _ in range(runs):
        people, model = draw(draws, spread=2), draw(draws)
        gap = contrast(model.assign(cluster=model["cluster"] + 20)).minus(contrast(people)).cells()
        covered += gap["low"] <= 0 <= gap["high"]
    return covered / runs


def power_met(runs, power, seed=1, **design):
    """The size that a large pilot gives, and how often a study of that size finds the effect."""
    draws = np.random.default_rng(seed)
    pilot = draw(draws, 2000, **design)
    names = {"session_code": "", f"{LEVEL}arm": pilot["treated"].astype(str)}
    sd = spread_between(pilot.astype({"cluster": str}).assign(**names), ["arm"]).sd
    needed = clusters_needed(EFFECT, sd, power, 0.05)
    found = [contrast(draw(draws, 2 * needed, **design)).cells()["p"] < 0.05 for _ in range(runs)]
    return needed, np.mean(found)


def main(runs):
    shares = {name: coverage(runs, **design) for name, design in DESIGNS.items()}
    shares["a model's effect less people's"] = coverage_of_a_difference(runs)
    for name, share in shares.items():
        print(f"Coverage, {name}: {share:.1%}")
    is_met = all(0.93 <= share <= 0.97 for share in shares.values())
    for name, power in [
        ("equal groups", 0.8),
        ("equal groups", 0.9),
        ("groups of 2 to 12", 0.8),
        ("a yes-or-no outcome", 0.8),
    ]:
        needed, found = power_met(runs, power, **DESIGNS[name])
        print(f"Power of {power:.0%}, {name}: {needed} groups an arm, found in {found:.1%}")
        is_met &= abs(found - power) <= 0.05
    return 0 if is_met else "A figure is outside its bounds."


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
