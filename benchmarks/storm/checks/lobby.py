"""What the lobby did with each recruit, judged by what they and the others were shown."""

from itertools import takewhile

from benchmarks.storm.timeline import done, events, holders, moment, own_seconds, seat_of

#: The lobby's roll call, and the time between two of its page's requests, with a little to spare.
_ROLL_CALL, _POLL = 10, 3


def the_lobby_was_fair(session):
    """Nobody was turned away from a seat that they could have had, or waited while a machine
    got one.

    Nobody was seated beside a closed tab or in a closed room. Each wait page named a limit, and the
    lobby kept to its own.
    """
    if not session.settings["llm_online"]:
        return
    for person in session.people:
        yield from _waits_beyond_the_stated_time(session, person)
        if any(sight.kind == "wait" and sight.limit is None for sight in person.sights):
            yield f"a wait page of {person.label} named no limit"
        if answer := _answer(person):
            judge = _seated_badly if answer.code else _refused_badly
            yield from judge(session, person, answer)


def _queue(person):
    return list(takewhile(lambda sight: sight.kind == "lobby", person.sights))


def _answer(person):
    """Their first page that is not the lobby."""
    return next((sight for sight in person.sights if sight.kind != "lobby"), None)


def _since(person):
    """The lobby decided on them after this time."""
    return (_queue(person) or [_answer(person)])[-1].asked_at


def _was_waiting(person, since, until):
    """Whether they asked without a break through that time, and were still told to wait."""
    queue = _queue(person)
    is_away = any(a <= until and since - _ROLL_CALL <= (b or until) for a, b in person.absences[1:])
    return bool(queue) and queue[0].seen_at < since and until < queue[-1].asked_at and not is_away


def _waits_beyond_the_stated_time(session, person):
    overdue = [sight for sight in _queue(person) if sight.limit == 0]
    if overdue and not done(session, "add_time"):
        returns = [to for _, to in person.absences if to and to < overdue[-1].asked_at]
        since = max([overdue[0].seen_at, *returns])
        if (seconds := own_seconds(session, since, overdue[-1].asked_at)) > _ROLL_CALL + _POLL:
            yield f"{person.label} still waited {seconds:.0f} s after the time that was stated"


def _cohort(session, seat):
    first = (seat - 1) // session.group_size * session.group_size + 1
    return {*range(first, first + session.group_size)} - {*session.machines}


def _seated_badly(session, person, answer):
    since, seat = _since(person), seat_of(session, answer.code)
    if any(close.answered_at < since for close in done(session, "close_room")):
        yield f"{person.label} was seated after the room had closed"
    if seat is None:
        return
    for other in session.people:
        theirs = _answer(other)
        beside = theirs and theirs.code and seat_of(session, theirs.code)
        is_partner = other is not person and beside in _cohort(session, seat) - {seat}
        if is_partner and _is_a_closed_tab(session, other, theirs.code, since, answer.seen_at):
            yield f"{person.label} was seated beside {other.label}, who had gone"
    fills = [moment(row["at"]) for row in events(session, "held_by") if _is_a_fill(session, row)]
    for at in (at for at in fills if since <= at <= answer.seen_at):
        for other in (other for other in session.people if _was_waiting(other, at, at)):
            yield f"a machine took a person's seat while {other.label} waited for one"


def _is_a_fill(session, row):
    """The lab itself gave a machine a seat that nobody had begun."""
    return row["page_index"] == "0" and not done(session, "model", seat=int(row["id_in_session"]))


def _is_a_closed_tab(session, person, code, since, until):
    left_at = next((began for began, to in person.absences if to is None), None)
    enough = session.settings["llm_away_seconds"] + _POLL
    if left_at is None or own_seconds(session, left_at, since) < enough:
        return False
    is_over = any(
        row["participant_code"] == code and moment(row["at"]) <= until
        for row in events(session, "ended", "seat_reused")
    )
    return not is_over and holders(session, seat_of(session, code), since, until) == {"person"}


def _refused_badly(session, person, answer):
    """Some cohort had never been used, and there were people enough for it, or machines."""
    if answer.refusal == "closed":
        if not any(close.sent_at <= answer.seen_at for close in done(session, "close_room")):
            yield f"{person.label} was told that the study had closed, and it had not"
        return
    used = {int(row["id_in_session"]) for row in events(session, "came", "held_by")}
    used |= {seat["number"] for seat in session.seats if seat["state"] != "not arrived"}
    cohorts = [_cohort(session, seat) for seat in range(1, session.size + 1)]
    sizes = [len(cohort) for cohort in cohorts if not cohort & used]
    if not (answer.refusal and sizes):
        return
    since, until = _since(person), answer.seen_at
    there = 1 + sum(_was_waiting(other, since, until) for other in session.people)
    has_slept = any(a <= until and since <= (b or until) for a, b in person.absences[1:])
    if session.settings["llm_lobby_then"] == "fill" or (there >= min(sizes) and not has_slept):
        yield f"{person.label} was turned away, and could have had a seat"
