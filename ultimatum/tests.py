"""Checks a session for `otree test`, after the seats have played."""

from otree.api import expect

import llm_bots
from ultimatum import rules
from ultimatum.config import has_agents
from ultimatum.models import Player


class PlayerBot(llm_bots.SeatBot):
    def check_round(self, player: Player) -> None:
        group, config = player.group, player.session.config
        accepted = group.field_maybe_none("accepted")
        if accepted is not None:
            coins = rules.payoffs(group.offer, accepted)
            expect(player.payoff, coins.proposer if player.is_proposer() else coins.responder)
        elif has_agents(config):
            expect(player.payoff, 0)
        else:
            expect(player.payoff, "in", [0, config["missing_pay"]])
