"""A chat in each pair, and then one for each place in a pair, whose channel is a small number."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page


class C(BaseConstants):
    NAME_IN_URL = "meeting"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 2


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class InGroup(Page):
    pass


class Across(Page):
    pass


class End(Page):
    @staticmethod
    def is_displayed(player):
        return player.round_number == player.session.config.get("rounds", 1)


page_sequence = [InGroup, Across, End]
