"""Pages that a timer, a script or the experimenter turns."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "timed"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    steps_in = models.BooleanField(initial=False)
    was_helped = models.BooleanField()
    rested = models.BooleanField()
    age = models.IntegerField()


class Offer(Page):
    form_model = "player"
    form_fields = ["steps_in"]

    @staticmethod
    def get_timeout_seconds(player):
        # Long for the model, whose call must not be late on a slow computer.
        return player.session.config.get("seconds") or (8 if player.id_in_group == 3 else 1)

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.was_helped = any(other.steps_in for other in player.get_others_in_group())


class Rest(Page):
    timeout_seconds = 1

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.rested = timeout_happened


class Listen(Page):
    pass


class Survey(Page):
    form_model = "player"
    form_fields = ["age"]


class Thanks(Page):
    pass


class Expelled(Page):
    @staticmethod
    def is_displayed(player):
        return False


page_sequence = [Offer, Rest, Listen, Survey, Thanks, Expelled]
