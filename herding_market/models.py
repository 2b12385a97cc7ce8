"""Declares what a session stores, sets it up, and works out what it pays.

A round is one period, and a group is one market's traders.
"""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, cu, models, widgets

import llm_bots
from herding_market import baselines, config, console, draws, quiz, rounds, rules
from herding_market.export import custom_export as custom_export
from herding_market.export import custom_export_probes as custom_export_probes
from llm_bots import Phrase
from llm_bots.checks import Config

doc = (
    "Traders with private signals take turns to buy or sell an asset that is worth "
    f"{rules.LOW} or {rules.HIGH}."
)


class C(BaseConstants):
    NAME_IN_URL = "market"
    PLAYERS_PER_GROUP = None  # the setting `traders`
    NUM_ROUNDS = config.NUM_ROUNDS  # the periods of all the session's markets
    LOW = rules.LOW
    MIDDLE = rules.MIDDLE
    HIGH = rules.HIGH
    ACTION_LABELS = {
        rules.BUY: Phrase("Buy"),
        rules.SELL: Phrase("Sell"),
        rules.NO_TRADE: Phrase("No trade"),
    }


class Subsession(BaseSubsession):
    def set_group_matrix(self, matrix: Any) -> None:  # group_randomly comes here too
        raise llm_bots.SettingError(
            "A market keeps its traders and its draws from period to period, so herding_market "
            "cannot be regrouped like this. Change the order of `players` in creating_session, "
            "in herding_market/models.py, in the same way for every round."
        )


class Group(BaseGroup):
    treatment = models.StringField()
    part = models.IntegerField()
    repetition = models.IntegerField(doc="The market's place in its part; 0 is the practice")
    market = models.IntegerField()
    period = models.IntegerField()
    periods = models.IntegerField()

    # Drawn when the session is made. No page shows these before their time.
    value = models.IntegerField()
    drawn_trader = models.IntegerField(doc="id_in_group")
    signal = models.StringField()
    noise_action = models.StringField()

    history = models.StringField(doc="The trades before this period")
    price = models.FloatField()
    executed = models.StringField()
    executed_by = models.StringField(doc="trader, noise, or fallback for a missing decision")

    def parameters(self) -> rules.Market:
        return config.market_of(self.session.config, self.treatment)

    def is_practice(self) -> bool:
        return bool(self.repetition == 0)

    def open(self, history: str) -> None:
        self.history, self.price = history, float(self.parameters().price(history))


def radio_field(options: list[Any], **more: Any) -> Any:
    return models.StringField(choices=options, widget=widgets.RadioSelect, **more)


ACTIONS = [list(pair) for pair in C.ACTION_LABELS.items()]


class Player(BasePlayer):
    # A model is shown the names of fields, and "good" or "bad" would undo the colour treatments.
    action_1 = radio_field(ACTIONS, doc="The action for the good signal")
    action_2 = radio_field(ACTIONS, doc="The action for the bad signal")
    drawn = models.BooleanField()
    signal = models.StringField(doc="The signal that this trader received, if any")
    lire = models.FloatField(doc="This period's payoff; `payoff` is in pence or cents")

    consent = llm_bots.consent_field()
    takes_part = models.BooleanField(initial=True)  # for the export: pages ask llm_bots.takes_part

    quiz_1 = radio_field(quiz.PAYOFFS)
    quiz_2 = radio_field(quiz.PAYOFFS)
    quiz_3 = radio_field(quiz.SEEN)
    quiz_4 = radio_field(quiz.VALUES)
    quiz_passed = models.BooleanField()

    gender = radio_field(
        [Phrase("Female"), Phrase("Male"), Phrase("Other")],
        label=Phrase("What is your gender?"),
        blank=True,
    )
    age = models.IntegerField(label=Phrase("How old are you?"), min=16, max=110, blank=True)
    education = radio_field(
        [
            Phrase("No degree"),
            Phrase("Bachelor’s degree"),
            Phrase("Master’s degree"),
            Phrase("PhD"),
        ],
        label=Phrase("What is your highest degree?"),
        blank=True,
    )
    job = radio_field(
        [
            Phrase("Trader"),
            Phrase("Market analyst"),
            Phrase("Sales or investment management"),
            Phrase("Investment banker"),
            Phrase("Manager"),
            Phrase("Student"),
            Phrase("Other"),
        ],
        label=Phrase("What is your job?"),
        blank=True,
    )
    tenure = models.FloatField(
        label=Phrase("For how many years have you had this job?"), min=0, max=80, blank=True
    )

    probe = models.StringField()
    probe_topic = models.StringField()
    answer = models.LongStringField(label=Phrase("Your answer"), doc="The answer to a probe")

    if TYPE_CHECKING:

        @property
        def group(self) -> Group: ...  # type: ignore[override]

    def action_for(self, signal: str) -> str | None:
        action: str | None = self.field_maybe_none(
            "action_1" if signal == rules.GOOD else "action_2"
        )
        return action

    def in_earlier_periods(self) -> list["Player"]:
        """Gives this trader in the periods of this market before the present one."""
        first = self.round_number - self.group.period + 1
        return list(self.in_rounds(first, self.round_number - 1)) if self.group.period > 1 else []


