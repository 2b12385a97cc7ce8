"""Pages with images, and with text and a field that only a script shows."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "drawn"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    urn = models.StringField()
    box = models.IntegerField()


class Urns(Page):
    form_model = "player"
    form_fields = ["urn"]


class Boxes(Page):
    form_model = "player"
    form_fields = ["box"]

    @staticmethod
    def js_vars(player):
        return {"prize": 10 * player.id_in_group}


class End(Page):
    pass


page_sequence = [Urns, Boxes, End]
