"""An ordinary live auction. Its hooks for seats are in declared.py, and not in its pages."""

import asyncio
from pathlib import Path

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, WaitPage, models


class C(BaseConstants):
    NAME_IN_URL = "auction"
    PLAYERS_PER_GROUP = 3
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    high = models.IntegerField(initial=0)
    leader = models.IntegerField(initial=0)
    history = models.LongStringField(initial="")


class Player(BasePlayer):
    has_quit = models.BooleanField(initial=False)
    timed_out = models.BooleanField()
    clicks = models.IntegerField(initial=0)
    guess = models.IntegerField(min=0, max=9, label="Your guess")


def is_sold(group):
    return all(p.has_quit or p.id_in_group == group.leader for p in group.get_players())


class Gather(WaitPage):
    pass


class Bid(Page):
    @staticmethod
    def get_timeout_seconds(player):
        return player.session.config.get("seconds")

    @staticmethod
    def live_method(player, data):
        group, me = player.group, player.id_in_group
        if data["type"] == "bid":
            if data["amount"] == 13:
                raise ValueError("unlucky")
            if data["amount"] <= group.high:
                return {me: {"error": "Too low."}}
            group.high, group.leader = data["amount"], me
            group.history += f"{me}:{data['amount']} "
        player.has_quit = player.has_quit or data["type"] == "quit"
        state = {"high": group.high, "leader": group.leader, "sold": is_sold(group)}
        return {me if data["type"] == "load" else 0: state | {"reserve": "PLANTED"}}

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.timed_out = timeout_happened


class Task(Page):
    """Each alone, by an asynchronous method, and nobody may leave early."""

    @staticmethod
    async def live_method(player, data):
        player.clicks += 1
        if data.get("hold"):
            Player.objects_filter(clicks=1).all()  # any query writes the change, uncommitted
            Path("holding").touch()
        await asyncio.sleep(0.01)
        while Path("holding").exists():
            await asyncio.sleep(0.01)
        yield {player.id_in_group: player.clicks}

    @staticmethod
    def error_message(player, values):
        return "Click twice first." if player.clicks < 2 else None


class Discuss(Page):
    """One chat for the whole session, beside a form."""

    form_model = "player"
    form_fields = ["guess"]


page_sequence = [Gather, Bid, Task, Discuss]
