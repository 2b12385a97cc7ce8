"""An app whose creation and export last for as long as a test wishes."""

import time
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "lengthy"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 2


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    number = models.IntegerField()


def linger():
    """While the file `hold` exists."""
    while Path("hold").exists():
        Path("holding").touch()
        time.sleep(0.01)
    if Path("fail").exists():
        raise ValueError("The test asked for this.")


def creating_session(subsession):
    if subsession.round_number == 2:
        linger()


def custom_export(players):
    players[0].number = 99
    linger()
    yield ["number"]
    yield [Player.objects_filter(id=players[1].id).with_entities(Player.number).scalar()]


class Choose(Page):
    form_model = "player"
    form_fields = ["number"]


page_sequence = [Choose]
