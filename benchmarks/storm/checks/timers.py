"""Whether those who lost a decision or a seat had used up time of their own."""

from math import inf

from benchmarks.storm.timeline import (
    automatic_replacements,
    done,
    events,
    last_holders,
    lost_seat_at,
    moment,
    own_seconds,
    seat_of,
)

#: The lab notes that it is alive about once a second, so it cannot time an outage more finely.
_CLOCK_SLACK = 2


def nobody_is_charged_for_an_outage(session):
    """Whoever was timed out, replaced or lost their seat had used up time of their own, to
    within 2 s.
    """
    owners = {sight.code: person for person in last_holders(session) for sight in person.sights}
    for row in session.exports["decisions"]:
        code, index = row["participant_code"], int(row["page_index"])
        is_timeout = row["seat"] == "human" and row["missing_reason"] in ("timeout", "absent")
        if (
            is_timeout
            and code in owners
            and not ran_out_of_time(session, owners[code], code, index)
        ):
            yield (
                f"{owners[code].label} had time left on {row['page']} (page {index}), "
                f"which is stored as {row['missing_reason']}"
            )
    for row in events(session, "held_by"):
        person, at = owners.get(row["participant_code"]), moment(row["at"])
        seat = int(row["id_in_session"])
        if person and at in automatic_replacements(session, seat):
            limit = session.settings["llm_replace_after"] or inf
            if (idle := _idle_seconds(session, person, seat, at)) < limit - _CLOCK_SLACK:
                yield f"{person.label} was replaced after {idle:.0f} s of their own time"
    for person in session.people:
        if (lost_at := lost_seat_at(session, person)) and not _had_gone(session, person, lost_at):
            yield f"the seat of {person.label} was given away while they were there"


def _had_gone(session, person, at):
    """Their part had ended, or they had had no page open for as long as the session allows."""
    code = next(sight.code for sight in person.sights if sight.code)
    endings = [row for row in events(session, "ended") if row["participant_code"] == code]
    if any(row["detail"] in ("declined", "screened_out") for row in endings):
        return True
    # A seat that a recruit waits for is also lost by keeping a partner waiting for the limit.
    seat, limit = seat_of(session, code), _limit(session)
    if _idle_seconds(session, person, seat, at) >= limit - _CLOCK_SLACK:
        return True
    enough = session.settings["llm_away_seconds"] - _CLOCK_SLACK
    return any(
        own_seconds(session, min(to or at, at), at) <= _CLOCK_SLACK
        and own_seconds(session, since, at) >= enough
        for since, to in person.absences
    ) or any(form.timed_out for form in person.forms)


def _limit(session):
    return session.settings["llm_replace_after"] or session.settings["llm_wait_seconds"]


def ran_out_of_time(session, person, code, index):
    sights = [sight for sight in person.sights if sight.code == code]
    # A page that says that their part has ended is not the last if the seat is handed back.
    later = (s for s in sights if s.index > index or (s.kind == "end" and s is sights[-1]))
    moved_on = next((s.seen_at for s in later), inf)
    answers = [
        form.answered_at
        for form in person.forms
        if (form.page.code, form.page.index) == (code, index) and form.acknowledged
    ]
    if first := next((s for s in sights if s.index == index and s.kind == "form"), None):
        used = own_seconds(session, first.asked_at, min([moved_on, *answers]))
        allowed = first.seconds_left if first.seconds_left is not None else first.limit
        # A page without a timer counts from when they came to it, which may be before they saw it.
        came = first.asked_at if first.seconds_left is not None else _came_at(person, first)
        used += own_seconds(session, came, first.asked_at)
        return allowed is not None and used >= allowed - _CLOCK_SLACK
    # They never saw the page, which is their own doing only if they were away.
    before = max((s.asked_at for s in sights if s.index < index and s.kind != "end"), default=0)
    return any(since <= moved_on and before <= (to or inf) for since, to in person.absences)


def _came_at(person, sight):
    earlier = (s.asked_at for s in person.sights if s.index < sight.index and s.kind != "end")
    return max(earlier, default=sight.asked_at)


def _idle_seconds(session, person, seat, at):
    """Their own time since they last got any further, or got their seat back."""
    reached = {}
    for sight in person.sights:
        if sight.seen_at <= at and sight.kind in ("form", "wait"):
            reached.setdefault(sight.index, sight.asked_at)
    # The lab's count starts when a form is stored, which is before the next page is asked for.
    sent = [form.sent_at for form in person.forms if form.acknowledged and form.answered_at <= at]
    latest = max(reached.values(), default=0)
    waits = [s.seen_at for s in person.sights if s.kind == "wait" and s.seen_at <= latest]
    since = latest if max(waits, default=0) > max(sent, default=0) else max(sent, default=latest)
    returns = [a.sent_at for a in done(session, "hand_back", seat=seat) if a.sent_at < at]
    return own_seconds(session, max([since, *returns]), at)
