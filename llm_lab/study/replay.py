"""`replay:DIR`: answers each seat with what it was answered in a finished run."""

import csv
import difflib
import json
from pathlib import Path

from llm_bots.errors import LabError, allowed
from llm_lab.study.earlier import SETTINGS_THEN
from llm_lab.study.folder import CALL_LOG, DECISION_LOG, read_manifest
from llm_lab.study.messages import RESULT_FIELDS, Answer, Ask, Json

PREFIX = "replay:"
# The rest of the settings show in the prompts, or do not reach a model.
_SENT_BESIDE_PROMPTS = ("llm_temperature", "llm_effort", "llm_thinking_budget", "llm_max_tokens")
_MAX_DIFF_LINES = 40


class Recording:
    def __init__(self, spec: str) -> None:
        self.path = Path(spec.removeprefix(PREFIX).strip()).expanduser()
        manifest = read_manifest(self.path)
        if manifest is None:
            raise LabError(f"{spec}: there is no manifest.json. Name the --out folder of a run.")
        if not manifest["complete"]:
            raise LabError(f"{spec}: that run has not finished. Run it to its end first.")
        self.manifest = manifest
        self._offsets: dict[tuple[str, int, int, int], int] = {}
        self._timed_out: set[tuple[str, int, int]] = set()
        self._cells = {s["session_code"]: s["cell"] for s in manifest["sessions"]}

    def check(self, wanted: Json) -> None:
        """Refuse a study whose replies, though they might fit, were given to something else."""
        cells = {cell["cell"]: cell["settings"] for cell in self.manifest["cells"]}
        for cell in wanted["cells"]:
            if (name := cell["cell"]) not in cells:
                raise self._lacks(f"no cell {name}. {allowed(cells, name)}")
            for key in ("name", "llm_max_turns", *_SENT_BESIDE_PROMPTS):
                if (was := (SETTINGS_THEN | cells[name])[key]) != (given := cell["settings"][key]):
                    raise self._lacks(f"{key}={was!r} in the cell {name}, and not {given!r}.")
        if wanted["seed"] != self.manifest["seed"]:
            raise self._lacks(f"seed={self.manifest['seed']}, and not {wanted['seed']}.")
        sizes = {s["session_code"]: s["participants"] for s in self.manifest["sessions"]}
        for session in wanted["sessions"]:
            if (size := sizes.get(session["session_code"], "no")) != session["participants"]:
                place = "replication {replication}, part {part} of {cell}".format_map(session)
                raise self._lacks(f"{size} participants in {place}, not {session['participants']}.")

    def load(self) -> None:
        """Notes where each call is, since a log can be larger than memory."""
        number = 0
        try:
            with (self.path / CALL_LOG).open("rb") as log:
                offset = 0
                for number, line in enumerate(log, start=1):  # noqa: B007 - for the message
                    if line.strip() and (row := json.loads(line))["reached_seat"]:
                        seat = (row["session_code"], row["id_in_session"])
                        self._offsets[*seat, row["page_index"], row["attempt"]] = offset
                    offset += len(line)
            csv.field_size_limit(2**31 - 1)
            with (self.path / DECISION_LOG).open(encoding="utf-8-sig", newline="") as decisions:
                self._timed_out = {
                    (row["session_code"], int(row["id_in_session"]), int(row["page_index"]))
                    for row in csv.DictReader(decisions)
                    if row["missing_reason"] == "timeout"
                }
        except OSError as error:
            raise LabError(f"{error.filename} cannot be read: {error.strerror}.") from None
        except (ValueError, KeyError, TypeError):
            raise LabError(
                f"{self.path}: {CALL_LOG} (read to line {number}) or {DECISION_LOG} is not as the "
                "run wrote it. Restore it from a copy."
            ) from None

    async def answer(self, ask: Ask) -> Answer:
        call = ask.call()
        where = (
            f"P{ask.id_in_session}, {call.app} round {call.round_number}, {call.page}, "
            f"attempt {call.attempt}, in the cell {self._cells[call.session_code]}"
        )
        if ask.place not in self._offsets:
            # A timer can end a talk between two turns, and leave no trace.
            if ask.place[:3] in self._timed_out or ask.has_timer:
                return Answer(None)
            raise self._lacks(f"no call for {where}. The pages or their checks have changed.")
        with (self.path / CALL_LOG).open("rb") as log:
            log.seek(self._offsets[ask.place])
            row = json.loads(log.readline())
        if row["model"] != call.model:
            raise self._lacks(f"{row['model']} and not {call.model} for {where}.")
        if row["messages"] != call.messages:
            difference = _difference(row["messages"], call.messages)
            raise self._lacks(f"another prompt for {where}:\n{difference}")
        result = {name: row[name] for name in RESULT_FIELDS}
        # The reply is read and submitted afresh.
        if row["outcome"] in ("accepted", "rejected", "unreadable"):
            result |= {"outcome": "answered", "error": ""}
        return Answer(result)

    def _lacks(self, what: str) -> LabError:
        return LabError(f"The run in {self.path} had {what}")


def _difference(recorded: list[Json], asked: list[Json]) -> str:
    def lines(messages: list[Json]) -> list[str]:
        return [
            line
            for each in messages
            for line in (
                f"[{each['role']}]",
                *map(str, each.get("images", ())),
                *each["content"].split("\n"),
            )
        ]

    found = list(
        difflib.unified_diff(lines(recorded), lines(asked), "recorded", "now", lineterm="")
    )
    more = len(found) - _MAX_DIFF_LINES
    return "\n".join(found[:_MAX_DIFF_LINES] + ([f"and {more} more lines"] if more > 0 else []))
