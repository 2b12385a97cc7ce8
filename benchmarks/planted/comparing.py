"""Gets the lab's table of effects, and sets it beside the one that was worked out apart."""

import numpy as np
import pandas as pd

from benchmarks.planted.playing import APP
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_lab.analysis.effects import effects
from llm_lab.analysis.observations import observe

KEYS = ["outcome", "treatment", "level", "base", "who"]
#: A written table is rounded.
TOLERANCE = 1e-6


def _conditions(design):
    return [f"role == '{design.only_role}'"] if design.only_role else []


def reported(lab, data, design, outcomes):
    """Runs `llm-lab report`, and reads the table that it has written."""
    flags = ["--outcome", ",".join(outcomes), "--treatment", ",".join(design.named)]
    flags += [f"--where={condition}" for condition in _conditions(design)]
    done = lab.run("llm-lab", "report", data, "--out", "report", *flags)
    assert done.returncode == 0, done.stdout
    return pd.read_csv(lab.folder / "report" / "tables" / f"{APP}_effects.csv")


def computed(data, design, outcomes):
    """Takes the report's path to the same table, but draws and writes nothing."""
    where = _conditions(design)
    question = StudyQuestion(outcomes=tuple(outcomes), treatments=design.named, where=where)
    return effects(observe(Results([data]), APP, question), 1)


def compare(got, expected):
    """Returns the largest gap in any figure, and a sentence for each disagreement."""
    both = expected.merge(got, how="outer", on=KEYS, suffixes=("", "_got"), indicator="side")
    names = both[KEYS].astype(str).agg(", ".join, axis=1)
    faults = [f"{name}: the lab has no such row." for name in names[both["side"] == "left_only"]]
    faults += [f"{name}: no such row is due." for name in names[both["side"] == "right_only"]]
    both, largest = both[both["side"] == "both"], 0.0
    for figure in expected.columns.difference(KEYS):
        theirs = both.get(f"{figure}_got", both[figure] * np.nan).astype(float)
        gaps = (theirs - both[figure]).abs().fillna(np.inf)
        largest = max([largest, *gaps])
        faults += [
            f"{names[row]}: {figure} is {theirs[row]:.6g}, and should be {both[figure][row]:.6g}."
            for row in both.index[gaps > TOLERANCE]
        ]
    return largest, faults
