"""Answers each seat with what it was answered in a finished run, for `replay:DIR`."""

import csv
import json
from pathlib import Path

from llm_bots.calls.earlier import upgraded
from llm_bots.errors import LabError, allowed
from llm_bots.settings.shared import DEFAULTS, SENT_BESIDE_PROMPTS
from llm_lab.study.calls.recorded import (
    CallIndex,
    Page,
    PromptChanges,
    difference,
    page_of,
    result_again,
    where,
)
from llm_lab.study.design.earlier import SETTINGS_THEN
from llm_lab.study.messages import Ask, Delivery, Json
from llm_lab.study.output.folder import CALL_LOG, DECISION_LOG, read_manifest

PREFIX = "replay:"


class Recording:
    def __init__(self, spec: str) -> None:
        self.path = Path(spec.removeprefix(PREFIX).strip()).expanduser()
        manifest = read_manifest(self.path)
        if manifest is None:
            raise LabError(f"{spec}: there is no manifest.json. Name the --out folder of a run.")
        if not manifest["complete"]:
            raise LabError(f"{spec}: that run has not finished. Run it to its end first.")
        self.manifest = manifest
        #: Whether a reply may answer a prompt that differs from the one that it was given to.
        self.allows_changes = False
        self.prompts = PromptChanges()
        self._offsets: CallIndex[int] = CallIndex()
        self._timed_out: set[Page] = set()
        self._cells = {s["session_code"]: s["cell"] for s in manifest["sessions"]}

    def check(self, wanted: Json) -> None:
        """Refuse a study whose replies, though they might fit, were given to something else."""
        cells = {cell["cell"]: cell["settings"] for cell in self.manifest["cells"]}
        for cell in wanted["cells"]:
            if (name := cell["cell"]) not in cells:
                raise self._lacks(f"no cell {name}. {allowed(cells, name)}")
            recorded = DEFAULTS | SETTINGS_THEN | cells[name]
            # The rest of the settings show in the prompts, or do not reach a model.
            for key in ("name", "llm_max_turns", *SENT_BESIDE_PROMPTS):
                if (was := recorded[key]) != (given := cell["settings"][key]):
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
                        self._offsets.add(upgraded(row), offset)
                    offset += len(line)
            csv.field_size_limit(2**31 - 1)
            with (self.path / DECISION_LOG).open(encoding="utf-8-sig", newline="") as decisions:
                self._timed_out = {
                    page_of(row)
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

    async def answer(self, ask: Ask) -> Delivery:
        place = f"{where(ask)}, in the cell {self._cells[ask.fields['session_code']]}"
        offset = self._offsets.find(ask)
        if offset is None:
            # A timer can end a talk between two turns, and leave no trace.
            if page_of(ask.fields) in self._timed_out or ask.has_timer:
                return Delivery(None)
            raise self._lacks(f"no call for {place}. The pages or their checks have changed.")
        with (self.path / CALL_LOG).open("rb") as log:
            log.seek(offset)
            row = json.loads(log.readline())
        if row["model"] != ask.model:
            raise self._lacks(f"{row['model']} and not {ask.model} for {place}.")
        if row["messages"] != ask.fields["messages"]:
            if not self.allows_changes:
                lines = difference(row["messages"], ask.fields["messages"])
                fix = "To replay its replies all the same, add --accept-changes."
                raise self._lacks(f"another prompt for {place}:\n{lines}\n{fix}")
            self.prompts.note(ask, row["messages"])
        return Delivery(result_again(row, ask))

    def _lacks(self, what: str) -> LabError:
        return LabError(f"The run in {self.path} had {what}")
