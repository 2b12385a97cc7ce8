"""Makes `llm_screens.jsonl` for `llm-lab twin`: the pages that people saw, and their decisions."""

import json
from typing import Any

from llm_bots.journal import decisions, screens, visitors
from llm_bots.journal.decisions import Decision
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import design, participants
from llm_bots.otree_internals.fields import is_installed
from llm_bots.prompt.builder import ids_among, struck


def lines_of(seat: Seat) -> str:
    """Returns a seat's lines, without recruitment ids or answers to consent, quiz and survey."""
    code = seat.session_code
    private = ids_among(participants.labels(code), visitors.recruitment_ids(code))
    fields, lines = screens.fields_by_page(seat), []
    made = {
        one.page_index: one for one in decisions.rows.all(participant_code=seat.participant_code)
    }
    participant = participants.find(seat.participant_code)
    for screen in screens.of_seat(seat):
        decision = made.get(screen.page_index) if screen.question else None
        row: dict[str, Any] = {"session_code": code, "participant_code": seat.participant_code}
        row |= screens.as_json(screen) | {
            "fields": fields[screen.page_index] if screen.question else [],
            "field_labels": screen.field_labels,
            "llm_language": participant.session.config.get("llm_language", ""),
            "answer": decision.answer if decision else "",
            "decided_by": decision.decided_by if decision else "",
        }
        row |= _about(decision, participant) if decision else {}
        lines.append(struck(json.dumps(row), private) + "\n")
    return "".join(lines)


def _about(decision: Decision, participant: Any) -> dict[str, object]:
    """Says whether a decision counts, and in which circumstances it was made."""
    app = decision.app
    player = participant.get_player(app, decision.round_number) if is_installed(app) else None
    return {
        "is_demo": bool(participant.session.is_demo),
        "is_practice": player is not None and design.is_practice(app, player),
        "spoiled": bool(decision.spoiled),
        "partners": decision.partners,
        "help_offered": decision.help_offered,
    }
