"""A public goods game whose code passes a contribution on in many ways, and keeps some apart."""

from otree.api import (
    BaseConstants,
    BaseGroup,
    BasePlayer,
    BaseSubsession,
    ExtraModel,
    Page,
    WaitPage,
    models,
)


class C(BaseConstants):
    NAME_IN_URL = "spreading"
    PLAYERS_PER_GROUP = 2
    NUM_ROUNDS = 2


class Subsession(BaseSubsession):
    highest = models.IntegerField()
    num_groups = models.IntegerField()


class Group(BaseGroup):
    total = models.IntegerField()
    size = models.IntegerField()


class Player(BasePlayer):
    give = models.IntegerField(min=0, max=20, label="How much do you <b>give</b>?")
    guess = models.IntegerField(min=0, max=20, label="What has the other given?")
    kept = models.IntegerField()
    bonus = models.IntegerField(initial=0)
    is_top = models.BooleanField(initial=False)


class Entry(ExtraModel):
    group = models.Link(Group)
    amount = models.IntegerField()


def creating_session(subsession):
    for player in subsession.get_players():
        player.participant.vars.update(totals=[], rounds=0)


def reward(group):
    for player in group.get_players():
        player.bonus = 3


class Give(Page):
    form_model = "player"
    form_fields = ["give"]

    @staticmethod
    def get_timeout_seconds(player):
        return (player.id_in_subsession == 1 and player.session.config.get("seconds")) or None

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.kept = 20 - player.give
        player.participant.rounds += 1


class Guess(Page):
    form_model = "player"
    form_fields = ["guess"]


class Settle(WaitPage):
    wait_for_all_groups = True

    @staticmethod
    def after_all_players_arrive(subsession):
        highest = 0
        for group in subsession.get_groups():
            players = group.get_players()
            total = sum(player.give for player in players)
            group.total = total
            highest = max(highest, total)
            group.size = len(players)
            Entry.create(group=group, amount=total)
            if total > 15:
                reward(group)
            top = max(players, key=lambda player: player.give)
            top.is_top = True
            for player in players:
                player.payoff = player.kept + total
                player.participant.totals.append(total)
        subsession.highest = subsession.session.record = highest
        subsession.num_groups = len(subsession.get_groups())


class Results(Page):
    @staticmethod
    def vars_for_template(player):
        share = player.give / player.group.total if player.session.config.get("divides") else ""
        return {"share": share}


page_sequence = [Give, Guess, Settle, Results]


def custom_export(players):
    yield ["seat", "round", "give", "doubled", "verdict", "size", "entry"]
    for player in players:
        group = player.group
        if group.field_maybe_none("total") is not None:
            verdict = "high" if group.total > 15 else "low"
            row = [player.id_in_subsession, player.round_number, player.give, int(group.total * 2)]
            yield [*row, verdict, group.size, f"{Entry.filter(group=group)[0].amount} points"]
