"""What `otree test` checks after the seats have played."""

from otree.api import expect

import llm_bots
from ultimatum.config import has_agents
from ultimatum.models import Player
from ultimatum.rules import PIE


class PlayerBot(llm_bots.SeatBot):
    def check_round(self, player: Player) -> None:
        group, config = player.group, player.session.config
        accepted = group.field_maybe_none("accepted")
        if accepted:
            expect(player.payoff, PIE - group.offer if player.is_proposer() else group.offer)
        elif accepted is False or has_agents(config):
            expect(player.payoff, 0)
        else:
            expect(player.payoff, "in", [0, config["missing_pay"]])
