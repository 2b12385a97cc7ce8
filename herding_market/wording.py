"""Works out the values and sentences that the templates are given.

A trader's view is built from the public history and that trader's own rows alone. The value, and
the signals and choices of others, never pass through here.
"""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from html import escape
from typing import Any

import llm_bots
from herding_market import config, rounds, rules
from herding_market.models import C, Player
from llm_bots import Phrase, gettext, ngettext, number_text, translated

Vars = dict[str, Any]

# A signal with one of these labels gets a swatch, and is named in the session's language.
_COLOURS = (
    *(Phrase("black"), Phrase("blue"), Phrase("brown"), Phrase("gray")),
    *(Phrase("green"), Phrase("grey"), Phrase("orange"), Phrase("pink")),
    *(Phrase("purple"), Phrase("red"), Phrase("white"), Phrase("yellow")),
)

# The price chart's box, and its axes within it.
_WIDTH, _HEIGHT = 400, 170
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 388, 10, 128
_MOST_TICKS = 10


def instructions(player: Player) -> Vars:
    """Gives what the instructions need, and so every page that repeats them."""
    settings = player.session.config
    treatment = player.probe_topic if rounds.is_probe(settings) else player.group.treatment
    market, currency = config.market_of(settings, treatment), settings["currency"]
    parts, markets = len(rounds.treatments(settings)), settings["markets_per_treatment"]
    return {
        "traders": settings["traders"],
        "periods": settings["periods"],
        "parts": parts,
        "part": rounds.treatments(settings).index(treatment) + 1,
        "markets": markets,
        "all_markets": parts * markets,
        "practice_periods": settings["practice_periods"],
        "good": signal_html(settings["good_signal"]),
        "bad": signal_html(settings["bad_signal"]),
        "right": percent(market.precision),
        "wrong": percent(1 - market.precision),
        "price_is_fixed": market.price_rule == rules.FIXED,
        "learns_of_event": market.price_rule == rules.THREE_STATE,
        "has_doubt": market.rho * market.mu < 1,
        "has_noise": market.rho * market.mu < 1 and settings["real_draw"],
        "event": percent(market.rho),
        "no_event": percent(1 - market.rho),
        "informed": percent(market.mu),
        "rate": exchange_rate(config.money_per_lira(settings), currency),
        "has_fee": settings["participation_fee"] > 0,
        "keeps_fee": llm_bots.keeps_fee(player),
        "fee": llm_bots.format_money(settings["participation_fee"], currency, prose=True),
    }


def company(player: Player) -> str:
    """Says who else trades. Someone who did not consent is no participant."""
    others: list[Player] = player.get_others_in_group()
    present = [other for other in others if llm_bots.takes_part(other)]
    told = llm_bots.who_you_face(player, present)
    if empty := len(others) - len(present):
        told += " " + ngettext(
            "{count} place in your market is empty. When an empty place is drawn, there is "
            "no trade.",
            "{count} places in your market are empty. When an empty place is drawn, there is "
            "no trade.",
            empty,
        )
    return told.strip()


def progress(player: Player) -> str:
    """Says where this market stands in the session; empty if it is the only one."""
    group, settings = player.group, player.session.config
    if group.is_practice():
        return gettext("Practice: this market is not paid")
    parts, markets = len(rounds.treatments(settings)), settings["markets_per_treatment"]
    place = {"part": group.part, "parts": parts, "market": group.repetition, "markets": markets}
    if parts > 1 and markets > 1:
        return gettext("Part {part} of {parts}, market {market} of {markets}", **place)
    if parts > 1:
        return gettext("Part {part} of {parts}", **place)
    return gettext("Market {market} of {markets}", **place) if markets > 1 else ""


def record(player: Player, history: str, own: Sequence[Player]) -> Vars:
    """Gives the table and the chart, given the trader's own row for each period of the history."""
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
                "price": amount(prices[index]),
                "trade": C.ACTION_LABELS[action],
                "drawn": mine.drawn,
                "signal": signal_html(labels[signal]) if signal else "",
                "missed": None in choices,
                "stand_in": llm_bots.decided_for(mine, "Trade"),
                "choices": [C.ACTION_LABELS.get(each or "", Phrase("(none)")) for each in choices],
            }
        )
    return {
        "rows": rows,
        "signals": [signal_html(label) for label in labels.values()],
        "has_stand_in": any(row["stand_in"] for row in rows),
        "last": rows[-1] if rows else None,
        "price": amount(prices[-1]),
        "chart": price_chart(prices[: group.periods], group.periods),
        "step": progress(player),
    }


def price_chart(prices: Sequence[Fraction], periods: int) -> dict[str, object]:
    """Says where the chart's marks go. The same prices stand in the table beside it.

    The axes span every price and period, so that no move looks larger than it is.
    """

    # As text, since a template would print a float with the language's decimal comma.
    def x(period: int) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * (period - 0.5) / periods:.1f}"

    def y(price: Fraction | float) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * float(price) / C.HIGH:.1f}"

    points = [{"x": x(period), "y": y(price)} for period, price in enumerate(prices, start=1)]
    levels = [C.HIGH * quarter / 4 for quarter in range(5)]
    ticks = range(1, periods + 1, 1 if periods <= _MOST_TICKS else 2)
    return {
        "box": f"0 0 {_WIDTH} {_HEIGHT}",
        "left": _LEFT,
        "right": _RIGHT,
        "middle": str((_LEFT + _RIGHT) / 2),
        "bottom": _BOTTOM,
        "points": points,
        "line": " ".join(f"{point['x']},{point['y']}" for point in points),
        "levels": [{"y": y(price), "text": number_text(f"{price:g}")} for price in levels],
        "ticks": [{"x": x(period), "text": period} for period in ticks],
    }


def amount(lire: Fraction | float) -> str:
    """Writes lire to two decimals, with no sign on what rounds to zero."""
    return number_text(f"{float(lire):z.2f}")


def percent(chance: Fraction) -> str:
    return gettext("{number}%", number=Decimal(str(float(chance * 100))).normalize())


def exchange_rate(money_per_lira: Fraction, currency: str) -> str:
    money = llm_bots.format_money(money_per_lira.numerator, currency, prose=True)
    lire = money_per_lira.denominator
    # Where decimals follow a comma, 1,000 would be read as 1.
    digits = f"{lire:,}" if "." in number_text(0.5) else lire
    return ngettext(
        "{count} lira is worth {money}",
        "{count} lire are worth {money}",
        lire,
        count=digits,
        money=money,
    )


def signal_html(label: str) -> str:
    """Gives the label as text, after a swatch of its colour if it names one."""
    colour = next((c for c in _COLOURS if label.lower() in (c, translated(c).lower())), "")
    swatch = f'<span class="market-swatch" style="background: {colour}" data-llm-ignore></span>'
    shown = (swatch if colour else "") + escape(translated(label))
    return f'<span class="market-signal">{shown}</span>'
