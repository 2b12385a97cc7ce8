from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "by_arrival"
    PLAYERS_PER_GROUP = 3
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    effort = models.FloatField(min=0, max=1)


class Match(WaitPage):
    group_by_arrival_time = True


class Work(Page):
    form_model = "player"
    form_fields = ["effort"]


class Everyone(WaitPage):
    wait_for_all_groups = True


page_sequence = [Match, Work, Everyone]
