"""A game in oTree's old format, which draws lots in every hook and keeps a table of its own."""

import random

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, models


class Constants(BaseConstants):
    name_in_url = "legacy"
    players_per_group = 2
    num_rounds = 2


class Subsession(BaseSubsession):
    def creating_session(self):
        for player in self.get_players():
            player.model = random.choice(["coupe", "saloon", "van"])

    def regroup(self):
        self.group_randomly()


class Group(BaseGroup):
    price = models.CurrencyField(min=0, max=20, label="Which price do you set?")
    weather = models.IntegerField(doc="Drawn when both have arrived.")

    def settle(self):
        self.weather = random.randrange(10**6)
        for player in self.get_players():
            player.payoff = self.price


class Player(BasePlayer):
    model = models.StringField()
    luck = models.IntegerField()
    happy = models.BooleanField(label="Are you happy?")

    def role(self):
        return "Seller" if self.id_in_group == 1 else "Buyer"


class Sale(ExtraModel):
    player = models.Link(Player)
    price = models.CurrencyField()


def custom_export(players):
    yield ["seller", "price"]
    for player in players:
        for sale in Sale.filter(player=player):
            yield [player.participant.id_in_session, sale.price]
