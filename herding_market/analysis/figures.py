"""Draws the overview of behaviour and the price paths."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from herding_market import rules
from herding_market.analysis.people import human_shares
from herding_market.analysis.tables import shares
from llm_bots.reporting.figures import BLUE, LIGHT_BLUE, literal, panels
from llm_bots.reporting.groups import each, title_of


def _title(keys: dict[str, str]) -> str:
    return title_of(keys | {"treatment": f"Treatment {keys['treatment']}"})


def overview(rows: pd.DataFrame, people: pd.DataFrame | None = None) -> list[Figure]:
    """Draws Hansen and Lee's Figure 5: rational and partly rational decisions."""
    people = human_shares() if people is None else people
    human = people.pivot(
        index=["treatment", "who"], columns="measure", values="value"
    ).reset_index()
    cells = [
        (_title(keys), pd.concat([human[human["treatment"] == keys["treatment"]], cell]))
        for keys, cell in each(shares(rows), ["condition", "treatment"])
    ]

    most = max((len(cell) for _, cell in cells), default=0)

    def draw(axes: Axes, cell: pd.DataFrame) -> None:
        places, rational = range(len(cell)), cell["rational"]
        axes.barh(places, rational, color=BLUE, label="Rational")
        partly = cell["partial_rational"]
        axes.barh(places, partly, left=rational, color=LIGHT_BLUE, label="Partly rational")
        axes.set_yticks(places, [literal(who, 20) for who in cell["who"]], fontsize=7)
        axes.set(xlim=(0, 100), ylim=(most - 0.4, -0.6))

    height = 1.2 + 0.45 * most
    return panels(cells, draw, "Percent of decisions", height=height, title_width=26)


def price_paths(rows: pd.DataFrame) -> list[Figure]:
    """Draws Hansen and Lee's Figure 3. A mixed market stands under all its traders' names."""
    market = ["session_code", "market"]
    traders = rows.groupby(market)["who"].transform(lambda who: " + ".join(sorted(set(who))))
    moving = rows.assign(who=traders)[rows["treatment"] != "III"]

    def draw(axes: Axes, cell: pd.DataFrame) -> None:
        for _, own in cell.groupby(market):
            prices = own.groupby("period")["price_after"].first().dropna()
            prices = pd.concat([pd.Series({0: float(rules.MIDDLE)}), prices])
            stood_in = (own["selected"] == 1) & own["stand_in"] & (own["executed_by"] != "noise")
            first = own.loc[stood_in | (own["executed_by"] == "fallback"), "period"].min()
            axes.plot(prices, ":", color=BLUE, alpha=0.7)
            axes.plot(prices[~(prices.index >= first)], color=BLUE, alpha=0.7)
        axes.set_ylim(rules.LOW, rules.HIGH)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    cells = each(moving, ["condition", "treatment", "who"])
    return panels([(_title(keys), cell) for keys, cell in cells], draw, "Trades so far", "Price")
