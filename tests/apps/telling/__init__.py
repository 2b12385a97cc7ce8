"""Every field's name gives the treatment away, and one page's options run together in HTML."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "telling"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 2


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    bid_low_anchor = models.IntegerField(min=0, max=100, label="Your bid")
    guess_low_anchor = models.IntegerField(min=0, max=100, label="你的猜测")
    lot_low_anchor = models.IntegerField()
    first_low_anchor = models.IntegerField(min=0, max=10, label="First part")
    second_low_anchor = models.IntegerField(min=0, max=10, label="Second part")


def bid_low_anchor_error_message(player, value):
    return "Bid an even number." if value % 2 else None


class Bid(Page):
    form_model = "player"
    form_fields = ["bid_low_anchor", "guess_low_anchor"]


class Pick(Page):
    form_model = "player"
    form_fields = ["lot_low_anchor"]


class Parts(Page):
    form_model = "player"
    form_fields = ["first_low_anchor", "second_low_anchor"]

    @staticmethod
    def is_displayed(player):
        return player.session.config.get("has_parts")


page_sequence = [Bid, Pick, Parts]
