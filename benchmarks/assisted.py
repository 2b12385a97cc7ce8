"""Checks estimates from people that a model assists, on real pairs and against ppi-python.

    python -m benchmarks.assisted paired_moral_machine.csv [--people 300] [--draws 1000]

The file has Moral Machine choices (Awad et al., 2018) beside GPT-4o's predictions of them (Broska,
Howes and van Loon, 2025), in the columns person, theme, side, barrier, human and model. Its people
stand for the population. Each draw takes some of them, with their twins, and the predictions for
`--further` others, both with replacement. `--ppi PYTHON` names a Python that has ppi-python.
"""

import argparse
import json
import subprocess

import numpy as np
import pandas as pd

from llm_lab.analysis.assisted import _row
from llm_lab.analysis.inference import contrast, mean

# ppi-python takes rows as independent, so it is given one choice of each person.
_PPI = """
import json, sys, numpy as np
from ppi_py import ppi_ols_ci, ppi_ols_pointestimate
ours, *given = (np.array(each, float) for each in json.load(sys.stdin))
for name, weight in {"our weight": float(ours), "its own weight": None}.items():
    options = dict(lam=weight, coord=given[0].shape[1] - 1)
    found = ppi_ols_pointestimate(*given, **options), *ppi_ols_ci(*given, alpha=0.05, **options)
    print(f"  ppi-python with {name}:", [round(float(each[-1]), 4) for each in found])
"""


def questions(path):
    """Gives the rows of each figure, as the analysis has them."""
    rows = pd.read_csv(path).rename(columns={"human": "y", "model": "predicted"})
    rows = rows.assign(place="", session_code="s")
    of_age = rows[rows["theme"] == "Age"]
    arms = {"effect of age": (of_age, of_age["side"] == "Young")}
    arms["effect of a barrier"] = (rows, rows["barrier"] == 1)
    return {"mean": rows} | {
        name: own.assign(treated=treated, arm=treated.astype(int), stratum="")
        for name, (own, treated) in arms.items()
    }


def drawn(rows, count, draws):
    people = pd.DataFrame({"person": draws.choice(rows["person"].unique(), count)})
    people = people.assign(cluster=people.index, participant_code=people.index)
    return people.merge(rows)


def one_draw(rows, people, further, draws):
    own, others = drawn(rows, people, draws), drawn(rows, further, draws)
    return own, others.assign(y=others["predicted"])


def coverage(rows, people, further, count, seed=1):
    truth = (contrast if "treated" in rows else mean)(rows.assign(cluster=rows["person"])).value
    draws = np.random.default_rng(seed)
    found = pd.DataFrame(_row(*one_draw(rows, people, further, draws)) for _ in range(count))
    return {
        "truth": truth,
        "model": found["model_estimate"].mean(),
        "bias": found["estimate"].mean() - truth,
        "covered": found["low"].le(truth).mul(found["high"].ge(truth)).mean(),
        "covered_alone": found["people_low"].le(truth).mul(found["people_high"].ge(truth)).mean(),
        "width": (found["high"] - found["low"]).mean(),
        "width_alone": (found["people_high"] - found["people_low"]).mean(),
        "worth": found["worth"].mean(),
    }


def beside_ppi(own, others, python):
    """Prints the estimate and its interval, by us and by ppi-python."""
    ours = _row(own, others)
    print(
        "  ours:", [round(float(ours[key]), 4) for key in ("estimate", "low", "high")], flush=True
    )
    x, x_further = (r.assign(one=1).filter(["one", "arm"]).to_numpy() for r in (own, others))
    given = [each.tolist() for each in (x, own["y"], own["predicted"], x_further, others["y"])]
    subprocess.run([python, "-c", _PPI], input=json.dumps([ours["weight"], *given]), text=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--people", type=int, default=300)
    parser.add_argument("--further", type=int, default=2000)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--ppi", metavar="PYTHON")
    given = parser.parse_args()
    figures = questions(given.file)
    for name, rows in figures.items() if given.ppi else ():
        print(name)
        one_each, draws = rows.groupby("person").sample(1, random_state=1), np.random.default_rng(1)
        beside_ppi(*one_draw(one_each, given.people, given.further, draws), given.ppi)
    table = {n: coverage(r, given.people, given.further, given.draws) for n, r in figures.items()}
    print(pd.DataFrame(table).T.round(4).to_string())


if __name__ == "__main__":
    main()
