"""Sums up the decisions that came with the probability of every answer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from llm_bots.reporting.groups import BY, counted, each
from llm_bots.reporting.parts import Part, Table
from llm_bots.results.apps import plain_name
from llm_bots.results.loading import Results
from llm_bots.results.probabilities import chances_in
from llm_bots.results.values import number_in, spelled_alike
from llm_lab.analysis.observations import Observed
from llm_lab.report.any_app import within

# Below this, the answers say as much about the form's limits as about the model.
_LEAST_VALID_SHARE = 0.8


def _groups(
    results: Results, observed: Observed
) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    answers = results.joined.answers
    if (answers["probabilities"] != "").any():
        rows = counted(within(answers[answers["probabilities"] != ""], observed, by_asking=True))
        rows = rows.assign(valid_share=rows["valid_share"].map(number_in).astype(float))
        yield from each(rows, ["field", *BY])


def cautions(results: Results, observed: Observed) -> Iterator[str]:
    for keys, own in _groups(results, observed):
        if (share := own["valid_share"].mean()) < _LEAST_VALID_SHARE:
            yield (
                f"Only {share:.0%} of the probability of {keys['who']} fell on valid answers to "
                f"{keys['field']} ({keys['condition']}). Its answers were drawn from that part."
            )


def report(results: Results, observed: Observed) -> Iterator[Part]:
    means, shares = [], []
    for keys, own in _groups(results, observed):
        facts = observed.source.played.facts(plain_name(str(keys["field"])))
        exact = chances_in(own["probabilities"]).mean()
        exact = exact[sorted(exact.index, key=lambda value: (number_in(value) or 0, value))]
        drawn = own["value"].map(spelled_alike)
        row = keys | {"n": len(own), "valid_share": own["valid_share"].mean()}
        given = exact.drop("", errors="ignore")
        numbers = np.array([number_in(value) for value in given.index], dtype=float)
        if facts.is_scale and len(given) and np.isfinite(numbers).all():
            mean = np.average(numbers, weights=given)
            sd = np.average((numbers - mean) ** 2, weights=given) ** 0.5
            row |= {"mean": mean, "sd": sd, "mean_drawn": drawn.map(number_in).astype(float).mean()}
        means.append(row)
        counts = drawn.value_counts(normalize=True)
        shares += [
            keys
            | {"value": value, "label": facts.options.get(value, ""), "percent": 100 * chance}
            | {"percent_drawn": 100 * counts.get(value, 0)}
            for value, chance in exact.items()
        ]
    if means:
        note = (
            "From each decision's probabilities, and so without the noise of its draw. They hold "
            "for the prompts that were sent. The means and effects above are of the drawn answers."
        )
        yield Table("exact", "Exact means", pd.DataFrame(means), note)
        title = "Exact probability of each answer"
        yield Table("probabilities", title, pd.DataFrame(shares), note, is_for_reference=True)
