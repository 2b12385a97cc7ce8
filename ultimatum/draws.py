"""Draws pairs of strangers, and offers that no participant has made.

Such offers are as the MobLab players of Mei et al. (2024) chose, or come from a user's own file.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import TypeVar

from llm_bots import SettingError
from llm_bots.userfiles import Row, read_table
from ultimatum.rules import PIE

T = TypeVar("T")

MOBLAB = "moblab_mei2024"
MOBLAB_FILE = Path(__file__).parent / "data" / f"{MOBLAB}.csv"

_WEIGHT_COLUMNS = ("count", "weight")


def strangers(proposers: Sequence[T], responders: Sequence[T], rng: Random) -> list[list[T]]:
    """Gives random pairs in which everyone keeps their role. Two may meet again by chance."""
    drawn = rng.sample(responders, len(responders))
    return [list(pair) for pair in zip(proposers, drawn, strict=True)]


def load_weights(name: str) -> list[float]:
    """Gives the weight of each offer from 0 to `PIE`.

    A file has an `offer` column and either `count` or `weight`. With `offer` alone, each row
    is one observation.
    """
    path = MOBLAB_FILE if name == MOBLAB else Path(name)
    if not path.is_file():
        problem = (
            f"No such file. Allowed: {MOBLAB}, or the path of a CSV file with offer and count."
        )
        raise SettingError.about("offer_distribution", name, problem)
    rows = read_table(path, ["offer"])
    columns = [column for column in _WEIGHT_COLUMNS if column in rows[0].cells]
    # With another column and no count, a guess could turn a frequency table into a flat one.
    if len(columns) > 1 or (not columns and len(rows[0].cells) > 1):
        raise SettingError(f"{path} needs one column called count or weight, or offer alone.")
    weights = [0.0] * (PIE + 1)
    for row in rows:
        offer = _of_the_pie(row) if name == MOBLAB else _offer(row)
        weights[offer] += float(row.number(columns[0])) if columns else 1
    if not any(weights):
        raise SettingError(f"{path}: every {columns[0]} is 0. Give at least one offer more.")
    return weights


def _offer(row: Row) -> int:
    offer = row.number("offer")
    if offer > PIE or offer != int(offer):
        raise row.error(f"offer {row.cells['offer']!r} must be a whole number from 0 to {PIE}.")
    return int(offer)


def draw_offer(weights: list[float], rng: Random) -> int:
    return rng.choices(range(PIE + 1), weights)[0]


def _of_the_pie(row: Row) -> int:
    """Scales a MobLab offer, which was out of 100, to the size of the pie."""
    return round(int(row.cells["offer"]) * PIE / 100)


@cache
def moblab_weights() -> list[float]:
    return load_weights(MOBLAB)


def draw_moblab_threshold(rng: Random) -> int:
    """Draw the least offer that a Responder accepts."""
    position = rng.random()
    return next(offer for offer, share in _moblab_shares() if position < share)


@cache
def _moblab_shares() -> list[tuple[int, float]]:
    rows = read_table(MOBLAB_FILE, ["offer", "share_accepting"])
    return [(_of_the_pie(row), float(row.number("share_accepting"))) for row in rows]
