"""Joins the sessions' exports into the replication folder, holding one session at a time."""

import base64
import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from llm_bots._base.csv_files import copy_rows, inert, write_rows
from llm_bots.export.logs import CALL_COLUMNS
from llm_lab.study.design import sources
from llm_lab.study.design.file import as_text
from llm_lab.study.design.persona_tables import uses_in, with_more_than_is_read
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Json, place_of
from llm_lab.study.output import codebook
from llm_lab.study.output.folder import (
    ANSWERS,
    CALL_LOG,
    DECISION_LOG,
    IMAGES,
    MESSAGE_LOG,
    Folder,
    calls_in,
    replacing,
    rows_of,
)

_LOG_COLUMNS = (
    *(column for column in CALL_COLUMNS if column not in ("purpose", "turn")),
    *("id_in_session", "cell", "replication", "reached_seat", "purpose", "turn"),
)


def write_design(folder: Folder, plan: StudyPlan) -> None:
    """Writes the study file and all of the wording, as they are when the run starts."""
    with replacing(folder.path / "study.toml") as file:
        file.write(plan.study.text)
    for texts in {c.sample.texts.digest(): c.sample.texts for c in plan.cells.values()}.values():
        with replacing(folder.path / "prompts" / f"{texts.digest()}.json") as file:
            file.write(json.dumps(asdict(texts), indent=1, ensure_ascii=False) + "\n")
    files, uses = sources.inputs(plan).values(), uses_in(c.settings for c in plan.cells.values())
    # What is left out of these, such as IP addresses, has not been checked for who it names.
    tables = with_more_than_is_read(files, uses)
    for path in files:
        # A file from outside the project must not be copied to outside the folder.
        parts = [part for part in path.parts if part not in ("..", path.anchor)]
        copy = folder.path.joinpath("inputs", *(parts[-2:] if path.anchor else parts))
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path in tables:
            tables[path].save(copy)
        else:
            shutil.copyfile(path, copy)


