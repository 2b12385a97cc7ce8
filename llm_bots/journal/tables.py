"""Defines the journal's tables. A change that old rows cannot follow needs a migration."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
)

from llm_bots.calls.schema import Json, call_table, piece_table
from llm_bots.otree_internals.database import metadata


# Rows refer to codes, not ids: SQLite gives a deleted session's ids to the next one.
def _session_code(**options: bool) -> Any:
    target = ForeignKey("otree_session.code", ondelete="CASCADE")
    return Column("session_code", String(16), target, nullable=False, **options)


def _participant_code(primary_key: bool = True) -> Any:
    target = ForeignKey("otree_participant.code", ondelete="CASCADE")
    return Column("participant_code", String(16), target, primary_key=primary_key)


def _page() -> list[Any]:
    return [
        _participant_code(),
        Column("page_index", Integer, primary_key=True),
        _session_code(index=True),
        Column("app", Text),
        Column("round_number", Integer),
        Column("page", Text),
    ]


formats = Table(
    "llm_bots_format",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("name", Text),
)

sessions = Table(
    "llm_bots_session",
    metadata,
    _session_code(primary_key=True),
    Column("texts", Json),
    Column("prompt_hash", Text),
    Column("later_model", Text),
    # The room that it was in, and when that closed or got another session.
    Column("left_room", Text),
    Column("left_room_at", Float),
    Column("was_closed", Boolean),
)

seats = Table(
    "llm_bots_seat",
    metadata,
    _participant_code(),
    _session_code(index=True),
    Column("id_in_session", Integer),
    Column("kind", Text),
    Column("model", Text),
    Column("role", Text),
    Column("persona", Text),
    Column("persona_text", Json),
    Column("is_extra", Boolean),
    Column("partners_a_person", Boolean),
    Column("state", Text),
    Column("saw_missing_at", Integer),
    Column("cohort", Integer),
    Column("stint", Integer),
    Column("error", Json),
    Column("replaces", Text),
    Column("bonus_at_handover", Text),
    Column("can_hand_back", Boolean),
    Column("first_kind", Text),
    Column("paused_at", Float),
    Column("holding_since", Float),
    Column("is_at_dead_end", Boolean),
    Column("retry_at", Float),
    Column("came_at", Float),
    Column("absence", Text),
    Column("left_on_page", Integer),
    Column("handed_over_on_page", Integer),
    Column("waits_until", Float),
    Column("ending", Text),
    Column("told_sentence", Text),
    Column("told_notice", Text),
    Column("told_version", Integer),
    Column("told_on_page", Integer),
    Column("told_is_stale", Boolean),
    Column("corrected_page", Integer),
    Column("hurried_on_page", Integer),
    Column("has_help", Boolean),
    Column("traits", Json),
    Column("is_traced", Boolean),
    Column("spoiled_by", Json),
    Index("llm_bots_seat_state", "state"),
    Index("llm_bots_seat_cohort", "session_code", "cohort"),
)

screens = Table(
    "llm_bots_screen",
    metadata,
    *_page(),
    Column("title", Json),
    Column("blocks", Json),
    Column("question", Json),
    Column("labels", Json),
    Column("images", Json),
    Column("has_turns", Boolean),
    Column("fields", Json),
    Column("field_labels", Json),
)

images = Table(
    "llm_bots_image",
    metadata,
    _session_code(primary_key=True),
    Column("name", String(40), primary_key=True),
    Column("base64", Text),
)


def _in_order(name: str, *columns: Any) -> Any:
    """Makes a table with any number of rows for each participant and page."""
    return Table(
        name,
        metadata,
        Column("id", Integer, primary_key=True),
        _participant_code(primary_key=False),
        Column("page_index", Integer),
        *columns,
        Index(f"{name}_page", "participant_code", "page_index"),
    )


turns = _in_order(
    "llm_bots_turn",
    Column("kind", Text),
    Column("number", Integer),
    Column("news", Json),
    Column("last_said", Integer),
    Column("request", Json),
    Column("question", Json),
    Column("answer", Json),
    Column("acted", Boolean),
    Column("leaves", Boolean),
    Column("stint", Integer),
    Column("images", Json),
    Column("only_reads", Boolean),
    Column("field_labels", Json),
)

tabs = Table(
    "llm_bots_tab",
    metadata,
    _participant_code(),
    Column("page_index", Integer),
    Column("progress", Json),
    Column("storage", Json),
    Column("seconds", Integer),
)

helps = _in_order(
    "llm_bots_help",
    _session_code(index=True),
    Column("kind", Text),
    Column("number", Integer),
    Column("state", Text, index=True),
    Column("asked", Json),
    Column("model", Text),
    Column("posted", Json),
    Column("answer", Json),
    Column("reasoning", Json),
    Column("shown_at", Text),
)

received = _in_order("llm_bots_received", Column("data", Json))

messages = _in_order(
    "llm_bots_message",
    _session_code(index=True),
    Column("app", Text),
    Column("round_number", Integer),
    Column("page", Text),
    Column("group", Integer),
    Column("kind", Text),
    Column("channel", Text),
    Column("content", Json),
    Column("decided_by", Text),
    Column("turn", Integer),
    Column("model", Text),
    Column("reasoning", Json),
    Column("missing_reason", Text),
    Column("fallback", Text),
    Column("error", Json),
    Column("sent_at", Text),
)

# No foreign key to the participant: a trial of the settings has none.
calls = call_table(
    metadata, ForeignKeyConstraint(["session_code"], ["otree_session.code"], ondelete="CASCADE")
)

prompt_pieces = piece_table(
    metadata,
    ForeignKeyConstraint(["participant_code"], ["otree_participant.code"], ondelete="CASCADE"),
)

decisions = Table(
    "llm_bots_decision",
    metadata,
    *_page(),
    Column("is_decision", Boolean),
    Column("form_model", Text),
    Column("decided_by", Text),
    Column("seat", Text),
    Column("replaces", Text),
    Column("fallback", Text),
    Column("model", Text),
    Column("model_version", Json),
    Column("reasoning", Json),
    Column("answer", Json),
    Column("missing_reason", Text),
    Column("missing_fields", Json),
    Column("option_order", Json),
    Column("changes", Json),
    Column("told_about_others", Text),
    Column("help", Json),
    Column("typing", Json),
    Column("fields", Json),
    Column("rejections", Integer),
    Column("is_quiz", Boolean),
    Column("passed", Boolean),
    Column("spoiled", Boolean),
    Column("lost", Boolean),
    Column("probabilities", Json),
    Column("valid_share", Float),
    Column("partners", Text),
    Column("help_offered", Text),
)

# A cell of an app's own tables, or an entry of `vars`, that rests on a value which nobody chose.
spoiled_cells = Table(
    "llm_bots_spoiled_cell",
    metadata,
    Column("holder", String(200), primary_key=True),
    Column("row_id", Integer, primary_key=True, autoincrement=False),
    Column("field", Text, primary_key=True),
    _session_code(),
    _participant_code(primary_key=False),
    Column("causes", Json),
    Column("is_answer", Boolean),
    Index("llm_bots_spoiled_cell_field", "session_code", "holder", "field"),
)

# One row each time that a page sent a form back with an error.
rejections = _in_order("llm_bots_rejection")

visitors = Table(
    "llm_bots_visitor",
    metadata,
    _session_code(primary_key=True),
    Column("visitor_id", String(100), primary_key=True),
    Column("label", Text),
    Column("study_id", Text),
    Column("submission_id", Text),
    Column("status", Text),
    Column("participant_code", Text),
    Column("first_seen", Float),
    Column("present_since", Float),
    Column("last_seen", Float),
    Column("room", Text),
    Column("seconds_added", Integer),
    Column("is_at_a_desk", Boolean),
    Column("ending", Text),
    # Their participant's rows from before they began, while the seat could go to someone else.
    Column("snapshot", Text),
)

# No foreign key to the participant: a seat that is used again gets a new code.
events = Table(
    "llm_bots_event",
    metadata,
    Column("id", Integer, primary_key=True),
    _session_code(index=True),
    Column("participant_code", String(16), index=True),
    Column("id_in_session", Integer),
    Column("at", Float),
    Column("page_index", Integer),
    Column("event", Text),
    Column("detail", Json),
)

sent_pages = Table(
    "llm_bots_sent_page",
    metadata,
    _participant_code(),
    Column("page_index", Integer),
    Column("seat_kind", Text),
    Column("page", LargeBinary),
    Column("forms_received", Integer),
)

stops = Table(
    "llm_bots_stop",
    metadata,
    Column("id", Integer, primary_key=True),
    _session_code(index=True),
    Column("cause", Text),
    Column("started_at", Float),
    Column("ended_at", Float),
)

heartbeat = Table("llm_bots_heartbeat", metadata, Column("at", Float))
