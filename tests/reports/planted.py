"""Exports with known answers. The models' names are made up, and no model made these rows."""

import csv

from llm_bots.results.loading import Results
from llm_bots.results.question import question_in_flags
from llm_lab.analysis.effects import effects
from llm_lab.analysis.observations import observe


def write(path, rows, **dialect):
    """Each row is a seat of its own, unless it names one."""
    shared = dict(session_code="s1", round_number=1, decided_by="llm", model="planted:a")
    rows = [shared | {"participant_code": f"p{n}"} | row for n, row in enumerate(rows)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def proposer(offer, **more):
    return dict(role="proposer", offer=offer, accepted="", agents="both") | more


def responder(offer, accepted, **more):
    return dict(role="responder", offer=offer, accepted=accepted, agents="both") | more


def trade(good, bad, history="", **more):
    place = dict(treatment="I", market=1, period=len(history) + 1, history=history)
    return place | dict(action_good=good, action_bad=bad) | more


def guess(subject, task, choice, scenario="G3P2/3", **more):
    seat = dict(participant_code=f"p{subject}", round_number=task, decided_by="human", model="")
    return seat | dict(task=task, scenario=scenario, choice=choice, position=2) | more


def game(session, value, groups=6, size=2, rounds=4, first=0, **more):
    """Answers of fixed groups, numbered from `first`. Each is `value(group, seat, round)`."""
    return [
        dict(session_code=session, participant_code=f"{session}{size * group + seat}", app="pg")
        | dict(round_number=number, page="Give", page_index=number, page_kind="decision")
        | dict(group=group + 1, id_in_group=seat + 1, id_in_session=size * group + seat + 1)
        | dict(field="give", value=value(group, seat, number))
        | more
        for group in range(first, first + groups)
        for seat in range(size)
        for number in range(1, rounds + 1)
    ]


def observed_in(path, **flags):
    return observe(Results([path]), "pg", question_in_flags(**flags))


def effects_of(path, **flags):
    return effects(observed_in(path, **flags), 1)


def only(table, **keys):
    for name, value in keys.items():
        table = table[table[name] == value]
    assert len(table) == 1
    return table.iloc[0]
