"""What people sent, against what is stored."""

import json
from collections import defaultdict

from benchmarks.storm.checks.reading import decisions_by_page, plain, where
from benchmarks.storm.checks.timers import ran_out_of_time
from benchmarks.storm.timeline import (
    done,
    events,
    holders,
    lost_seat_at,
    moment,
)


def forms_are_stored(session):
    """Each acknowledged form is stored once, with the values sent, unless its page had already
    ended.

    Nothing else is stored as a person's.
    """
    stored = decisions_by_page(session)
    for (code, index), rows in stored.items():
        if len(rows) > 1:
            yield f"page {index} of {code} is stored {len(rows)} times"
    sent = defaultdict(list)
    for person in session.people:
        if lost_at := lost_seat_at(session, person):
            yield from _lost_with_the_seat(session, person, lost_at)
            continue
        for form in person.forms:
            place = (form.page.code, form.page.index)
            sent[place].append(form)
            if not (form.acknowledged and form.values):
                continue
            page, row = where(person, form.page), stored.get(place, [None])[0]
            if row is None:
                yield f"{page} was acknowledged, and is not in the data"
            elif row["decided_by"] != "human" and not _was_overtaken(session, person, form, row):
                how = row["missing_reason"] or row["decided_by"]
                yield f"{page} was acknowledged, and is stored as {how}"
    for place, (row, *_) in stored.items():
        if row["decided_by"] == "human" and not sent[place]:
            yield f"{row['page']} of {place[0]} is stored as a person's, and nobody sent it"
        elif row["decided_by"] == "human":
            yield from _changed_values(session, row, sent[place])
        elif _is_delegated(row) and not any(list(place) in p.delegations for p in session.people):
            yield f"a model decided {row['page']} of {place[0]}, and nobody handed it over"


def a_reload_spends_nothing(session):
    """A form that a browser sent again at a reload never became the person's decision."""
    stored = decisions_by_page(session)
    for person in session.people:
        for reload in person.reloads:
            place = (reload.page.code, reload.page.index)
            is_theirs = any(row["decided_by"] == "human" for row in stored.get(place, ()))
            later = (form.page for form in person.forms if form.sent_at >= reload.answered_at)
            if is_theirs and place not in {(page.code, page.index) for page in later}:
                yield f"{where(person, reload.page)} was decided by a reload"


def _is_delegated(row):
    return (row["seat"], row["decided_by"]) == ("human", "llm")


def _lost_with_the_seat(session, person, lost_at):
    """A seat that is used again is cleared, and the record of that keeps its answers."""
    (reuse,) = (row for row in events(session, "seat_reused") if moment(row["at"]) == lost_at)
    kept = json.loads(reuse["detail"])
    for form in person.forms:
        code, index = form.page.code, form.page.index
        is_in_time = form.acknowledged and form.answered_at < lost_at
        is_missing = is_in_time and form.values and str(index) not in kept
        if is_missing and not ran_out_of_time(session, person, code, index):
            yield f"{where(person, form.page)} was acknowledged, and was lost with the seat"


def _was_overtaken(session, person, form, row):
    """oTree also redirects a form whose page has ended: by its timer, by hand, or by a stand-in."""
    seat = int(row["id_in_session"])
    if _is_delegated(row):
        return [form.page.code, form.page.index] in person.delegations
    if row["missing_reason"] == "advanced":
        return any(a.sent_at <= form.answered_at for a in done(session, "advance", seat=seat))
    if row["seat"] != "human":
        return "machine" in holders(session, seat, form.page.asked_at, form.answered_at)
    return row["missing_reason"] in ("timeout", "absent") and ran_out_of_time(
        session, person, form.page.code, form.page.index
    )


def _changed_values(session, decision, forms):
    code, round_number = decision["participant_code"], decision["round_number"]
    attempts = [
        int(row["page_index"])
        for row in session.exports["decisions"]
        if (row["participant_code"], row["round_number"], row["page"])
        == (code, round_number, decision["page"])
    ]
    if int(decision["page_index"]) < max(attempts):
        return  # a quiz keeps its last attempt only
    rows = [
        row
        for row in session.exports["app"]
        if (row["participant.code"], row["subsession.round_number"]) == (code, round_number)
    ]
    form = next((form for form in forms if form.acknowledged), forms[-1])
    for name, value in form.values.items():
        cells = [row.get(f"player.{name}", row.get(f"group.{name}")) for row in rows]
        if list(map(plain, cells)) != [plain(value)]:
            yield f"{code} sent {name}={value!r} in round {round_number}; the export has {cells}"
