import random

from otree.api import Page, WaitPage

from .models import Sale


class Regroup(WaitPage):
    wait_for_all_groups = True
    after_all_players_arrive = "regroup"


class SetPrice(Page):
    form_model = "group"
    form_fields = ["price"]

    def is_displayed(self):
        return self.player.role() == "Seller"

    def vars_for_template(self):
        return {"tip": random.randrange(10**6)}

    def before_next_page(self):
        self.player.luck = random.randrange(10**6)
        Sale.create(player=self.player, price=self.group.price)


class Settle(WaitPage):
    def after_all_players_arrive(self):
        self.group.settle()


class Outcome(Page):
    form_model = "player"
    form_fields = ["happy"]

    def vars_for_template(self):
        seller = self.group.get_player_by_id(1)
        return {"seller": seller.participant.id_in_session, "luck": seller.luck}


page_sequence = [Regroup, SetPrice, Settle, Outcome]
