"""Plants a SECRET wherever a person could not see it, and a SHOWN wherever they could."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "SECRET_url"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 2


class Subsession(BaseSubsession):
    pass


def creating_session(subsession):
    for player in subsession.get_players():
        player.participant.label = "SECRET_label"
        player.participant.vars["note"] = "SECRET_participant_vars"


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    colour = models.StringField(choices=[["SECRET_value", "SHOWN_option"], ["other", "Other"]])
    word = models.StringField(initial="SECRET_prefilled", label="SHOWN_label")
    token = models.StringField(blank=True)


class Private(Page):
    form_model = "player"
    form_fields = ["colour", "word", "token"]

    @staticmethod
    def vars_for_template(player):
        return {"own": f"PRIVATE_TO_P{player.id_in_group}", "unused": "SECRET_debug_panel"}

    @staticmethod
    def js_vars(player):
        return {"value": "SECRET_js_vars"}

    @staticmethod
    def error_message(player, values):
        return "SHOWN_error" if values["word"] == "first" else None


class Together(WaitPage):
    pass


page_sequence = [Private, Together]
