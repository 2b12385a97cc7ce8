"""The two sides play at different times, so a time is compared by when it lies in its own play."""

import math
import re
from datetime import UTC, datetime

from benchmarks.same_app.records import Outcome

_MOMENT = re.compile(
    r"(participant\.)?time_started_utc|_last_(page|request)_timestamp|_created"
    r"|timestamp|epoch_time_completed"
)
_DEADLINE = "_timeout_expiration_time"


def name_times(outcome: Outcome) -> None:
    """A time outside the play is left as it is, and so differs."""
    for place, text in outcome.cells.items():
        is_deadline = place.column == _DEADLINE
        if not (is_deadline or _MOMENT.fullmatch(place.column)) or text in ("", "None"):
            continue
        seconds = _seconds(text.strip("'"))
        if seconds < int(outcome.began):
            continue
        if is_deadline:
            # Less two seconds, since the shortest timer may outlast the play.
            minutes = max(0, math.ceil((seconds - outcome.ended - 2) / 60))
            outcome.cells[place] = f"{minutes} minutes after the play"
        elif seconds <= outcome.ended + 0.5:  # Postgres rounds `_created` to whole seconds
            outcome.cells[place] = "during the play"


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
