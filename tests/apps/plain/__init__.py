"""A trust game as anyone might have written it, with no thought of models."""

from otree.api import (
    BaseConstants,
    BaseGroup,
    BasePlayer,
    BaseSubsession,
    Page,
    WaitPage,
    models,
    widgets,
)


class C(BaseConstants):
    NAME_IN_URL = "plain"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 2
    SENDER_ROLE = "Sender"
    RECEIVER_ROLE = "Receiver"


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    sent = models.CurrencyField(min=0, max=10, initial=1, label="How much do you send?")
    returned = models.CurrencyField(min=0, label="How much do you return?")


def returned_max(group):
    return group.sent * 3


class Player(BasePlayer):
    mood = models.IntegerField(
        choices=[[1, "Calm"], [2, "Tense"]], widget=widgets.RadioSelectHorizontal
    )
    again = models.BooleanField(widget=widgets.CheckboxInput, blank=True, label="Play again")
    confidence = models.IntegerField(min=0, max=100)
    remark = models.LongStringField(label="Any remarks?")


class Send(Page):
    form_model = "group"
    form_fields = ["sent"]

    @staticmethod
    def is_displayed(player):
        return player.role == C.SENDER_ROLE

    @staticmethod
    def error_message(player, values):
        return "Seven is not allowed today." if values["sent"] == 7 else None


class WaitForSender(WaitPage):
    pass


class Return(Page):
    form_model = "group"
    form_fields = ["returned"]

    @staticmethod
    def is_displayed(player):
        return player.role == C.RECEIVER_ROLE


class WaitForReceiver(WaitPage):
    @staticmethod
    def after_all_players_arrive(group):
        sender, receiver = group.get_players()
        sender.payoff = 10 - group.sent + group.returned
        receiver.payoff = 3 * group.sent - group.returned


class Results(Page):
    pass


class Survey(Page):
    form_model = "player"
    form_fields = ["mood", "again", "confidence", "remark"]

    @staticmethod
    def is_displayed(player):
        return player.round_number == C.NUM_ROUNDS


page_sequence = [Send, WaitForSender, Return, WaitForReceiver, Results, Survey]
