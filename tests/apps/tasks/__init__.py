"""Tasks in which the lab could easily decide for a model. The setting `pages` picks them."""

import datetime

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "tasks"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    products = models.LongStringField()
    paced = models.LongStringField()
    words = models.LongStringField()
    colours = models.LongStringField()
    letters = models.LongStringField()
    ratings = models.LongStringField()
    clicks = models.IntegerField()
    lottery = models.StringField()
    stake = models.IntegerField()
    share = models.IntegerField(min=0, max=10, label="Your share")
    belief = models.IntegerField()
    age = models.IntegerField()
    mark = models.IntegerField()
    total = models.IntegerField()
    slow = models.IntegerField(label="A number")
    #: What the live pages have sent.
    heard = models.LongStringField(initial="")
    left_on = models.StringField()


def hear(player, data):
    if data == "hello":
        return {player.id_in_group: "begin"}
    player.heard += f"{data} "
    return None


def page(name, *fields, **more):
    def is_displayed(player):
        return name in player.session.config["pages"].split(",")

    def before_next_page(player, timeout_happened):
        player.left_on = datetime.datetime.now(datetime.UTC).isoformat()

    methods = {one.__name__: staticmethod(one) for one in (is_displayed, before_next_page)}
    form = {"form_model": "player", "form_fields": list(fields)} if fields else {}
    return type(name, (Page,), {"__module__": __name__, **methods, **form, **more})


LIVE = {"live_method": staticmethod(hear)}

page_sequence = [
    page("Products", "products", timeout_seconds=16),
    page("Paced", "paced"),
    page("Words", "words"),
    page("Colours", "colours"),
    page("Letters", "letters"),
    page("Ratings", "ratings"),
    page("Clicks", "clicks"),
    page("Lotteries", "lottery"),
    page("Stake", "stake"),
    page("Echo", "share"),
    page("Handles", "belief", "age", "mark"),
    page("Slow", "slow"),
    page("Broken", "total"),
    page("Unlocks", timeout_seconds=20, **LIVE),
    page("Price", timeout_seconds=20, **LIVE),
    page("Banner", **LIVE),
    page("Slides"),
    page("Library"),
    page("Late"),
    page("Quiz"),
    page("Last"),
]
