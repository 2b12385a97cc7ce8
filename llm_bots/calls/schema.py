"""Defines the tables that hold calls. They are the same in oTree's database and in a file."""

import json
from typing import Any

from sqlalchemy import Boolean, Column, Float, Index, Integer, String, Table, Text
from sqlalchemy.types import TypeDecorator

#: The columns by which a log is sorted.
ORDER = ("participant_code", "page_index", "turn", "purpose", "attempt", "started_at", "id")


class Json(TypeDecorator):
    """Keeps any text exactly, where Postgres would refuse a NUL or a lone surrogate."""

    impl = Text

    def process_bind_param(self, value: Any, dialect: Any) -> str:
        return json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        if value == '""':  # as most are, in a table of a thousand seats
            return ""
        return None if value is None else json.loads(value)


def _columns(kind: Any, *names: str) -> list[Any]:
    return [Column(name, kind) for name in names]


def call_table(metadata: Any, *constraints: Any) -> Any:
    """Makes the table with a row for each `Call`. Long texts come last, so sums can skip them."""
    return Table(
        "llm_bots_call_log",
        metadata,
        Column("id", String(64), primary_key=True),
        Column("session_code", String(16), nullable=False),
        Column("participant_code", String(16), nullable=False),
        *_columns(Integer, "id_in_session", "page_index"),
        Column("app", Text),
        Column("round_number", Integer),
        Column("page", Text),
        Column("purpose", Text, default="form"),
        Column("turn", Integer, default=0),
        Column("attempt", Integer),
        Column("model", Text),
        Column("stint", Integer),
        Column("is_fallback", Boolean),
        *_columns(Text, "started_at", "explain"),
        Column("digest", Text, default=""),
        Column("state", Text, default=""),
        Column("batch", Integer),
        *_columns(Text, "outcome", "error_kind"),
        *_columns(Integer, "input_tokens", "output_tokens"),
        *_columns(Integer, "cache_read_tokens", "cache_write_tokens", "reasoning_tokens"),
        *_columns(Float, "cost_usd", "charged_usd", "latency_seconds"),
        # The name and length of a prompt that is stored in pieces, or else its JSON.
        Column("prompt_name", Text),
        Column("prompt_length", Integer),
        Column("messages", Text),
        *_columns(Json, "answer_keys", "request", "model_version"),
        *_columns(Json, "error", "sent", "changes", "reply", "thinking", "raw", "probabilities"),
        Column("valid_share", Float),
        Index("llm_bots_call_log_order", *ORDER),
        *constraints,
    )


def piece_table(metadata: Any, *constraints: Any) -> Any:
    """Makes the table with the pieces of long prompts."""
    return Table(
        "llm_bots_prompt_piece",
        metadata,
        Column("participant_code", String(16), primary_key=True),
        Column("name", String(32), primary_key=True),
        Column("content", Text),
        *constraints,
    )
