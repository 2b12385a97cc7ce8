"""Makes the tables on trading, each from the frame that `load` gives."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from herding_market.analysis.people import human_shares
from herding_market.analysis.reading import CASCADES, MEASURES, decisions
from llm_bots.reporting.groups import counted, each
from llm_bots.reporting.intervals import mean_interval

AVERAGE = "Model average"
_CELL = ["condition", "treatment"]


def _deciders(rows: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yields each decider's rows in each cell, after those of all models if it has several."""
    for keys, cell in each(decisions(rows), _CELL):
        models = cell[cell["kind"] == "llm"]
        if models["who"].nunique() > 1:
            yield keys | {"who": AVERAGE}, models.assign(cluster=models["shared_cluster"])
        for who, own in cell.groupby("who"):
            yield keys | {"who": who}, own


def _percent(rows: pd.DataFrame, holds: pd.Series) -> dict[str, float]:
    interval = mean_interval(
        100.0 * holds, rows["cluster"], (0, 100), rows["who"], rows["respondent"]
    )
    return {"percent" if name == "mean" else name: value for name, value in interval.items()}


def _holds(rows: pd.DataFrame, measure: str) -> pd.Series:
    if measure == "herding_optimal":
        return rows[measure]
    return rows["cascade" if measure in CASCADES else "behaviour"] == measure


def behaviour_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        keys | {"behaviour": measure} | _percent(own, _holds(own, measure))
        for keys, own in _deciders(rows)
        for measure in MEASURES
    )


def shares(rows: pd.DataFrame) -> pd.DataFrame:
    """Gives each cell and decider a row, with the percentage of each kind of behaviour."""
    table = []
    for keys, own in _deciders(rows):
        marks = pd.DataFrame({measure: _holds(own, measure) for measure in MEASURES})
        table.append(keys | dict(100 * marks.groupby(own["who"]).mean().mean()))
    return pd.DataFrame(table, columns=[*_CELL, "who", *MEASURES])


def behaviour(rows: pd.DataFrame, people: pd.DataFrame | None = None) -> pd.DataFrame:
    """Makes Hansen and Lee's Table 1: percent of decisions, with a column for each decider."""
    people, blocks = human_shares() if people is None else people, []
    for keys, cell in each(shares(rows), _CELL):
        block = pd.DataFrame({**keys, "behaviour": MEASURES})
        for who, own in people.groupby("who", sort=False):
            values = own[own["treatment"] == keys["treatment"]].set_index("measure")["value"]
            block[who] = values.reindex(MEASURES).to_numpy()
        for who, values in cell.set_index("who")[list(MEASURES)].iterrows():
            block[who] = values.to_numpy()
        blocks.append(block)
    return pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame()


def opportunities(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for keys, own in _deciders(rows):
        chances = own[own["herding_optimal"]]
        taken = _percent(chances, chances["cascade"] == "optimal_herding")
        counts = {"decisions": len(own), "opportunities": taken.pop("n")}
        names = {"percent": "percent_taken"}
        table.append(keys | counts | {names.get(name, name): v for name, v in taken.items()})
    return pd.DataFrame(table)


def expected_payoffs(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for keys, own in _deciders(rows):
        both = own.melt(
            ["who", "cluster", "respondent"], ["expected_payoff_good", "expected_payoff_bad"]
        )
        interval = mean_interval(
            both["value"], both["cluster"], strata=both["who"], crossed=both["respondent"]
        )
        spread = both["value"].agg(["median", "min", "max", "std"]).rename({"std": "sd"})
        table.append(keys | interval | dict(spread) | {"mean_over_3": interval["mean"] / 3})
    return pd.DataFrame(table)


def colours(rows: pd.DataFrame) -> pd.DataFrame:
    """Makes Hansen and Lee's Tables 6 and 9: the conditions that differ in colours."""
    named = rows.assign(colours=rows["good_signal"] + "/" + rows["bad_signal"])
    if named["colours"].nunique() < 2:
        return pd.DataFrame()
    of_condition = named.groupby("condition")["colours"].first()
    unusual = of_condition.index[of_condition != "white/blue"]
    table = shares(rows[rows["condition"].isin([*unusual, "standard"])])
    table.insert(0, "colours", table["condition"].map(of_condition))
    return table.sort_values(["treatment", "who"], kind="stable", ignore_index=True)


def probe_answers(probes: pd.DataFrame) -> pd.DataFrame:
    """Makes Hansen and Lee's Table 8, in the models' own words."""
    columns = ["probe", "topic", "condition", "who", "answer"]
    return counted(probes)[columns].sort_values(columns, ignore_index=True)