class _JoinedTable:
    """Writes every session's rows to a CSV file, with the study's columns after the export's."""

    def __init__(self, path: Path, header: list[str], files: ExitStack) -> None:
        self._file = files.enter_context(replacing(path))
        self.columns = {name: codebook.ColumnSummary() for name in header}
        if header:
            copy_rows(self._file, [header])

    def add(
        self, rows: Iterable[dict[str, str]], labels: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        for own in rows:
            row = labels | own
            cells = list(map(row.get, self.columns))
            copy_rows(self._file, [cells])
            for column, cell in zip(self.columns.values(), cells, strict=True):
                column.note(cell or "")
            yield row


class _JoinedCalls:
    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._lines = files.enter_context(replacing(folder / CALL_LOG))
        self._table = files.enter_context(replacing((folder / CALL_LOG).with_suffix(".csv")))
        write_rows(self._table, [_LOG_COLUMNS])
        self.sums: Counter[str] = Counter()
        self.outcomes: Counter[str] = Counter()
        self.partly_seen: set[str] = set()
        self.versions: dict[str, Counter[str]] = {}

    def add(self, call: Json) -> None:
        row = {name: call.get(name) for name in _LOG_COLUMNS}
        self._lines.write(json.dumps(row) + "\n")
        write_rows(self._table, [row.values()])
        self.outcomes[call["outcome"]] += 1
        for name in ("input_tokens", "output_tokens", "cost_usd"):
            self.sums[name] += call[name] or 0
        self.sums["unpriced_calls"] += call["cost_usd"] is None and call["outcome"] != "error"
        if any(change.startswith("unseen: ") for change in call["changes"]):
            self.partly_seen.add(f"{call['app']}.{call['page']}")
        if version := call["model_version"]:
            self.versions.setdefault(call["model"], Counter())[version] += 1


def write_results(folder: Folder, manifest: Json, ledger: Ledger) -> Json:
    """Writes the finished sessions' data and all calls, in the cells' order. Gives the totals."""
    cells = {cell["cell"]: cell["levels"] for cell in manifest["cells"]}
    order = {name: position for position, name in enumerate(cells)}
    sessions = sorted(manifest["sessions"], key=lambda each: order[each["cell"]])
    deciders: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    finished = 0
    with ExitStack() as files:
        log = _JoinedCalls(folder.path, files)
        tables = {
            name: _JoinedTable(folder.path / name, header, files)
            for name, header in _headers(folder, sessions, cells).items()
        }
        for call in _calls(ledger, "", None):
            log.add(call)
        for session in sessions:
            code, place = session["session_code"], {k: session[k] for k in ("cell", "replication")}
            exports = folder.exports_of(code) if folder.is_finished(code) else None
            for call in _calls(ledger, code, exports):
                log.add(call | place)
            if exports is None:
                continue
            finished += 1
            labels = {k: str(inert(as_text(v))) for k, v in (place | cells[place["cell"]]).items()}
            for name, text in _texts(exports).items():
                for row in tables[name].add(_in_order(name, text), labels):
                    if name == DECISION_LOG:
                        deciders[row["decided_by"]] += 1
                        missing.update(filter(None, [row["missing_reason"]]))
    data = {name: table.columns for name, table in tables.items() if name.startswith("data/")}
    for name, content in ledger.images():
        (folder.path / IMAGES).mkdir(exist_ok=True)
        (folder.path / IMAGES / name).write_bytes(base64.b64decode(content))
    with replacing(folder.path / "codebook.md") as file:
        file.write(codebook.write(manifest, data, _LOG_COLUMNS))
    return {
        "finished_sessions": finished,
        "forms": dict(deciders),
        "missing_reasons": dict(missing),
        "calls": log.outcomes.total(),
        "outcomes": dict(log.outcomes),
        **{key: log.sums[key] for key in ("input_tokens", "output_tokens", "unpriced_calls")},
        "cost_usd": round(log.sums["cost_usd"], 8),
        "charged_usd": round(ledger.charged_usd(), 8),
        "data_files": [name.removeprefix("data/") for name in data],
        "model_versions": log.versions,
        "partly_seen_pages": sorted(log.partly_seen),
    }


def _in_order(name: str, text: str) -> Iterable[dict[str, str]]:
    """Sorts a page's forms by seat, since the order in which they came differs from run to run."""
    if name not in (DECISION_LOG, ANSWERS):
        return rows_of(text)
    return sorted(
        rows_of(text), key=lambda row: (int(row["page_index"]), int(row["id_in_session"]))
    )


def _texts(exports: Json) -> dict[str, str]:
    """Gives a session's tables, by their files' names. One without rows makes no file."""
    texts = {f"data/{name}.csv": text for name, text in exports["data"].items()}
    texts[ANSWERS] = exports.get("answers", "")
    texts[MESSAGE_LOG] = exports.get("messages", "")
    with_rows = {name: text for name, text in texts.items() if "\n" in text.strip()}
    return {DECISION_LOG: exports["decisions"], **with_rows}


def _headers(folder: Folder, sessions: list[Json], levels: Json) -> dict[str, list[str]]:
    """Gives the columns of all sessions, since a later release or another cell may export more."""
    headers: dict[str, list[str]] = {DECISION_LOG: []}
    for session in sessions:
        if not folder.is_finished(code := session["session_code"]):
            continue
        for name, text in _texts(folder.exports_of(code)).items():
            own = rows_of(text).fieldnames or []
            columns = list(dict.fromkeys([*own, "cell", "replication", *levels[session["cell"]]]))
            header = headers.setdefault(name, [])
            known = set(header)
            for before, column in zip([None, *columns], columns, strict=False):
                if column not in known:
                    header.insert(0 if before is None else header.index(before) + 1, column)
    return headers


def _calls(ledger: Ledger, session_code: str, exports: Json | None) -> list[Json]:
    """Joins the session's own log, which knows what became of a reply, with the other calls."""
    rows = [row | {"reached_seat": 1} for row in calls_in(exports)] if exports else []
    known = {tuple(place_of(row).values()) for row in rows}
    for call in ledger.logged(session_code):
        if not (call.state == "reusable" and tuple(place_of(vars(call)).values()) in known):
            rows.append(vars(call) | {"reached_seat": 0})
    order = ("page_index", "turn", "purpose", "attempt", "reached_seat")
    return sorted(rows, key=lambda row: [row["id_in_session"] or 0, *map(row.get, order)])
