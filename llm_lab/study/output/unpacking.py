"""Rebuilds a complete study's work from its results, if it has none: format 1 kept no work."""

import csv
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path

from llm_bots._base.csv_files import as_csv, copy_rows
from llm_bots.errors import LabError
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Json
from llm_lab.study.output.folder import (
    ANSWERS,
    CALL_LOG,
    DECISION_LOG,
    MESSAGE_LOG,
    Folder,
    rows_of,
)


def unpack(source: Path, manifest: Json, folder: Folder, codes: Collection[str]) -> None:
    """Give `folder` the exports of these sessions, from the results in `source`."""
    empty: Json = {"data": {}, "decisions": "", "messages": "", "calls": "", "seats": {}}
    for code in codes:
        folder.keep(code, empty)
    logs = {source / DECISION_LOG: "decisions"}
    for file, key in {MESSAGE_LOG: "messages", ANSWERS: "answers"}.items():
        if (source / file).exists():
            logs[source / file] = key
    for path in [*logs, *_data_files(source, manifest)]:
        with _reading(path):
            for code, header, rows in _by_session(path, manifest):
                if code in codes:
                    exports = folder.exports_of(code)
                    texts = exports if path in logs else exports["data"]
                    name = logs.get(path, path.stem)
                    so_far = texts.get(name) or as_csv([header], copy_rows)
                    texts[name] = so_far + as_csv(rows, copy_rows)
                    folder.keep(code, exports)
    with _reading(source / CALL_LOG):
        for code, calls in groupby(_calls(source), key=lambda row: row["session_code"]):
            if code in codes:
                exports = folder.exports_of(code)
                for row in calls:
                    if row["reached_seat"]:
                        exports["calls"] += json.dumps(row) + "\n"
                        exports["seats"][row["participant_code"]] = row["id_in_session"]
                folder.keep(code, exports)


def refill(ledger: Ledger, source: Path, manifest: Json) -> None:
    """Puts the call log into the ledger. A rehearsal finds the question of each reply."""
    totals = manifest["totals"]
    with _reading(source / CALL_LOG):
        ledger.refill(_calls(source), totals.get("charged_usd", 0))
    if ledger.count() < totals["calls"] and not manifest["is_replay"]:
        raise _damaged(source / CALL_LOG)


def with_shared_rows(codes: set[str], manifest: Json, folder: Folder) -> set[str]:
    """Gives these sessions, and the rest of their replications if an export names no session."""
    place = {s["session_code"]: (s["cell"], s["replication"]) for s in manifest["sessions"]}
    places = {place[code] for code in codes}
    others = {code for code in place if place[code] in places}
    tables = (rows_of(text) for code in others for text in folder.exports_of(code)["data"].values())
    is_shared = any(
        row.get("session_code", row.get("session.code")) not in place
        for table in tables
        for row in islice(table, 1)
    )
    return others if is_shared else codes


def _data_files(source: Path, manifest: Json) -> list[Path]:
    """Lists the study's own data files, since the user may have put others beside them."""
    if "data_files" in manifest["totals"]:
        return [source / "data" / name for name in manifest["totals"]["data_files"]]
    codebook = source / "codebook.md"
    with _reading(codebook):
        lines = codebook.read_text("utf-8").splitlines()
    return [source / line.removeprefix("## ") for line in lines if line.startswith("## data/")]


def _calls(source: Path) -> Iterator[Json]:
    with (source / CALL_LOG).open("rb") as log:
        yield from (json.loads(line) for line in log if line.strip())


def _by_session(path: Path, manifest: Json) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Splits a file by session. Rows that name none go to the first of their replication."""
    firsts = {
        (session["cell"], str(session["replication"])): session["session_code"]
        for session in reversed(manifest["sessions"])
    }
    codes = {session["session_code"] for session in manifest["sessions"]}
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        header = next(reader, [])

        def session_of(cells: list[str]) -> str:
            row = dict(zip(header, cells, strict=True))
            code = row.get("session_code") or row.get("session.code")
            return str(code if code in codes else firsts[row["cell"], row["replication"]])

        for code, rows in groupby(filter(None, reader), key=session_of):
            yield code, header, list(rows)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError, KeyError, TypeError, csv.Error):
        raise _damaged(path) from None


def _damaged(path: Path) -> LabError:
    return LabError(
        f"{path} is gone, or is not as the run wrote it. Restore it from a copy, "
        "or give a new --out folder."
    )
