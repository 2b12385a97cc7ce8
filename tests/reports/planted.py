"""Exports with known answers. The models' names are made up, and no model made these rows."""

import csv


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


def only(table, **keys):
    for name, value in keys.items():
        table = table[table[name] == value]
    assert len(table) == 1
    return table.iloc[0]
