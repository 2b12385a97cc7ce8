"""Live pages on which a seat has nothing to decide, or cannot get on. `pages` lists those shown."""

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


page_sequence = [Reply, Password, Exchange, End]
