"""Checks the fit of a mix of personas, with level-k rules in their place, on people's numbers.

    python -m benchmarks.mixtures DIR

DIR has beauty_nagel1995.csv and beauty_bosch2002.csv, each with the columns choice and count.
"""

import sys
from fractions import Fraction
from pathlib import Path

import pandas as pd

from llm_lab.analysis.mixtures import closest_mix, held_out_distances

UNIFORM = [float(number) for number in range(101)]


def fit(name, rows, p):
    people = rows["choice"].repeat(rows["count"]).astype(float).tolist()
    levels = [[float(min(100, round(50 * p**k)))] for k in (1, 2, 3)]
    types = [UNIFORM, *levels, [0.0 if p < 1 else 100.0]]
    weights = ", ".join(f"{weight:.2f}" for weight in closest_mix(types, people))
    found = held_out_distances(types, people, 1, plain=levels[0])
    print(
        f"| {name} | {len(people):,} | {weights} | {found.mix:.1f} | {found.plain:.1f} "
        f"| {found.people:.1f} |"
    )
    return found.mix < found.plain


def main(folder):
    nagel, bosch = (pd.read_csv(folder / f"beauty_{n}.csv") for n in ("nagel1995", "bosch2002"))
    samples = [(f"Nagel, p = {p}", rows, Fraction(p)) for p, rows in nagel.groupby("p")]
    for pool in ("financial_times", "expansion", "spektrum"):
        samples.append((pool, bosch[bosch["pool"] == pool], Fraction(2, 3)))
    sys.exit(not all([fit(*sample) for sample in samples]))  # noqa: C419


if __name__ == "__main__":
    main(Path(sys.argv[1]))