def creating_session(subsession: Subsession) -> None:
    settings = subsession.session.config
    subsession.session.vars["herding_market_rules"] = rules.IN_SHORT
    config.check_signals_differ(settings)  # again, now that blue may read blau
    players: list[Player] = subsession.get_players()
    if rounds.is_probe(settings):
        probe, topic = rounds.probes(settings)[subsession.round_number - 1]
        for player in players:
            player.probe, player.probe_topic = probe, topic
        return
    size = settings["traders"]
    llm_bots.set_groups(subsession, [players[n : n + size] for n in range(0, len(players), size)])
    stage, period = rounds.periods(settings)[subsession.round_number - 1]
    groups: list[Group] = subsession.get_groups()
    for group in groups:
        group.market = stage.market_number(settings, group.id_in_subsession, len(groups))
        group.treatment, group.part = stage.treatment, stage.part
        group.repetition, group.period, group.periods = stage.repetition, period, stage.periods
        draw_period(group)
    llm_bots.check_payoffs(try_payoffs, rules.PROMISED, config.INSTRUCTIONS, groups[0])
    llm_bots.check_payoffs(try_money, rules.PROMISED_MONEY, config.INSTRUCTIONS, groups[0])


def draw_period(group: Group) -> None:
    """Store the market's value, and who is to trade in this period with which signal."""
    settings = group.session.config
    market = draws.draw_market(
        settings["seed"],
        group.market,
        group.parameters(),
        traders=settings["traders"],
        periods=group.period,
        real_draw=settings["real_draw"],
    )
    drawn = market.periods[-1]
    group.value, group.drawn_trader = market.value, drawn.trader
    if drawn.signal:
        group.signal = drawn.signal
    if drawn.noise_action:
        group.noise_action = drawn.noise_action
    if group.period == 1:
        group.open("")


def execute_trade(group: Group) -> None:
    """Make this period's one trade, and open the next period."""
    players: list[Player] = group.get_players()
    for player in players:
        player.drawn = player.id_in_group == group.drawn_trader
    trader = players[group.drawn_trader - 1]
    trader.signal = signal = group.field_maybe_none("signal")
    if signal is None:
        group.executed, group.executed_by = group.noise_action, "noise"
    elif (action := trader.action_for(signal)) is None:
        group.executed, group.executed_by = rules.NO_TRADE, "fallback"
    else:
        group.executed, group.executed_by = action, "trader"
    set_payoffs(group)
    if group.period < group.periods:
        following: Group = group.in_round(group.round_number + 1)
        following.open(rules.extended(group.history, group.executed))


def set_payoffs(group: Group) -> None:
    """Credit the period's trade in lire, and turn lire into money once the market has ended."""
    players: list[Player] = group.get_players()
    for player in players:
        player.lire = 0
    if group.is_practice():
        return
    if group.executed_by == "trader":
        price = group.parameters().price(group.history)
        lire = rules.payoff(group.executed, group.value, price)
        players[group.drawn_trader - 1].lire = float(lire)
    for player in players if group.period == group.periods else ():
        played: list[Player] = player.in_all_rounds()
        # The whole is worked out afresh, so that it is rounded and floored only once.
        owed = cents_for(played, group.session.config)
        player.payoff += cu(owed - cents_for(played[: -group.periods], group.session.config))


def cents_for(periods: Sequence[Player], settings: Config) -> int:
    """Gives what a trader's lire in these periods add to the fee."""
    lire = sum((Fraction(player.lire) for player in periods), Fraction(0))
    rate, fee = config.money_per_lira(settings), config.fee_in_cents(settings)
    return rules.earnings_in_cents(lire, rate, fee)


def try_payoffs(group: Group, action: str, value: int, opening_price: int) -> float:
    """Gives the lire that `set_payoffs` credits in an example that the instructions promise."""
    group.executed, group.executed_by, group.value, group.repetition = action, "trader", value, 1
    set_payoffs(group)
    trader: Player = group.get_player_by_id(group.drawn_trader)
    return float(trader.lire)


def try_money(group: Group, gain: int) -> int:
    """Gives the cents that `set_payoffs` pays for a market in which a buyer gains `gain`."""
    session: Any = group.session
    session.config = session.config | {"money_per_lira": "1/3", "participation_fee": 70}
    group.periods = group.period
    try_payoffs(group, rules.BUY, rules.MIDDLE + gain, rules.MIDDLE)
    trader: Player = group.get_player_by_id(group.drawn_trader)
    return int(trader.payoff)


def own_bonus(periods: Sequence[Player]) -> Decimal:
    """Gives what a replaced person's own trades pay, in the markets that have shown their value."""

    def has_ended(group: Group) -> bool:
        last: Group = group.in_round(group.round_number + group.periods - group.period)
        return last.field_maybe_none("executed") is not None

    paid = [player for player in periods if has_ended(player.group)]
    return Decimal(cents_for(paid, periods[0].session.config)) / 100


llm_bots.register_game(
    "herding_market",
    prepare=config.prepare,
    check_example=config.check_example,
    own_bonus=own_bonus,
    declarations=config.DECLARED,
    progress=console.progress,
    charts=lambda session, _: console.charts(Group, session),
    takes_part=llm_bots.takes_part,
    set_elsewhere=config.SET_ELSEWHERE,
)
llm_bots.register_persona("trader_characteristics", draws.draw_personas)
baselines.register()
