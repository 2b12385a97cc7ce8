"""Pairs whose roles are only their numbers. The config can shuffle them, or name roles."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "paired"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


def creating_session(subsession):
    subsession.group_randomly()


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    amount = models.IntegerField(label="An amount")
    scaled = models.IntegerField()

    def role(self):
        """It cuts across `id_in_group`."""
        if self.session.config.get("has_roles"):
            return "Buyer" if (self.id_in_group + self.group.id_in_subsession) % 2 else "Seller"
        return ""


class Choose(Page):
    form_model = "player"
    form_fields = ["amount"]

    @staticmethod
    def get_timeout_seconds(player):
        return player.session.config.get("seconds")

    @staticmethod
    def before_next_page(player, timeout_happened):
        if (factor := player.session.config.get("factor")) and not timeout_happened:
            player.scaled = player.amount * factor + 100 // player.amount


class Both(WaitPage):
    pass


page_sequence = [Choose, Both]
