"""A user's app without one Latin letter on its pages, so that any that shows is the lab's."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "wordless"
    PLAYERS_PER_GROUP = 3
    NUM_ROUNDS = 2


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    total = models.FloatField()


class Player(BasePlayer):
    give = models.FloatField(min=0, max=20.5, label="Δίνω")
    again = models.BooleanField(label="Ξανά")
    remark = models.StringField(blank=True, label="Σχόλιο")


class Give(Page):
    form_model = "player"
    form_fields = ["give", "again", "remark"]
    timeout_seconds = 600


class Wait(WaitPage):
    @staticmethod
    def after_all_players_arrive(group):
        group.total = sum(player.give for player in group.get_players())
        for player in group.get_players():
            player.payoff = group.total


class Results(Page):
    pass


page_sequence = [Give, Wait, Results]
