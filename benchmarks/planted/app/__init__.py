"""A plain oTree app that knows nothing of models. `shape.json` beside it gives its design.

Each page states the seat's circumstances in one line, from which the benchmark keeps its record.
"""

import json
import random
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models

SHAPE = json.loads(Path(__file__).with_name("shape.json").read_text("utf-8"))


class C(BaseConstants):
    NAME_IN_URL = "planted"
    PLAYERS_PER_GROUP = SHAPE["group_size"]
    NUM_ROUNDS = SHAPE["rounds"]
    if SHAPE["has_roles"]:
        SENDER_ROLE = "Sender"
        RECEIVER_ROLE = "Receiver"


def answer_fields():
    return {name: models.FloatField(min=0, max=100, label=name) for name in SHAPE["fields"]}


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    if SHAPE["draws_a_pie"]:
        pie = models.FloatField()
    if SHAPE["is_trust"]:
        sent = models.FloatField(min=0, max=100, label="How much do you send?")
        locals().update(answer_fields())


class Player(BasePlayer):
    if SHAPE["matching_size"]:
        matching_group = models.IntegerField()
    if SHAPE["is_within"]:
        practice = models.BooleanField()
        treatment = models.StringField()
    if not SHAPE["is_trust"]:
        locals().update(answer_fields())


def creating_session(subsession):
    if SHAPE["matching_size"]:
        match_strangers(subsession, SHAPE["matching_size"])
    for group in subsession.get_groups():
        if SHAPE["draws_a_pie"]:
            is_first = group.round_number == 1
            group.pie = round(random.uniform(50, 150), 4) if is_first else group.in_round(1).pie
        if SHAPE["is_within"]:
            for player in group.get_players():
                player.practice = group.round_number == 1
                is_high = (group.round_number + group.id_in_subsession) % 2
                player.treatment = "high" if is_high else "low"


def match_strangers(subsession, size):
    """Rotates the partners within each matching group, so that two rounds link all its members."""
    players, pairs = subsession.get_players(), []
    for start in range(0, len(players), size):
        members = players[start : start + size]
        shift = 2 * subsession.round_number + 1
        pairs += [[members[place], members[(place + shift) % size]] for place in range(0, size, 2)]
        for player in members:
            player.matching_group = start // size + 1
    subsession.set_group_matrix(pairs)


def circumstances(player, **more):
    config, group = player.session.config, player.group
    facts = dict(arm=config["arm"], seed=config["seed"], seat=player.participant.id_in_session)
    facts |= dict(round=player.round_number, group=group.id_in_subsession, role=player.role)
    if SHAPE["draws_a_pie"]:
        facts |= dict(pie=group.pie)
    if SHAPE["is_within"]:
        facts |= dict(treatment=player.treatment, practice=int(player.practice))
    return dict(facts=" ".join(f"{name}={value}" for name, value in (facts | more).items()))


class Decide(Page):
    form_model = "player"
    form_fields = SHAPE["fields"]

    @staticmethod
    def vars_for_template(player):
        return circumstances(player)


class Send(Page):
    template_name = "planted/Decide.html"
    form_model = "group"
    form_fields = ["sent"]

    @staticmethod
    def is_displayed(player):
        return player.role == C.SENDER_ROLE

    @staticmethod
    def vars_for_template(player):
        return circumstances(player)


class SendBack(Page):
    template_name = "planted/Decide.html"
    form_model = "group"
    form_fields = SHAPE["fields"]

    @staticmethod
    def is_displayed(player):
        return player.role == C.RECEIVER_ROLE

    @staticmethod
    def vars_for_template(player):
        return circumstances(player, received=player.group.sent)


class Meet(WaitPage):
    pass


if SHAPE["is_trust"]:
    page_sequence = [Send, Meet, SendBack]
else:
    page_sequence = [Decide, Meet] if SHAPE["group_size"] else [Decide]
