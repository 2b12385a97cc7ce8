"""Sliders, pictures and clocks as libraries make them. The setting `pages` picks them."""

import base64
import io

import PIL.Image
from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "stimuli"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    backwards = models.IntegerField()
    short = models.IntegerField()
    labelled = models.IntegerField()
    misstated = models.IntegerField()
    unmoved = models.IntegerField()
    peak = models.IntegerField(label="The peak")
    cells = models.StringField()
    boxes = models.IntegerField()
    first = models.StringField(label="Its colour")
    second = models.StringField(label="Its colour")
    third = models.StringField(label="Its colour")
    moving = models.StringField(label="Its colour")


def page(name, *fields, colours=()):
    def is_displayed(player):
        return name in player.session.config["pages"].split(",")

    def vars_for_template(player):
        first, *later = (PIL.Image.new("RGB", (100, 100), one) for one in colours or ["white"])
        first.save(gif := io.BytesIO(), "gif", save_all=True, append_images=later, duration=500)
        return {"gif": base64.b64encode(gif.getvalue()).decode()}

    members = {one.__name__: staticmethod(one) for one in (is_displayed, vars_for_template)}
    members |= {"__module__": __name__, "form_model": "player", "form_fields": list(fields)}
    return type(name, (Page,), members | {"template_name": f"stimuli/{name.rstrip('1234')}.html"})


page_sequence = [
    page("Sliders", "backwards", "short", "labelled", "misstated", "unmoved"),
    page("Chart", "peak"),
    page("Boxes", "boxes"),
    page("Grid", "cells"),
    page("Swatch1", "first", colours=["red"]),
    page("Swatch2", "second", colours=["blue"]),
    page("Swatch3", "third", colours=["red"]),
    page("Swatch4", "moving", colours=["red", "blue"]),
    page("Tabs", "peak"),
]
