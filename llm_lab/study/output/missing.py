"""Finds the missing decisions that keep a study from being complete, to ask for them again.

They are those that a provider's fault has left missing, and those for which the app has no rule.
"""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from llm_lab.study.ledger import Ledger
from llm_lab.study.output.folder import DECISION_LOG, MESSAGE_LOG, Folder, rows_of
from llm_lab.study.progress import counted

#: A session, a seat and a page's number.
_Place = tuple[str, int, int]


@dataclass
class Faults:
    """Lists the pages whose decisions are missing. A chat's turn counts as its page."""

    of_provider: set[_Place] = field(default_factory=set)
    #: The missing decisions for which the app has no rule, and the forms that rest on them.
    lost: set[_Place] = field(default_factory=set)
    spoiled: set[_Place] = field(default_factory=set)

    def add(self, rows: Iterable[dict[str, str]]) -> None:
        for row in rows:
            for places, applies in (
                (self.of_provider, row.get("missing_reason") == "provider_error"),
                (self.lost, row.get("lost") == "1"),
                (self.spoiled, row.get("spoiled") == "1"),
            ):
                if applies:
                    seat = int(row["id_in_session"])
                    places.add((row["session_code"], seat, int(row["page_index"])))

    @property
    def sessions(self) -> set[str]:
        return {code for code, _, _ in self.of_provider | self.lost}

    def __str__(self) -> str:
        parts = []
        if self.of_provider:
            left = counted(len(self.of_provider), "decision")
            parts.append(f"a provider's fault has left {left} missing")
        if self.lost:
            sessions = counted(len({code for code, _, _ in self.lost}), "session")
            parts.append(
                "the app has no rule for "
                f"{counted(len(self.lost), 'missing decision')} in {sessions}, which has spoiled "
                f"what was computed from it and {counted(len(self.spoiled), 'later form')}"
            )
        return "; ".join(parts)


def in_sessions(folder: Folder, codes: Iterable[str]) -> Faults:
    """Gives the faults of these finished sessions."""
    faults = Faults()
    for exports in map(folder.exports_of, codes):
        faults.add(rows_of(exports["decisions"]))
        if "provider_error" in (messages := exports.get("messages", "")):
            faults.add(rows_of(messages))
    return faults


def in_results(path: Path) -> Faults:
    """Gives the faults that a folder's logs show."""
    csv.field_size_limit(2**31 - 1)
    faults = Faults()
    for log in (path / DECISION_LOG, path / MESSAGE_LOG):
        if log.exists():
            with log.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                faults.add(csv.DictReader(file))
    return faults


def set_failures_aside(folder: Folder, ledger: Ledger, code: str) -> None:
    """Has a session's seats ask again where they failed. The failures stay in the log."""
    faults = in_sessions(folder, [code])
    for place in faults.of_provider:
        ledger.set_aside_last_errors(*place)
    for place in faults.lost - faults.of_provider:
        ledger.set_aside_page(*place)
