"""Consent. Whoever declines skips to the last app."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "gate"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    agrees = models.BooleanField(label="Will you take part?")

    def role(self):
        return "Volunteer" if self.agrees else "Visitor"


class Consent(Page):
    form_model = "player"
    form_fields = ["agrees"]

    @staticmethod
    def app_after_this_page(player, upcoming_apps):
        return None if player.agrees else upcoming_apps[-1]


page_sequence = [Consent]
