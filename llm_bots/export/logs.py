"""Streams the call log and the other logs as text, and never holds the lock for long."""

import json
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from functools import partial

from llm_bots._base.csv_files import as_csv
from llm_bots.export import answers, screens
from llm_bots.export.answers import Cells
from llm_bots.export.columns import TABLES
from llm_bots.export.tidy import LEADING, TRAILING, standings_in, who_decided
from llm_bots.journal import calls, decisions, images, messages, seats, sessions
from llm_bots.otree_internals import snapshots
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.sessions import config_of, session_codes
from llm_bots.otree_internals.sessions import find as find_session

CALL_COLUMNS = tuple(TABLES["calls"])
DECISION_COLUMNS = (*LEADING, *TABLES["forms"], *TRAILING)
MESSAGE_COLUMNS = (*LEADING, *TABLES["messages"])


async def _call_rows(session_code: str | None) -> AsyncIterator[list[dict[str, object]]]:
    of = {"session_code": session_code} if session_code else {}
    last = None
    while batch := await under_lock(partial(calls.store.batch, last, **of), FOR_A_PERSON):
        yield [{name: getattr(call, name) for name in CALL_COLUMNS} for call in batch]
        last = batch[-1]


async def calls_jsonl(session_code: str | None) -> AsyncIterator[str]:
    async for rows in _call_rows(session_code):
        yield "".join(json.dumps(row) + "\n" for row in rows)


async def calls_csv(session_code: str | None) -> AsyncIterator[str]:
    yield as_csv([CALL_COLUMNS])
    async for rows in _call_rows(session_code):
        yield as_csv(row.values() for row in rows)


async def _from_a_snapshot(
    columns: Sequence[str], rows: Callable[[str, str], Iterable[Cells]], session_code: str | None
) -> AsyncIterator[str]:
    """Streams a CSV file with the `rows(code, prompt_hash)` of that session, or of each in turn."""
    yield as_csv([columns])
    async with snapshots.one_for_all():
        for code, prompt_hash in (await _prompt_hashes(session_code)).items():
            yield await _csv_of(columns, partial(rows, code, prompt_hash))


async def _prompt_hashes(session_code: str | None) -> dict[str, str]:
    """Gives the prompt's hash of that session, or of each that has seats, in order."""
    hashes, codes = await snapshots.read(lambda: (sessions.prompt_hashes(), session_codes()))
    return {code: hashes[code] for code in codes if code in hashes and session_code in (None, code)}


async def _csv_of(columns: Iterable[str], rows: Callable[[], Iterable[Cells]]) -> str:
    return await snapshots.read(lambda: as_csv(map(row.get, columns) for row in rows()))


def _decision_rows(session_code: str, prompt_hash: str) -> Iterator[Cells]:
    config, is_demo = config_of(session_code), bool(find_session(session_code).is_demo)
    seated = {seat.participant_code: seat for seat in seats.of_session(session_code)}
    standings = standings_in(session_code)
    for made in decisions.of_session(session_code):
        cells = config | vars(made) | who_decided(seated[made.participant_code], made)
        cells |= standings.get(made.participant_code, {})
        yield cells | {"config": config["name"], "prompt_hash": prompt_hash, "is_demo": is_demo}


async def answers_csv(session_code: str | None) -> AsyncIterator[str]:
    columns = dict.fromkeys(answers.COLUMNS)

    async with snapshots.one_for_all():
        hashes = await _prompt_hashes(session_code)
        for code in hashes:
            columns |= dict.fromkeys(await snapshots.read(partial(answers.treatment_names, code)))
        yield as_csv([columns])
        for code, prompt_hash in hashes.items():
            yield await _csv_of(columns, partial(answers.rows_of, code, prompt_hash))


def _message_rows(session_code: str, _prompt_hash: str) -> Iterator[Cells]:
    sent = messages.of_session(session_code)
    seated = seats.of_session(session_code) if sent else []
    numbers = {seat.participant_code: seat.id_in_session for seat in seated}
    for each in sent:
        content = (
            json.dumps(each.content, ensure_ascii=False) if each.kind == "live" else each.content
        )
        yield vars(each) | {"id_in_session": numbers[each.participant_code], "content": content}


async def images_jsonl(session_code: str | None) -> AsyncIterator[str]:
    written = set()
    for code in await _codes(session_code):
        for name in await under_lock(partial(images.names, code), FOR_A_PERSON):
            if name not in written:
                written.add(name)
                image = await under_lock(partial(images.find, code, name), FOR_A_PERSON)
                yield json.dumps({"name": name, "base64": image.base64}) + "\n"


async def screens_jsonl(session_code: str | None) -> AsyncIterator[str]:
    for code in await _codes(session_code):
        seated = await under_lock(partial(seats.of_session, code), FOR_A_PERSON)
        for seat in (seat for seat in seated if seat.came_at):
            yield await under_lock(partial(screens.lines_of, seat), FOR_A_PERSON)


async def by_session(
    columns: Sequence[str], rows: Callable[[str], list[list[object]]], session_code: str | None
) -> AsyncIterator[str]:
    """Streams a CSV file with the `rows(code)` of that session, or of each in turn."""
    yield as_csv([columns] if columns else [])
    for code in await _codes(session_code):
        yield as_csv(await under_lock(partial(rows, code), FOR_A_PERSON))


async def _codes(session_code: str | None) -> list[str]:
    codes = await under_lock(session_codes, FOR_A_PERSON)
    return [code for code in codes if session_code in (None, code)]


FILES: dict[str, Callable[[str | None], AsyncIterator[str]]] = {
    "llm_answers.csv": answers_csv,
    "llm_calls.csv": calls_csv,
    "llm_calls.jsonl": calls_jsonl,
    "llm_decisions.csv": partial(_from_a_snapshot, DECISION_COLUMNS, _decision_rows),
    "llm_messages.csv": partial(_from_a_snapshot, MESSAGE_COLUMNS, _message_rows),
    "llm_images.jsonl": images_jsonl,
}
