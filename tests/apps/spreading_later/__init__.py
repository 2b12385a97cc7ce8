"""Follows the app `spreading`, and has rules of its own for missing decisions."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "spreading_later"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    bid = models.IntegerField(min=1, max=9, label="Your bid")
    ask = models.IntegerField(min=1, max=9, label="Your ask")
    carried = models.IntegerField()
    gap = models.IntegerField()


class Banner(Page):
    """Its `live_method` is for a banner, which no page below shows."""

    @staticmethod
    def live_method(player, data):
        player.participant.vars["closed"] = True


class Bid(Page):
    form_model = "player"
    form_fields = ["bid"]

    @staticmethod
    def before_next_page(player, timeout_happened):
        if timeout_happened and not player.bid:
            player.bid = 2
        player.carried = sum(player.participant.vars.get("totals", []))


class Ask(Page):
    form_model = "player"
    form_fields = ["ask"]
    timeout_submission = {"ask": 7}

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.gap = player.ask - player.bid


class Summary(Banner):
    pass


page_sequence = [Bid, Ask, Summary]
