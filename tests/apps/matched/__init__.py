"""Pairs with roles that form by arrival."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "matched"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1
    BUYER_ROLE = "Buyer"
    SELLER_ROLE = "Seller"


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    price = models.IntegerField(min=0, max=10)


class Match(WaitPage):
    group_by_arrival_time = True


class Bid(Page):
    form_model = "player"
    form_fields = ["price"]

    @staticmethod
    def vars_for_template(player):
        return {"other": player.get_others_in_group()[0].participant.id_in_session}


page_sequence = [Match, Bid]
