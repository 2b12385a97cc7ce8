"""Inputs written by hand, for a project in Spanish and in euros."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, cu, models


class C(BaseConstants):
    NAME_IN_URL = "handmade"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    bid = models.CurrencyField(min=0.5, max=2000.5, label="¿Cuánto ofrece?")
    tip = models.CurrencyField(choices=[cu(0.5), cu(1234.5)], label="Propina")
    share = models.FloatField(choices=[0.25, 0.75])
    risk = models.IntegerField(initial=5)
    insured = models.BooleanField(blank=True)
    q1 = models.IntegerField()
    q2 = models.IntegerField()
    milliseconds = models.IntegerField(min=1)
    clicks = models.IntegerField(initial=0, blank=True)
    door = models.StringField()
    unasked = models.StringField(blank=True)
    remark = models.LongStringField()
    age = models.IntegerField()
    speed = models.IntegerField()
    paused = models.BooleanField()


class Money(Page):
    form_model = "player"
    form_fields = ["bid", "tip", "share"]


class Scales(Page):
    form_model = "player"
    form_fields = ["risk", "insured", "q1", "q2", "milliseconds", "clicks"]

    @staticmethod
    def error_message(player, values):
        return "Demasiado lento." if values["milliseconds"] > 60_000 else None

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.speed = None if timeout_happened else player.milliseconds + 1


class Doors(Page):
    form_model = "player"
    form_fields = ["door", "risk"]


class Pause(Page):
    timeout_seconds = 3600

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.paused = timeout_happened


class Flash(Page):
    form_model = "player"
    form_fields = ["unasked"]


class Remark(Page):
    form_model = "player"
    form_fields = ["remark", "age"]


page_sequence = [Money, Scales, Doors, Pause, Flash, Remark]
