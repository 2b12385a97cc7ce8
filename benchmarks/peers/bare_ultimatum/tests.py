from otree.api import Bot

from . import C, Offer, Respond, Rules


class PlayerBot(Bot):
    def play_round(self):
        yield Rules
        if self.player.role == C.PROPOSER_ROLE:
            yield Offer, dict(offer=50)
        else:
            yield Respond, dict(accepted=True)
