"""What pages said about partners and decisions, against who held the seats and what was sent."""

import re
from collections import Counter
from functools import partial

from benchmarks.storm.checks.reading import decisions_by_page, plain, where
from benchmarks.storm.timeline import (
    events,
    holders,
    last_holders,
    moment,
)

#: A round shows an offer, or an amount sent, at most so many pages after the one that asked for it.
_PAGES_AFTER_AN_OFFER = 4


def sentences_were_true(session):
    """What a page said about partners was true when its form was taken, and is in the export."""
    stored = decisions_by_page(session)
    for person in last_holders(session):
        for form in person.forms:
            rows = stored.get((form.page.code, form.page.index), [])
            if not (form.acknowledged and rows and rows[0]["decided_by"] == "human"):
                continue
            for sentence in form.page.told:
                if not _was_true(session, rows[0], sentence, form.sent_at, form.answered_at):
                    yield f"{where(person, form.page)} said, falsely: {sentence}"
                if sentence not in (exported := rows[0]["told_about_others"]):
                    yield f"{where(person, form.page)} said {sentence!r}; exported: {exported!r}"


def _was_true(session, decision, sentence, since, until):
    seat = int(decision["id_in_session"])
    first = (seat - 1) // session.group_size * session.group_size + 1
    others = {
        other: holders(session, other, since, until)
        for other in range(first, first + session.group_size)
        if other != seat
    }
    said = _counts_in(sentence)
    if "meant for" in sentence or sentence.startswith("Every place"):
        meant = [held for other, held in others.items() if other not in session.machines]
        fewest, most = meant.count({"machine"}), sum("machine" in held for held in meant)
        return not said["rule"] and fewest <= said["machine"] <= most
    # A seat may go uncounted if its part has ended, or if it is never asked again.
    gone = {
        int(row["id_in_session"])
        for row in events(session, "ended")
        if row["detail"] not in ("finished", "replaced") and moment(row["at"]) <= until
    }
    gone |= others.keys() - {
        int(row["id_in_session"])
        for row in session.exports["decisions"]
        if int(row["round_number"]) >= int(decision["round_number"])
    }
    return not said["rule"] and all(
        sum(held == {kind} and other not in gone for other, held in others.items())
        <= said[kind]
        <= sum(kind in held for held in others.values())
        for kind in ("person", "machine")
    )


def _counts_in(sentence):
    counts = Counter()
    kinds = {"person": "a person|people", "machine": "an AI|AI", "rule": "a computer|computer"}
    for kind, words in kinds.items():
        subject = r"(\d+)?(?: participants?| places meant for [\w ]+?)?"
        if found := re.search(rf"{subject} (?:is|are) (?:now taken by )?(?:{words})", sentence):
            counts[kind] = int(found[1] or 1)
    return counts


def credit_was_due(session):
    """No page credits a person with a decision that they never sent, or a machine with one that
    a person did send.

    What people sent is the evidence. The lab's record gives only each code's seat.
    """
    rows = [*session.exports["standing"], *session.exports["decisions"]]
    seats = {r["participant_code"]: int(r["id_in_session"]) for r in rows if r["id_in_session"]}
    for person in last_holders(session):
        for sight in (sight for sight in person.sights if sight.code in seats):
            for words, seat, is_a_persons, fits in _credits(session, sight, seats[sight.code]):
                makers = [
                    (one, form)
                    for one in last_holders(session)
                    for form in one.forms
                    if seats.get(form.page.code) == seat and form.values and fits(form)
                ]
                # Others are not told who has handed a decision over.
                may_be_delegated = seat != seats[sight.code] and any(
                    seats.get(code) == seat and 0 < sight.index - index <= _PAGES_AFTER_AN_OFFER
                    for one in session.people
                    for code, index in one.delegations
                )
                if is_a_persons and not (makers or may_be_delegated):
                    yield f"{where(person, sight)} credited a person, who never sent it: {words}"
                if not is_a_persons and any(_stood(session, seat, *made) for made in makers):
                    yield f"{where(person, sight)} credited a machine with a person's: {words}"


def _credits(session, sight, own_seat):
    """The words, the seat, whether they credit a person, and a test for that decision's form."""
    for words in sight.credits:
        if not (number := re.search(r"\d[\d.]*", words)):
            continue
        fits, seat = partial(_is_that_decision, session, sight, words, plain(number[0])), own_seat
        if re.match("offers you|were ", words):
            # Unless the page says who made it, it stands as the present partner's.
            said = [each for each in sight.credits if each.startswith(("This", "In this"))]
            said += [each for each in sight.told if each.startswith("The other participant is")]
            if said:
                yield f"{words}. {said[0]}", seat - 1, "a person" in said[0], fits
        else:
            yield words, seat, bool(re.match(r"You |Your |In period \d+, you ", words)), fits


def _is_that_decision(session, sight, words, number, form):
    pages_ago, values = sight.index - form.page.index, form.values
    if "period" in words:
        # A period has two pages, and an earlier market has the same periods.
        most = 2 * (session.settings.get("periods", 8) - number + 1)
        return 0 < pages_ago <= most and form.page.period == number
    if words.startswith("Your number"):
        return pages_ago > 0 and plain(values.get("choice")) == number
    if words.startswith("Number"):
        # The last page lists every contest, and two may have the same number.
        is_this_contest = 0 < pages_ago <= 3 and sight.name != "Payment"
        return is_this_contest and plain(values.get("choice")) == number
    amount = plain(values.get("offer", values.get("sent")))
    return 0 < pages_ago <= _PAGES_AFTER_AN_OFFER and amount == number


def _stood(session, seat, person, form):
    """Whether this form must have been the decision, with no machine able to come before it."""
    return (
        form.acknowledged
        and [form.page.code, form.page.index] not in person.delegations
        and holders(session, seat, form.page.asked_at, form.answered_at) == {"person"}
    )
