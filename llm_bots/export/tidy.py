"""Fills in the columns that every game's `custom_export` shares."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from llm_bots._base.apps import app_of
from llm_bots.export.columns import TABLES
from llm_bots.journal import decisions, seats, sessions
from llm_bots.journal.decisions import Decision
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals.sessions import config_of
from llm_bots.otree_internals.sessions import find as find_session
from llm_bots.seating import standing
from llm_bots.settings.shared import SHARED

LEADING = tuple(TABLES["leading"])
TRAILING = (*TABLES["trailing"], *SHARED.exported({}), *TABLES["of_a_person"], *TABLES["help"])

_AS_RECORDED = (
    *("decided_by", "model", "model_version", "reasoning", "missing_reason", "fallback"),
    *("told_about_others", "partners", "valid_share"),
)


class DecisionTable:
    """Builds a tidy export, one row a decision:

    table = DecisionTable(players, ["offer"])
    yield table.header
    for player in players:
        yield table.row(player, "Offer", offer=player.offer)
    """

    def __init__(self, players: Sequence[Any], columns: Sequence[str]) -> None:
        self.header = [*LEADING, *columns, *(name for name in TRAILING if name not in columns)]
        self._standings: dict[str, dict[str, object]] = {}
        self._app = app_of(players[0]) if players else ""
        self._hashes = sessions.prompt_hashes()
        self._seats: dict[str, Seat] = {}
        self._decisions: dict[tuple[str, int, str], Decision] = {}
        for code in {player.session.code for player in players}:
            self._seats.update({seat.participant_code: seat for seat in seats.of_session(code)})
            self._standings |= standings_in(code)
            for made in decisions.of_session(code):
                if made.app == self._app:
                    self._decisions[made.participant_code, made.round_number, made.page] = made
        self.header += trait_columns(self._seats.values())

    def decision(self, player: Any, page: str) -> Decision | None:
        """Returns the record of the player's form on that page, or `None` if it is unsent."""
        return self._decisions.get((player.participant.code, player.round_number, page))

    def seat(self, player: Any) -> Seat:
        return self._seats[player.participant.code]

    def row(self, player: Any, page: str, **values: object) -> list[object]:
        """Makes the row of the decision on `page`. A value given here wins over a shared one."""
        if unknown := values.keys() - set(self.header):
            raise ValueError(f"Not among the table's columns: {', '.join(sorted(unknown))}")
        seat, config = self.seat(player), player.session.config
        cells = {
            "session_code": seat.session_code,
            "participant_code": seat.participant_code,
            "round_number": player.round_number,
            "prompt_hash": self._hashes[seat.session_code],
            "config": config["name"],
            "is_demo": int(bool(player.session.is_demo)),
            **SHARED.exported(config),
            **who_decided(seat, self.decision(player, page)),
            **self._standings.get(seat.participant_code, {}),
            **values,
        }
        return [cells.get(column) for column in self.header]


def standings_in(session_code: str) -> dict[str, dict[str, object]]:
    """Says, for each person's seat, how their part ended and what they are owed."""
    if not seats.count_first_kinds(session_code)["human"]:
        return {}
    session = find_session(session_code)
    seated = {seat.participant_code: seat for seat in seats.of_session(session_code)}
    return {
        record.participant_code: {"ending": record.ending, "owed": str(record.total)}
        for participant in session.get_participants()
        if (record := standing.of_seat(seated[participant.code], participant))
    }


def who_decided(seat: Seat, made: Decision | None) -> dict[str, object]:
    cells: dict[str, object] = {
        "id_in_session": seat.id_in_session,
        "seat": made.seat if made else seat.kind,
        "replaces": made.replaces if made else seat.replaces,
        "persona": seat.persona,
        "persona_text": "; ".join(seat.persona_text.splitlines()),
        **traits_of(seat),
    }
    saw_missing = seat.saw_missing_at is not None
    if made is None:
        return cells | {
            "decided_by": "missing",
            "model": seat.model,
            "missing_reason": "not_asked",
            "after_missing": int(saw_missing or bool(seat.spoiled_by)),
            "spoiled": int(bool(seat.spoiled_by)),
        }
    is_after_a_rule = saw_missing and (seat.saw_missing_at or 0) < made.page_index
    cells |= {name: getattr(made, name) for name in _AS_RECORDED}
    return cells | {
        "help_offered": made.help_offered or _help_of(seat, made),
        "after_missing": int(is_after_a_rule or bool(made.spoiled)),
        "spoiled": int(bool(made.spoiled)),
        "lost": int(bool(made.lost)),
        "changes": "; ".join(made.changes),
        "option_order": json.dumps(made.option_order) if made.option_order else "",
        "probabilities": _probabilities_cell(made.probabilities),
        **{name: _as_cell(value) for name, value in (made.help or {}).items()},
        **(made.typing or {}),
    }


def _help_of(seat: Seat, made: Decision) -> object:
    """Works out the help on offer, for a decision that was stored without it.

    Who gets help is fixed when a session is made.
    """
    is_helped = made.seat == "human" and seat.has_help
    return config_of(seat.session_code)["llm_help"] if is_helped else "none"


def traits_of(seat: Seat) -> dict[str, str]:
    """Returns the row of a persona table that the seat was dealt, by the export's columns."""
    return {f"trait_{name}": value for name, value in (seat.traits or {}).items()}


def trait_columns(seated: Iterable[Seat]) -> list[str]:
    return list({name: None for seat in seated for name in traits_of(seat)})


def as_exported(posted: str | None) -> object:
    """Spells a value that a form posted, with booleans as 1 and 0."""
    return {"True": 1, "False": 0}.get(posted or "", posted)


def _probabilities_cell(chances: dict[str, float] | None) -> str:
    exported = {str(as_exported(value)): chance for value, chance in (chances or {}).items()}
    return json.dumps(exported, ensure_ascii=False) if exported else ""


def _as_cell(value: object) -> object:
    """Spells one field's value alone, and any other collection as JSON."""
    if isinstance(value, dict):
        values = {name: as_exported(posted) for name, posted in value.items()}
        value = values if len(values) > 1 else next(iter(values.values()), None)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
