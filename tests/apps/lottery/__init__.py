"""Draws a prize as its page is drawn, and notes each time that any of its code runs."""

import random
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "lottery"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    price = models.CurrencyField()


class Player(BasePlayer):
    prize = models.IntegerField()
    tickets = models.IntegerField(min=0, label="How many tickets do you buy?")


def note(player, hook):
    with Path(f"{player.participant.code}.ran").open("a") as file:
        file.write(f"{hook}\n")


def tickets_max(player):
    note(player, "tickets_max")
    return 9


class Buy(Page):
    form_model = "player"
    form_fields = ["tickets"]

    @staticmethod
    def is_displayed(player):
        note(player, "is_displayed")
        return True

    @staticmethod
    def vars_for_template(player):
        note(player, "vars_for_template")
        player.prize = random.randrange(10**8, 10**9)
        return {}

    @staticmethod
    def js_vars(player):
        note(player, "js_vars")
        return {}

    @staticmethod
    def before_next_page(player, timeout_happened):
        note(player, "before_next_page")
        group = player.group
        group.price = 10.33
        player.payoff = 100
        player.payoff += group.price * 30


class Results(Page):
    @staticmethod
    def is_displayed(player):
        note(player, "is_displayed")
        return True

    @staticmethod
    def vars_for_template(player):
        note(player, "results")
        return {}


page_sequence = [Buy, Results]
