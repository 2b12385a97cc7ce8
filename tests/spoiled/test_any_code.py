"""Seeded programs, judged by Python: what changes with a decision must be empty without it."""

import random
import re
import textwrap

from tests.spoiled.playing import MODEL

NUM_PROGRAMS = 36
APP = """
from otree.api import *
class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "seeded", 2, 1
class Subsession(BaseSubsession):
    pass
class Group(BaseGroup):
    g = models.IntegerField(initial=1)
    whole = models.IntegerField()
class Player(BasePlayer):
    x = models.IntegerField(min=0, max=9, label="X")
    y = models.IntegerField(initial=2)
    z = models.IntegerField(initial=3)
    def lift(self, by):
        self.z += by
class Box:
    value = 0
def twice(value):
    if value > 4:
        return 1
    return value * 2
def put(player, value):
    player.y = value
def push(values, value):
    values.append(value)
def log_of(player):
    return player.participant.log
def each_x(players):
    for player in players:
        yield player.x
{programs}
class Ask(Page):
    form_model, form_fields = "player", ["x"]
class Compute(WaitPage):
    wait_for_all_groups = True
    @staticmethod
    def after_all_players_arrive(subsession):
        for group in subsession.get_groups():
            globals()[f"program_{{group.id_in_subsession}}"](group)
            group.whole = group.get_player_by_id(2).x
page_sequence = [Ask, Compute]
"""
START = """a, b = ps = group.get_players()
m, n, box, own, table = 1, 2, Box(), [1], {"k": 1}
for p in ps:
    p.participant.log, p.participant.v = [0], 0
alias = b.participant.log
"""
VALUES = [
    *["a.x"] * 4,
    *("b.x", "a.y", "b.z", "group.g", "m", "n", "3", "sum(own)", "table['k']", "box.value"),
    *("sum(p.x for p in ps)", "max(each_x(ps))", "int(a.payoff)", "a.participant.v", "sum(alias)"),
    "b.participant.vars.get('v')",
]
SIMPLE = [
    *("m = {}", "n += {}", "a.y = {}", "b.z = {}", "group.g = {}", "b.payoff = {}", "a.lift({})"),
    *("a.payoff += {}", "put(b, {})", "push(own, {})", "alias.append({})", "table['k'] = {}"),
    *("box.value = {}", "a.participant.v = {}", "b.participant.vars['v'] = {}"),
    *("a.participant.log.append({})", "ps[{} % 2].z = 7", "setattr(b, 'y', {})"),
    "winner = max(ps, key=lambda p: p.x)\nwinner.y = {}",
    "try:\n    m = 9 // {}\nexcept ZeroDivisionError:\n    b.y = 8",
    "if {} > 4: b.z = 6",
]
THROUGH_A_CALL = [
    "a.participant.vars.setdefault('log', []).append(a.x)",
    "b.participant.vars.get('log').append(a.x)",
    "getattr(b.participant, 'log').append(a.x)",
    "log_of(b).append(a.x)",
    "log_of(b)[0] = a.x",
    "table.setdefault('all', []).append(a.x)\nb.y = sum(table['all'])",
]


def value(draw):
    one, other = draw.choice(VALUES), draw.choice(VALUES)
    return draw.choice(
        [one, f"({one} + {other})", f"twice({one})", f"(1 if {one} > 4 else {other})"]
    )


COMPOUND = [
    *("if {} > 4:\n{}", "if {} > 4:\n{}\nelse:\n{}", "for _ in range({} % 3):\n{}"),
    "for q in ps:\n    if {} > 4:\n        continue\n    q.y += 1",
    "for q in ps:\n    if {} > 4:\n        break\n    q.y += 1",
    "if {} > 4:\n    return",
]


def statement(draw, depth):
    if depth == 2 or draw.random() < 0.6:
        return draw.choice(SIMPLE).format(value(draw))
    bodies = (textwrap.indent(block(draw, depth + 1), "    ") for _ in range(2))
    return draw.choice(COMPOUND).format(value(draw), *bodies)


def block(draw, depth):
    return "\n".join(statement(draw, depth) for _ in range(draw.randint(1, 2) if depth else 5))


def programs(seed):
    draw = random.Random(seed)
    drawn = [block(draw, 0) for _ in range(NUM_PROGRAMS - len(THROUGH_A_CALL))]
    return [
        f"def program_{number}(group):\n{textwrap.indent(START + body, '    ')}"
        for number, body in enumerate([*drawn, *THROUGH_A_CALL], start=1)
    ]


def test_whatever_changes_with_a_decision_is_empty_without_it(lab, loopback, seed=1):
    written = programs(seed)
    lab.write("seeded/__init__.py", APP.format(programs="\n".join(written)))
    page = "{{ block content }}Member {{ player.id_in_group }}{{ formfields }}{{ next_button }}"
    lab.write("seeded/Ask.html", page + "{{ endblock }}")
    lab.add_config(name="seeded", app_sequence=["seeded"], num_demo_participants=2 * NUM_PROGRAMS)
    with (lab.folder / "settings.py").open("a") as settings:
        settings.write("PARTICIPANT_FIELDS = ['log', 'v']\n")

    def play(first):
        loopback.answer = lambda call: first if "Member 1" in call.text else {"x": 5}
        options = {"model": MODEL, "settings": "seed=1 llm_attempts=1"}
        return lab.test("seeded", succeeds=first != "No.", **options).rows("all_apps_wide")

    without, *whole = map(play, ["No.", {"x": 0}, {"x": 3}, {"x": 8}])
    names = [name for name in without[0] if re.search(r"\.(x|y|z|g|payoff|log|v)$", name)]
    num_kept = num_changed = 0
    for number, (row, *others) in enumerate(zip(without, *whole, strict=True)):
        assert row["seeded.1.group.whole"] == "5"
        for name in names:
            values = {other[name] for other in others}
            assert row[name] == "" or values == {row[name]}, f"{name}\n{written[number // 2]}"
            num_changed += len(values) > 1
            num_kept += row[name] != ""
    num_unchanged = len(names) * len(without) - num_changed
    print(num_changed, "cells change; of the other", num_unchanged, num_kept, "are kept")
    assert num_changed > NUM_PROGRAMS
    assert num_kept > 0.7 * num_unchanged
