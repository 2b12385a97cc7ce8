"""Fails on request: files in the project's folder say how."""

import os
import time
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "fragile"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    submitted = models.BooleanField(initial=False)


def creating_session(subsession):
    if Path("hold_creation").exists():
        Path("creating").touch()
        while Path("hold_creation").exists():
            time.sleep(0.02)
    if Path("fail_creation").exists():
        raise ValueError("creation was told to fail")


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    number = models.IntegerField(min=0, max=100, label="A number")


class Choose(Page):
    form_model = "player"
    form_fields = ["number"]

    @staticmethod
    def get_timeout_seconds(player):
        return player.session.config.get("seconds")

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.subsession.submitted = True
        if Path("die_on_submit").exists():
            Path("die_on_submit").unlink()
            os._exit(1)


class Pay(WaitPage):
    @staticmethod
    def after_all_players_arrive(group):
        for player in group.get_players():
            player.payoff += 10
        if Path("die_while_paying").exists():
            Path("die_while_paying").unlink()
            os._exit(1)


class End(Page):
    @staticmethod
    def vars_for_template(player):
        if Path("break_last_page").exists():
            raise ValueError("the last page was told to fail")
        return {}


page_sequence = [Choose, Pay, End]
