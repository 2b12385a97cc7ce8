"""What each person is owed, wherever it is stated."""

import re
from collections import Counter
from decimal import Decimal

from benchmarks.storm.checks.reading import plain


def pay_agrees(session):
    """The last page, the payment list and the exports give one amount.

    Nobody who never came is owed anything.
    """
    exports = session.exports
    listed = {row["label"]: row for row in exports["payments"] if row["label"]}
    for label, count in Counter(row["label"] for row in exports["payments"]).items():
        if label and count > 1:
            yield f"{label} is on the payment list {count} times"
    came = {person.label for person in session.people if person.sights}
    for row in exports["payments"]:
        total = Decimal(row["total"])
        if total and row["label"] not in came:
            yield f"{row['label'] or row['participant_code']} never came, and is owed {total}"
        if total != Decimal(row["fee"]) + Decimal(row["bonus"]):
            yield f"the fee and the bonus of {row['label']} do not add up to {total}"
        yield from _disagreeing_exports(exports, row)
    for person in session.people:
        if person.last_look:
            yield from _disagreeing_page(session, person, listed.get(person.label))


def the_manual_pays_what_pages_said(session):
    """Approving the ids on the Payments tab and pasting its files pays each recruit the amount
    on their last page, in the study that sent them.
    """
    recruits = {(p.study, p.label): p for p in session.people if p.is_recruit and p.sights}
    paid = Counter()
    for row in session.exports["prolific"]:
        paid[row["study"], row["id"]] += _amount(row["amount"])
    for study, label in paid.keys() - recruits.keys():
        yield f"{label} took no part in {study!r}, so Prolific refuses its payments"
    listed = {row["label"]: row["total"] for row in session.exports["payments"]}
    for key, person in recruits.items():
        # Someone whom no page has told an amount is due what the list says.
        due = (person.last_look and person.last_look.total) or listed.get(person.label, "")
        if paid[key] != _amount(due):
            yield f"{person.label} is due {due!r}, and Prolific pays them {paid[key]}"


def _amount(text):
    return Decimal(re.sub(r"[^-\d.]", "", text) or 0)


def _disagreeing_exports(exports, payment):
    columns = [
        ("app", "participant.code", "participant.owed"),
        *((file, "participant_code", "owed") for file in ("tidy", "decisions")),
        ("tidy", "participant_code", "total_payment"),
    ]
    for file, key, column in columns:
        rows = [row for row in exports[file] if row[key] == payment["participant_code"]]
        # Only the beauty contest has a column of its own for it.
        cells = {row[column] for row in rows if column != "total_payment" or column in row}
        if wrong := {cell for cell in cells if plain(cell) != plain(payment["total"])}:
            yield (
                f"{payment['label']} has {payment['total']} on the payment list, "
                f"and {column}={sorted(wrong)} in the {file} export"
            )


def _disagreeing_page(session, person, payment):
    page = person.last_look
    if payment is None:
        # A desk that comes after a machine took its seat is sent to the experimenter, unlisted.
        was_too_late = "arrives_late" in person.mishaps and not person.is_recruit
        if not was_too_late or any(s.code or s.total or s.completion for s in person.sights):
            yield f"{person.label} took part, and is not on the payment list"
        return
    # An app of the user's own need not show a finisher their pay.
    states_pay = page.total or session.exports["tidy"] or payment["ending"] != "finished"
    if states_pay and _amount(page.total) != Decimal(payment["total"]):
        yield f"{person.label} was shown {page.total!r}, and the list has {payment['total']}"
