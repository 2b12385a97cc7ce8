"""A survey, and then one gift, which is matched for every other participant."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "donating"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    treatment = models.StringField()
    age = models.IntegerField(min=18, max=99, label="How old are you?")
    job = models.IntegerField(choices=[[1, "nurse"], [2, "banker"]], label="What is your job?")
    gift = models.IntegerField(min=0, max=100, label="How much do you give?")


def creating_session(subsession):
    for player in subsession.get_players():
        player.treatment = "control" if player.id_in_group % 2 else "matched"


class About(Page):
    is_decision = False
    form_model = "player"
    form_fields = ["age", "job"]


class Give(Page):
    form_model = "player"
    form_fields = ["gift"]


page_sequence = [About, Give]
