"""Tells those whom it affects what was put in for a missing decision."""

import re
from html import unescape
from typing import Any

from llm_bots.journal import decisions, seats, spoiled
from llm_bots.journal.seats import Seat
from llm_bots.language import gettext, number_text, translated
from llm_bots.otree_internals import fields
from llm_bots.otree_internals.access.entrances import Notice
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.drawing import OutgoingPage
from llm_bots.otree_internals.tracing.changes import Cause
from llm_bots.settings.shared import wait_limit

_MOST_LISTED = 5


def additions(page: OutgoingPage) -> tuple[str, str]:
    """Return the notice for above a page's form. People alone get oTree's pages as they are."""
    participant = page.player.participant
    seat = seats.find(participant.code)
    if not (seat and seat.is_traced and seat.cohort):
        return "", ""
    causes, in_pay = spoiled.seen_by(seat), spoiled.in_pay_of(seat, participant)
    # With our limit on a wait, or our word that a person plays, the page is no longer oTree's own.
    config = participant.session.config
    is_ours = wait_limit(config) or config.get("llm_replace_after")
    if not (causes or in_pay) or not (is_ours or seats.has_machines(seat.session_code)):
        return "", ""
    # Any sooner, the notice would tell them of others' play what the app keeps from them.
    if in_pay - causes and not visits.has_more_pages(seat.participant_code):
        causes |= in_pay
    in_order = sorted(causes, key=lambda cause: (cause.page_index, cause))
    values = [value for cause in in_order[: _MOST_LISTED + 1] if (value := _put_in(cause, seat))]
    context = {"values": values[:_MOST_LISTED], "has_more": len(values) > _MOST_LISTED}
    return Notice("spoiled", context).html() if values else "", ""


def _put_in(cause: Cause, reader: Seat) -> dict[str, Any] | None:
    """Describe one value that was put in, but not who held the seat or why no answer came."""
    form = decisions.on_page(cause.participant_code, cause.page_index)
    if form is None:  # the seat has since gone to another recruit
        return None
    declared = fields.declared_fields(form.app).get((form.form_model, cause.field))
    label = unescape(re.sub("<[^>]*>", "", translated(declared.asked) if declared else ""))
    value, option = (form.fields or {}).get(cause.field, (None, ""))
    return {
        "is_own": cause.participant_code == reader.participant_code,
        "round": form.round_number,
        "question": label.strip(),
        "value": _in_words(value, option),
    }


def _in_words(value: Any, option: str) -> str:
    if isinstance(value, bool) and not option:
        option = gettext("Yes") if value else gettext("No")
    if option or (value and not isinstance(value, int | float)):
        text = re.sub("<[^>]*>", "", translated(option)) if option else value
        return gettext("“{text}”", text=text)
    if isinstance(value, int | float):
        return number_text(f"{value:.15g}")
    return gettext("its starting value") if value is None else gettext("an empty text")
