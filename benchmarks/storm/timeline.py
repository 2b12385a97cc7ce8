"""When the clocks should have stood still, and who held each seat when."""

from datetime import datetime
from math import inf

#: The exports give times to the millisecond.
_ROUNDING = 0.001


def done(session, *names, seat=None):
    """The experimenter's actions of these names that the lab did not refuse."""
    return [
        action
        for action in session.actions
        if action.name in names and not action.refusal and seat in (None, action.seat)
    ]


def own_seconds(session, since, until):
    """The time between two moments in which the lab was there and the session not paused."""
    stops = [(outage.began, outage.ended) for outage in session.outages]
    pauses = zip(done(session, "pause_session"), done(session, "resume_session"), strict=False)
    stops += [(pause.answered_at, resume.sent_at) for pause, resume in pauses]
    seconds, counted_to = until - since, since
    for began, ended in sorted(stops):
        seconds -= max(0, min(ended, until) - max(began, counted_to))
        counted_to = max(counted_to, ended)
    return seconds


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def events(session, *names, seat=None):
    """Rows of `llm_standing.csv`, without those of visitors who never had a seat."""
    return [
        row
        for row in session.exports["standing"]
        if row["event"] in names
        and row["id_in_session"]
        and seat in (None, int(row["id_in_session"]))
    ]


def seat_of(session, code):
    rows = [*session.exports["standing"], *session.exports["decisions"]]
    return next(
        (int(row["id_in_session"]) for row in rows if row["participant_code"] == code), None
    )


def automatic_replacements(session, seat):
    """Only the lab knows when it replaced someone by itself, so these times are from its export."""
    by_hand = done(session, "model", seat=seat)
    changes = events(session, "held_by", seat=seat)
    times = [moment(row["at"]) for row in changes if row["detail"] != "person"]
    return [
        at
        for at in times
        if not any(a.sent_at - _ROUNDING <= at <= a.answered_at + _ROUNDING for a in by_hand)
    ]


def holders(session, seat, since, until):
    """Who may have held a seat at some moment in that time: "person", "machine" or both."""
    if seat in session.machines:
        return {"machine"}
    changes = [
        (action.sent_at, action.answered_at, "machine" if action.name == "model" else "person")
        for action in done(session, "model", "hand_back", seat=seat)
    ]
    changes += [
        (at - _ROUNDING, at + _ROUNDING, "machine") for at in automatic_replacements(session, seat)
    ]
    changes = [(-inf, -inf, "person"), *sorted(changes)]
    ends = [latest for _, latest, _ in changes[1:]] + [inf]
    return {
        holder
        for (earliest, _, holder), end in zip(changes, ends, strict=True)
        if earliest <= until and since <= end
    }


def lost_seat_at(session, person):
    """When their seat went to the next recruit, if it did."""
    codes = {sight.code for sight in person.sights}
    reuses = (row for row in events(session, "seat_reused") if row["participant_code"] in codes)
    return next((moment(row["at"]) for row in reuses), None)


def last_holders(session):
    """The people whose forms should be in the data: all but those whose seat was used again."""
    return [person for person in session.people if not lost_seat_at(session, person)]
