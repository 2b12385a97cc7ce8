"""A user's app in English, whose translations are in the project's catalogue."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models

from llm_bots import Phrase


class C(BaseConstants):
    NAME_IN_URL = "marked"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1
    BUYER_ROLE = Phrase("Buyer")
    SELLER_ROLE = Phrase("Seller")
    PRICE = 2.25


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    trades = models.BooleanField(label=Phrase("Do you trade?"))


class Trade(Page):
    form_model = "player"
    form_fields = ["trades"]


page_sequence = [Trade]
