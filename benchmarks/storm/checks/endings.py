"""Whether a session ended, for each seat and each person."""

from benchmarks.storm.timeline import done

_CODE_SETTINGS = {
    "finished": "llm_code_finished",
    "declined": "llm_code_no_consent",
    "screened_out": "llm_code_screened_out",
    "left": "llm_code_left",
    "replaced": "llm_code_replaced",
    "turned_away": "llm_code_unmatched",
}
#: The beauty contest's own column has words of its own.
_STATUSES = {"no_consent": "declined", "failed_quiz": "screened_out", "absent": "left"}


def is_at_rest(session):
    return not _unfinished_seats(session)


def _unfinished_seats(session):
    """Online, a group for which too few came or consented never begins."""
    unused = {"not arrived", "waits for a person"} if session.settings["llm_online"] else set()
    size, took_no_part = session.group_size, ("declined", "never_came", "turned_away")
    return [
        seat
        for first in range(0, session.size, size)
        if not all(
            seat["state"] in unused or (unused and seat.get("ending") in took_no_part)
            for seat in session.seats[first : first + size]
        )
        for seat in session.seats[first : first + size]
        if seat["state"] != "finished"
    ]


def it_ended(session):
    """Every seat finished, everyone who stayed reached a last page, nobody got an error page,
    and each ending fits what the person did.
    """
    for seat in _unfinished_seats(session):
        yield f"seat {seat['number']} is still on {seat['page']}: {seat['state']}"
    for person in session.people:
        last = person.sights[-1] if person.sights else None
        if not person.has_left and not (last and last.kind == "end"):
            place = last and (last.name or last.kind)
            yield f"{person.label} stayed, and got no further than {place}"
        for error in sorted(set(person.errors)):
            yield f"{person.label}: {error}"
    people = {person.label: person for person in session.people}
    for row in session.exports["payments"]:
        label, ending = row["label"], row["ending"]
        if not ending:
            yield f"{label} has no ending on the payment list"
        elif label in people and not _fits(session, ending, people[label]):
            yield f"{label} is listed as {ending}, which is not what they did"


def each_has_one_ending(session):
    """The console and every file give the ending whose completion code the person was shown."""
    pages = {person.label: person.last_look for person in session.people}
    for row in session.exports["payments"]:
        label, page = row["label"], pages.get(row["label"])
        stated = list(_endings_of(session, row))
        if page:
            stated.insert(0, ("their last page", _ending_shown(session, page)))
        if len({ending for _, ending in stated}) > 1:
            places = ", ".join(f"{ending!r} in {place}" for place, ending in dict.fromkeys(stated))
            yield f"{label} has {places}"
        if (count := sum(place == "the history" for place, _ in stated)) > 1:
            yield f"{label} has ended {count} times in the history"


def _ending_shown(session, page):
    """Someone who came too late is the only one to get no code."""
    codes = {session.settings[setting]: ending for ending, setting in _CODE_SETTINGS.items()}
    words = page.completion.replace(".", " ").split()
    return next((codes[word] for word in words if word in codes), "never_came")


def _endings_of(session, payment):
    yield "the payment list", payment["ending"]
    if not (code := payment["participant_code"]):
        return
    exports = session.exports
    numbers = set()
    for row in exports["app"]:
        if row["participant.code"] == code:
            numbers.add(int(row["participant.id_in_session"]))
            yield "the app export", row["participant.ending"]
    for file in ("tidy", "decisions"):
        for row in exports[file]:
            if row["participant_code"] == code:
                yield f"the {file} export", row["ending"]
                if "status" in row:
                    yield "the game's status", _STATUSES.get(row["status"], row["status"])
    yield from (("the console", s["ending"]) for s in session.seats if s["number"] in numbers)
    history = [row for row in exports["standing"] if row["participant_code"] == code]
    ended = [row["detail"] for row in history if row["event"] == "ended"]
    has_come = any(row["event"] == "came" for row in history)
    yield from (("the history", ending) for ending in ended or [""] * has_come)


def _fits(session, ending, person):
    sent = {item for form in person.forms for item in form.values.items()}
    has_declined = bool(sent & {("consent", "False"), ("consents", "False")})
    had_a_page = any(sight.kind in ("form", "wait") for sight in person.sights)
    if ending == "declined":
        return has_declined or _let_consent_lapse(session, person)
    if ending == "never_came":
        if person.is_recruit and any(sight.kind == "end" for sight in person.sights):
            return False  # a recruit who is shown an ending is owed a code
        return not had_a_page and bool(
            {"arrives_late", "never_comes", "leaves_the_lobby"} & {*person.mishaps}
        )
    if ending == "turned_away":
        return not had_a_page
    return had_a_page or ending != "finished"


def _let_consent_lapse(session, person):
    """Silence is no consent either. The other checks see to it that they had had their time."""
    asked = [sight for sight in person.sights if sight.name == "Consent"]
    codes = {sight.code for sight in person.sights}
    for row in session.exports["decisions"]:
        is_theirs = row["participant_code"] in codes and row["page"] == "Consent"
        if is_theirs and done(session, "advance", seat=int(row["id_in_session"])):
            asked += person.sights[-1:]  # the experimenter moved them on before they saw it
    return bool(asked) and not any(
        (row["participant_code"], row["page"], row["decided_by"])
        == (asked[0].code, "Consent", "human")
        for row in session.exports["decisions"]
    )
