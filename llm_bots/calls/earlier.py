"""Brings the calls that releases up to 0.2.0 stored into today's form.

They had no column for a call's purpose. The thousands of its attempt's number stood for that.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Text, and_, cast, column, func, select, table, text

from llm_bots.calls.record import JUDGE, PRETEST, PROBE, TRIAL, Series
from llm_bots.calls.store import LONGEST_WHOLE, CallStore

OLD_TABLE = "llm_bots_call"
_STEP = 1000
_FIRST_HELP = 900


def _series(thousands: int) -> Series:
    if special := {998: PROBE, 999: PRETEST}.get(thousands):
        return special
    if thousands >= _FIRST_HELP:
        return Series.of_help(thousands - _FIRST_HELP)
    return Series.of_turn(thousands)


def upgraded(row: Mapping[str, Any]) -> dict[str, Any]:
    """Gives a row of any release's call log with today's `purpose`, `turn` and `attempt`."""
    if "turn" in row:
        return dict(row)
    if "system" in row:
        return _of_a_judge(row)
    thousands, attempt = divmod(int(float(row["attempt"])), _STEP)
    series = _series(thousands) if row["participant_code"] else TRIAL
    return {**row, **series._asdict(), "attempt": attempt}


def _of_a_judge(row: Mapping[str, Any]) -> dict[str, Any]:
    prompt = [{"role": "system", "content": row["system"]}]
    prompt += [{"role": each["role"], "content": each["text"]} for each in row["messages"]]
    stop = row.get("stop", "complete")
    return {
        **row,
        **row.get("usage", {}),
        **JUDGE._asdict(),
        "id": f"{row['key'][:48]}-{row['attempt']}",
        "digest": row["key"],
        "messages": prompt,
        "request": {name: row[name] for name in ("schema", "options", "seed")},
        "outcome": row["outcome"] if stop == "complete" else stop,
        "reply": row.get("text", ""),
        "error": row.get("error") or row.get("refusal_category", ""),
    }


def move_old_table(store: CallStore) -> None:
    """Moves the calls out of the table that a session's database or a twin's file had."""
    new, execute = store.table, store.execute
    names = execute(text(f"SELECT * FROM {OLD_TABLE} LIMIT 0")).keys()
    old = table(OLD_TABLE, *map(column, names))
    key = (old.c.participant_code, old.c.page_index, old.c.attempt)
    code, index, attempt = (cast(each, Text) for each in key)
    copied = select([code + "-" + index + "-" + attempt, *old.c])
    execute(new.insert().from_select(["id", *names], copied))
    execute(text(f"DROP TABLE {OLD_TABLE}"))
    for (thousands,) in execute(select([new.c.attempt / _STEP]).distinct()).fetchall():
        if first := thousands * _STEP:
            theirs = new.update().where(and_(new.c.attempt >= first, new.c.attempt < first + _STEP))
            execute(theirs.values(attempt=new.c.attempt - first, **_series(thousands)._asdict()))
    _cut_long_prompts(store)


def _cut_long_prompts(store: CallStore) -> None:
    """Reads one prompt at a time, since a log can outgrow memory."""
    columns = store.table.c
    long = select([columns.id, columns.participant_code])
    long = long.where(func.length(columns.messages) > LONGEST_WHOLE)
    for name, code in store.execute(long).fetchall():
        prompt = store.execute(select([columns.messages]).where(columns.id == name)).scalar()
        store.change(store.prompts.store(code, prompt), id=name)
