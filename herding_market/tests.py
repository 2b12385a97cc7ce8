"""Checks a session for `otree test`, after the seats have played."""

from fractions import Fraction

from otree.api import expect

import llm_bots
from herding_market import rounds, rules
from herding_market.models import Player


class PlayerBot(llm_bots.SeatBot):
    def check_round(self, player: Player) -> None:
        if rounds.is_probe(player.session.config):
            return
        group = player.group
        expect(len(group.history), group.period - 1)
        expect(player.participant.payoff_plus_participation_fee(), ">=", 0)
        traded = player.drawn and group.executed_by == "trader"
        if traded:
            expect(group.executed, player.action_for(group.signal))
        is_paid = traded and not group.is_practice()
        lire = rules.payoff(group.executed, group.value, Fraction(group.price)) if is_paid else 0
        expect(abs(player.lire - lire), "<", 1e-9)
