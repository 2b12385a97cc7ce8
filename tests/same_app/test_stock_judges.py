"""Real servers play the same apps with stock oTree and with the lab."""

from dataclasses import replace

import pytest

from benchmarks.same_app.generator.cases import projects_of
from benchmarks.same_app.playing import DATABASES, STOCK, lab_in, play_project
from benchmarks.same_app.records import Case, Place
from benchmarks.same_app.verdicts import compare
from tests.support.needs import ROOT

LAB = lab_in(ROOT)
# In the last, a timeout leaves standing what another member has answered for the group.
SEEDS = [51, 53, 71]
#: Its app assigns a fraction, sets a payoff, and then pays by the fraction.
FAULTY_SEED = 21
# A commit also reloads each row, and this stand-in for it does not.
PAYOFF_FAULT = """
import types, otree.database, otree.models.player

otree.models.player.db = types.SimpleNamespace(commit=lambda: otree.database.db._db.flush())
"""
PRICED = """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "priced", None, 1

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    price = models.CurrencyField()

class Player(BasePlayer):
    pass

class Pay(WaitPage):
    @staticmethod
    def after_all_players_arrive(group):
        [player] = group.get_players()
        group.price = 10.33
        player.payoff = 100
        player.payoff += group.price * 30

page_sequence = [Pay]
"""


def play(project, side, database, folder):
    return play_project(project, side, database, folder / side.name)


@pytest.mark.parametrize("database", DATABASES)
def test_generated_apps_are_the_same_with_the_lab(database, lab):
    [project] = projects_of(SEEDS)
    outcomes = [play(project, side, database, lab.folder) for side in (STOCK, LAB)]
    verdicts = list(map(compare, project.cases, *outcomes))

    for verdict in verdicts:
        found = [*verdict.failures, *map(str, verdict.differences[:5])]
        assert verdict.is_same, "\n".join([f"Seed {verdict.case.seed}", *found])
    sources = {place.source for outcome in outcomes[0] for place in outcome.cells}
    assert sources >= {
        *("calls", "pages", "responses", "sockets", "table otree_participant"),
        *("table case51a_player", "export case51a", "export wide", "export page_times"),
    }


def test_the_judge_catches_the_payoff_fault(lab):
    [generated] = projects_of([FAULTY_SEED])
    config = "SESSION_CONFIGS.append(dict(name='priced', app_sequence=['priced']))\n"
    files = {"priced/__init__.py": PRICED, "settings.py": generated.files["settings.py"] + config}
    cases = [*generated.cases, Case(0, "priced", ["priced"], people=1, log="priced")]
    project = replace(generated, files=generated.files | files, cases=cases)
    faulty = replace(LAB, project_py=LAB.project_py + PAYOFF_FAULT)

    outcomes = [play(project, side, "sqlite", lab.folder) for side in (STOCK, faulty)]
    of_generated, of_priced = map(compare, cases, *outcomes)

    assert of_generated.failures == of_priced.failures == []
    assert "_payoff" in {each.place.column for each in of_generated.differences}
    paid = {each.place: (each.stock, each.lab) for each in of_priced.differences}
    assert paid[Place("table priced_player", "row 1", "_payoff")] == ("'400'", "'410'")
