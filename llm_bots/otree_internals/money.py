"""Finds a session's currency, and works out what its fee and its payoffs come to in it.

The lab works an amount out exactly and rounds it up, once. An app that does not use `payment_of`
shows oTree's own amount, so that is what its people are paid.
"""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import Any

from otree import settings
from otree.api import cu
from otree.currency import format_currency
from otree.i18n import CURRENCY_SYMBOLS

from llm_bots._base.money import Currency, decimals_of, exact
from llm_bots.checks import Config
from llm_bots.otree_internals.files import sources_of
from llm_bots.otree_internals.hooks.words import money_locale, separators
from llm_bots.settings.games import game

_RATE = "real_world_currency_per_point"
_ASKS_THE_LAB = re.compile(r"^[^#\n]*\b(payment_of|PaymentPage)\b", re.MULTILINE)


def format_money(amount: Decimal | float, currency: str, *, prose: bool = False) -> str:
    """Write an amount as oTree would, rounded up for a payment: `£3.50` or `500円`.

    `prose` is for a rate or a fee in a sentence: `$10,000`, `$0.10`, and `$0.005` unrounded.
    """
    named = _named(currency, decimals_of(currency))
    if not prose:
        return named.show(amount)
    text = named.in_prose(amount)
    # oTree groups no digits by default, and stakes in the millions would be hard to read.
    may_group = separators() == (".", "")
    return re.sub(r"\d+", lambda whole: f"{int(whole[0]):,}", text, count=1) if may_group else text


def currency_of(config: Config) -> Currency:
    code = str(config.get("currency", ""))
    # In another app, a setting of that name may well be its experimental currency.
    if re.fullmatch("[A-Za-z]{3}", code) and lab_states_pay(config):
        return _named(code.upper(), decimals_of(code.upper()))
    if settings.CURRENCY_UNIT_CLASS:
        return _of_unit(settings.CURRENCY_UNIT_CLASS)
    return _named(settings.REAL_WORLD_CURRENCY_CODE, settings.REAL_WORLD_CURRENCY_DECIMAL_PLACES)


def _named(code: str, places: int) -> Currency:
    return Currency(code, places, lambda n, to: format_currency(n, *money_locale(), code, to))


def _of_unit(unit: Any) -> Currency:
    """Return the currency of one of oTree's units.

    A unit has no code, so it gets that of the one currency with its symbol, or else the symbol.
    """
    symbol = unit.input_unit_label or re.sub(r"[\d\s.,]", "", str(unit(1)))
    codes = [code for code, its in CURRENCY_SYMBOLS.items() if its == symbol]
    code = codes[0] if len(codes) == 1 else symbol
    return Currency(code, unit.output_max_places, lambda amount, _: str(unit(amount)))


def lab_states_pay(config: Config) -> bool:
    """Say whether an app of the session shows people the pay that the lab works out."""
    return any(map(_asks_the_lab, config["app_sequence"]))


@cache
def _asks_the_lab(app: str) -> bool:
    return any(map(_ASKS_THE_LAB.search, sources_of(app).values()))


def fee(config: Config) -> Decimal:
    amount, currency = config["participation_fee"], currency_of(config)
    return currency.rounded(amount if lab_states_pay(config) else _as_shown(amount, currency))


def bonus(participant: Any) -> Decimal:
    """Return the money that the seat has earned beyond the fee."""
    return in_money(participant.payoff, participant.session)


def earned_in(participant: Any, players: Sequence[Any]) -> Decimal:
    """Return the payoffs of these players, who are some of the participant's rounds, in money."""
    return in_money(sum((player.payoff for player in players), cu(0)), participant.session)


def in_money(payoff: Any, session: Any) -> Decimal:
    """Return what a payoff comes to in the session's currency."""
    config, currency = session.config, currency_of(session.config)
    if lab_states_pay(config):
        return currency.rounded(Decimal(payoff) * exact(_rate(config)))
    total = session._get_payoff_plus_participation_fee(payoff)
    return currency.rounded(_as_shown(total, currency) - fee(config))


def _rate(config: Config) -> float:
    """Return the money for one unit of payoff.

    A game that sets the rate itself counts in points, whatever the project's other apps do.
    """
    declared = filter(None, (game(app).declarations for app in config["app_sequence"]))
    has_points = settings.USE_POINTS and not settings.CURRENCY_UNIT_CLASS
    return config[_RATE] if has_points or any(_RATE in each.fixed for each in declared) else 1


def _as_shown(amount: Decimal | float, currency: Currency) -> Decimal:
    return exact(amount).quantize(Decimal(1).scaleb(-currency.places), ROUND_HALF_UP)
