"""Tells the console about a market: the period, the price path and the trades."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from herding_market import rounds, rules
from llm_bots import Chart
from llm_bots.checks import Config

_MOST_MARKETS = 6
_TRADES = {rules.BUY: "buy", rules.SELL: "sell", rules.NO_TRADE: "none"}


def progress(config: Config, round_number: int) -> str:
    if rounds.is_probe(config):
        return f"Question {round_number} of {len(rounds.probes(config))}"
    periods = rounds.periods(config)
    stage, period = periods[round_number - 1]
    paid = list(dict.fromkeys(each for each, _ in periods if each.repetition))
    words = f"Period {period} of {stage.periods}"
    if stage not in paid:
        return f"{words}, practice"
    return f"{words}, market {paid.index(stage) + 1} of {len(paid)}" if paid[1:] else words


def charts(group: Any, session: Any) -> list[Chart]:
    """Charts the latest markets one by one, and the trades of all if there are several.

    `group` is the class `Group`.
    """
    columns = (group.market, group.treatment, group.periods, group.price, group.executed)
    opened = group.objects_filter(group.price.isnot(None), session=session)
    markets: dict[tuple[int, str, int], list[tuple[float, str | None]]] = {}
    for *market, price, trade in opened.order_by(group.round_number).with_entities(*columns):
        markets.setdefault(tuple(market), []).append((price, trade))
    made = [_price_path(*market, markets[market]) for market in list(markets)[-_MOST_MARKETS:]]
    paid = [path for (number, _, _), path in markets.items() if number > 0]
    if len(paid) > 1:
        periods = list(range(1, session.config["periods"] + 1))
        counts = Counter((n, trade) for path in paid for n, (_, trade) in enumerate(path, start=1))
        series = {word: [counts[n, trade] for n in periods] for trade, word in _TRADES.items()}
        made.insert(
            0, Chart(f"Trades in all {len(paid)} markets", "bars", periods, series, "Period")
        )
    return made


def _price_path(
    number: int, treatment: str, periods: int, path: Sequence[tuple[float, str | None]]
) -> Chart:
    name = f"Market {number}" if number > 0 else f"Practice market {-number}"
    prices = [round(price, 2) for price, _ in path]
    return Chart(
        f"{name}, Treatment {treatment}: the price is {prices[-1]:g}",
        "lines",
        list(range(1, periods + 1)),
        {"price": [*prices, *[None] * (periods - len(prices))]},
        "Period, with its trade above",
        [_TRADES.get(trade or "", "") for _, trade in path],
    )
