"""Adds who decided to oTree's per-app and wide files, and empties the cells that nobody decided.

In an app that was not written for models, oTree stores 0, False or '' for a missing decision
so that the game can go on. Those values must not pass as data. What follows from them comes here
empty already: see `spoiled.hidden_cells`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

from llm_bots.export.tidy import standings_in, trait_columns, traits_of
from llm_bots.journal import decisions, seats
from llm_bots.journal.decisions import Decision
from llm_bots.settings.games import game

Rows = list[list[Any]]
_Round = tuple[str, int]
_ADDED = ("decided_by", "model")
_OF_A_PERSON = ("ending", "owed")


def amend_per_app(app: str, rows: Rows) -> Rows:
    header, *body = rows
    if not game(app).extra_seats:  # another app's extra seats have skipped this one
        code, session = header.index("participant.code"), header.index("session.code")
        seated = chain.from_iterable(map(seats.of_session, {row[session] for row in body}))
        extra = {seat.participant_code for seat in seated if seat.is_extra}
        body = [row for row in body if row[code] not in extra]
    position = header.index("subsession.round_number")
    return _amend(header, body, {"": [(app, row[position]) for row in body]})


def amend_wide(rows: Rows) -> Rows:
    header, *body = rows
    found = (re.fullmatch(r"((\w+)\.(\d+)\.)player\.id_in_group", name) for name in header)
    rounds = {m[1]: [(m[2], int(m[3]))] * len(body) for m in found if m}
    return _amend(header, body, rounds) if rounds else rows


def _amend(header: list[str], body: Rows, rounds: dict[str, list[_Round]]) -> Rows:
    """Adds our columns. `rounds` gives the app and round of each row, by prefix of columns."""
    column = {name: position for position, name in enumerate(header)}
    sessions = list(dict.fromkeys(row[column["session.code"]] for row in body))
    codes = [row[column["participant.code"]] for row in body]
    made: dict[tuple[str, str, int], list[Decision]] = {}
    for session in sessions:
        for decision in decisions.of_session(session):
            key = (decision.participant_code, decision.app, decision.round_number)
            made.setdefault(key, []).append(decision)
    for prefix, places in rounds.items():
        forms = [made.get((code, *place), []) for code, place in zip(codes, places, strict=True)]
        header += _added_names(f"{prefix}player.", (*_ADDED, "spoiled"), column)
        for row, own in zip(body, forms, strict=True):
            counted = [form for form in own if form.is_decision] or own
            row += [_distinct(getattr(form, name) for form in counted) for name in _ADDED]
            row.append(int(any(form.spoiled for form in counted)) if counted else "")
        _empty_undecided(body, places, forms, prefix, column)
    header += _added_names("participant.", _OF_A_PERSON, column)
    standings = {code: each for s in sessions for code, each in standings_in(s).items()}
    seated = {s.participant_code: s for session in sessions for s in seats.of_session(session)}
    trait_names = trait_columns(seated.values())
    header += [f"participant.{name}" for name in trait_names]
    for row, code in zip(body, codes, strict=True):
        row += [standings.get(code, {}).get(name) or "" for name in _OF_A_PERSON]
        traits = traits_of(seated[code]) if code in seated else {}
        row += [traits.get(name, "") for name in trait_names]
    return [header, *body]


def _added_names(prefix: str, names: Iterable[str], column: dict[str, int]) -> list[str]:
    """Names the added columns. Ours begins with `llm_` if the app has a field of that name."""
    return [f"{prefix}llm_{name}" if prefix + name in column else prefix + name for name in names]


def _empty_undecided(
    body: Rows,
    places: list[_Round],
    forms: list[list[Decision]],
    prefix: str,
    column: dict[str, int],
) -> None:
    """Empties the cells of missing decisions. `places` and `forms` have an entry for each row."""
    groups: dict[object, Rows] = {}
    emptied = []
    answers: defaultdict[tuple[object, str], list[Decision]] = defaultdict(list)
    for row, place, own in zip(body, places, forms, strict=True):
        group = (row[column["session.code"]], place, row[column[f"{prefix}group.id_in_subsession"]])
        groups.setdefault(group, []).append(row)
        for form in own:
            rows = groups[group] if form.form_model == "group" else [row]
            holder = group if form.form_model == "group" else (form.participant_code, place)
            emptied += [(rows, holder, form, field) for field in form.missing_fields]
            for field in _answered(form):
                answers[holder, field].append(form)
    for rows, holder, form, field in emptied:
        others = answers[holder, field]
        if any(other.page_index > form.page_index for other in others):  # as at a quiz's next try
            continue
        if (position := column.get(f"{prefix}{form.form_model}.{field}")) is None:
            continue
        for row in rows:
            # oTree's timeout can leave an answer standing, such as another member's.
            is_an_answer = any(_holds(row[position], other, field) for other in others)
            if not (is_an_answer or _is_computed(row[position], form, field)):
                row[position] = ""


def _answered(form: Decision) -> set[str]:
    return set(form.fields or json.loads(form.answer or "{}")) - set(form.missing_fields)


def _is_computed(cell: Any, form: Decision, field: str) -> bool:
    """Tells whether the app has since set the field itself, unless a machine failed at it."""
    is_a_machines_failure = form.decided_by == "missing" and form.seat != "human"
    is_known = field in (form.fields or {})
    return is_known and not is_a_machines_failure and not _holds(cell, form, field)


def _holds(cell: Any, form: Decision, field: str) -> bool:
    """Tells whether the cell is still as that form left it."""
    if field not in (form.fields or {}):
        return False
    stored = (form.fields or {})[field][0]
    if isinstance(stored, int | float):
        return cell in ("", None) or float(cell) == stored
    return bool(cell == (stored or ""))


def _distinct(values: Iterable[str]) -> str:
    return ";".join(dict.fromkeys(value for value in values if value))
