"""Fits a mix of types, such as personas, to a sample of people, and tests it on others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from llm_bots.errors import LabError
from llm_bots.reporting.estimator import Array

Answers = Sequence[float | str]
FOLDS = 5
_MOST_POINTS = 1000


@dataclass(frozen=True)
class Distances:
    """Holds distances to people who were held out: Wasserstein's, or the total variation."""

    mix: float
    #: The type with no persona, if there is one.
    plain: float | None
    #: The people to whom the mix was fitted. No prediction should be expected to beat them.
    people: float


class _Scale:
    """Turns answers into a curve: the cumulative shares of numbers, or the shares of options."""

    def __init__(self, samples: Sequence[Answers]) -> None:
        values = {value for sample in samples for value in sample}
        self._are_numbers = all(isinstance(value, float | int) for value in values)
        self._points = np.array(sorted(values if self._are_numbers else map(str, values)))
        if self._are_numbers and len(values) > _MOST_POINTS:
            self._points = np.linspace(self._points[0], self._points[-1], _MOST_POINTS)
        self.widths = np.diff(self._points) if self._are_numbers else np.full(len(values), 0.5)

    def curve(self, sample: Answers) -> Array:
        if self._are_numbers:
            counts = np.searchsorted(np.sort(sample), self._points[:-1], side="right")
        else:
            counts = (np.array(list(map(str, sample))) == self._points[:, None]).sum(axis=1)
        return np.asarray(counts / len(sample), dtype=float)

    def fit(self, curves: Array, target: Array) -> Array:
        """Fits the curves by least squares, with weights that are 0 or more and add up to 1."""
        root = np.sqrt(self.widths / (self.widths.sum() or 1))
        # A heavily weighted last equation holds the sum at 1.
        matrix = np.vstack([(curves * root).T, np.full(len(curves), 1e3)])
        weights = nnls(matrix, np.append(target * root, 1e3), maxiter=100 * len(curves))[0]
        return np.asarray(weights / weights.sum(), dtype=float)

    def distance(self, first: Array, second: Array) -> float:
        return float(np.abs(first - second) @ self.widths)


def closest_mix(types: Sequence[Answers], people: Answers) -> Array:
    """Returns the weight of each type in the mix that is closest to the people."""
    if len({isinstance(value, str) for sample in (*types, people) for value in sample}) > 1:
        raise LabError(
            "Some answers are numbers and some are text. Code the people's as the study's."
        )
    scale = _Scale([*types, people])
    return scale.fit(np.array([scale.curve(one) for one in types]), scale.curve(people))


def held_out_distances(
    types: Sequence[Answers],
    people: Answers,
    seed: int,
    plain: Answers | None,
    units: Sequence[str] | None = None,
) -> Distances:
    """Fits to four fifths of the people and measures on the rest, for each fifth in turn.

    `units` names the person or the group that gave each answer, who is then held out whole.
    """
    names, unit_of = np.unique(range(len(people)) if units is None else units, return_inverse=True)
    scale = _Scale([*types, people, plain or []])
    curves = np.array([scale.curve(one) for one in types])
    folds, found = np.random.default_rng(seed).permutation(len(names))[unit_of] % FOLDS, []
    for fold in range(FOLDS):
        held = scale.curve([one for one, its in zip(people, folds, strict=True) if its == fold])
        rest = scale.curve([one for one, its in zip(people, folds, strict=True) if its != fold])
        predictions = (scale.fit(curves, rest) @ curves, scale.curve(plain or people), rest)
        found.append([scale.distance(one, held) for one in predictions])
    mix, without, others = map(float, np.mean(found, axis=0))
    return Distances(mix, without if plain else None, others)
