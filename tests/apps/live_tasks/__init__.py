"""Live pages on which a seat could be misjudged or left untold. `pages` lists those shown."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "live_tasks"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    reply = models.StringField(initial="")


class Player(BasePlayer):
    sorted = models.StringField(initial="")
    heard = models.StringField(initial="")
    taken = models.IntegerField()
    mood = models.IntegerField(label="Your mood")


def shown_if_listed(name):
    return staticmethod(lambda player: name in player.session.config["pages"].split(","))


class Reply(Page):
    """Only the second player's buttons are enabled."""

    is_displayed = shown_if_listed("Reply")

    @staticmethod
    def live_method(player, data):
        player.group.reply = data
        return {0: "over"}


class Password(Page):
    is_displayed = shown_if_listed("Password")

    @staticmethod
    def live_method(player, data):
        return {player.id_in_group: data == player.session.code}


class Sorting(Page):
    """Words come one by one, and some come twice."""

    is_displayed = shown_if_listed("Sorting")

    @staticmethod
    def live_method(player, data):
        words = ["fig", "fig", "oak", "oak", "fig", ""]
        if data != "next":
            player.sorted += data
        return {player.id_in_group: words[len(player.sorted)] if data == "next" else True}


class Long(Page):
    """Its boxes are screens apart, and Bootstrap scrolls smoothly from one to the next."""

    is_displayed = shown_if_listed("Long")

    @staticmethod
    def live_method(player, data):
        player.heard += data
        return {player.id_in_group: True}

    @staticmethod
    def vars_for_template(player):
        return {"numbers": range(20)}


class Tall(Page):
    """A canvas that is several screens tall, with one small mark to click."""

    is_displayed = shown_if_listed("Tall")
    live_method = Long.live_method


class Offer(Page):
    """One button takes the offer that is ticked, and the other declines."""

    is_displayed = shown_if_listed("Offer")
    form_model = "player"
    form_fields = ["taken"]


class Exchange(Page):
    """Its market runs on another server."""

    is_displayed = shown_if_listed("Exchange")
    timeout_seconds = 60

    @staticmethod
    def live_method(player, data):
        pass


class End(Page):
    is_displayed = shown_if_listed("End")
    form_model = "player"
    form_fields = ["mood"]


page_sequence = [Reply, Password, Sorting, Long, Tall, Offer, Exchange, End]
