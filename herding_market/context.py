"""What the templates are given.

A trader's view is built from the public history and that trader's own rows alone. The value, and
the signals and choices of others, never pass through here.
"""

from collections.abc import Sequence
from typing import Any

import llm_bots
from herding_market import config, rules, timetable, wording
from herding_market.chart import price_chart
from herding_market.models import Player

Vars = dict[str, Any]


def instructions(player: Player, treatment: str) -> Vars:
    settings = player.session.config
    market, currency = config.market_of(settings, treatment), settings["currency"]
    parts, markets = len(timetable.treatments(settings)), settings["markets_per_treatment"]
    return {
        "traders": settings["traders"],
        "periods": settings["periods"],
        "parts": parts,
        "part": timetable.treatments(settings).index(treatment) + 1,
        "markets": markets,
        "all_markets": parts * markets,
        "practice_periods": settings["practice_periods"],
        "good": wording.signal_html(settings["good_signal"]),
        "bad": wording.signal_html(settings["bad_signal"]),
        "right": wording.percent(market.precision),
        "wrong": wording.percent(1 - market.precision),
        "price_is_fixed": market.price_rule == rules.FIXED,
        "learns_of_event": market.price_rule == rules.THREE_STATE,
        "has_doubt": market.rho * market.mu < 1,
        "has_noise": market.rho * market.mu < 1 and settings["real_draw"],
        "event": wording.percent(market.rho),
        "no_event": wording.percent(1 - market.rho),
        "informed": wording.percent(market.mu),
        "rate": wording.exchange_rate(config.money_per_lira(settings), currency),
        "has_fee": settings["participation_fee"] > 0,
        "keeps_fee": llm_bots.keeps_fee(player),
        "fee": llm_bots.format_money(settings["participation_fee"], currency, prose=True),
    }


def company(player: Player) -> str:
    """Who else trades. Someone who did not consent is no participant."""
    others: list[Player] = player.get_others_in_group()
    present = [other for other in others if other.takes_part]
    told = llm_bots.who_you_face(player, present)
    if empty := len(others) - len(present):
        places = "place in your market is" if empty == 1 else "places in your market are"
        told += f" {empty} {places} empty. When an empty place is drawn, there is no trade."
    return told.strip()


def step(player: Player) -> str:
    """Where this market stands in the session; empty if it is the only one."""
    group, settings = player.group, player.session.config
    if group.is_practice():
        return "Practice: this market is not paid"
    parts, markets = len(timetable.treatments(settings)), settings["markets_per_treatment"]
    steps = [f"part {group.part} of {parts}"] if parts > 1 else []
    steps += [f"market {group.repetition} of {markets}"] if markets > 1 else []
    return ", ".join(steps).capitalize()


def record(player: Player, history: str, own: Sequence[Player]) -> Vars:
    """The table and the chart, given the trader's own row for each period of the history."""
    group, settings = player.group, player.session.config
    market = group.parameters()
    prices = [market.price(history[:length]) for length in range(len(history) + 1)]
    labels = {rules.GOOD: settings["good_signal"], rules.BAD: settings["bad_signal"]}
    rows = []
    for index, (action, mine) in enumerate(zip(rules.actions_in(history), own, strict=True)):
        signal = mine.field_maybe_none("signal")
        choices = [mine.action_for(each) for each in (rules.GOOD, rules.BAD)]
        rows.append(
            {
                "period": index + 1,
                "price": wording.amount(prices[index]),
                "trade": wording.ACTION_LABELS[action],
                "drawn": mine.drawn,
                "signal": wording.signal_html(labels[signal]) if signal else "",
                "missed": None in choices,
                "stand_in": llm_bots.decided_for(mine, "Trade"),
                "choices": [wording.ACTION_LABELS.get(each or "", "(none)") for each in choices],
            }
        )
    return {
        "rows": rows,
        "has_stand_in": any(row["stand_in"] for row in rows),
        "last": rows[-1] if rows else None,
        "price": wording.amount(prices[-1]),
        "chart": price_chart(prices[: group.periods], group.periods),
        "step": step(player),
    }
