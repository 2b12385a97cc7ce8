"""The storm's check of who is credited with a decision, on pages from around a handover."""

import pytest

from benchmarks.storm.checks.sentences import credit_was_due
from benchmarks.storm.page import Page
from benchmarks.storm.records import Form
from tests.storm.clean_session import MODEL, PERSON, at, clean_session, sight

ANN, BOB = 0, 1
OFFERS = "The Proposer offers you <b>{} of the 100 coins</b>."


def faults(reader, index, html):
    """Ann has offered 40 on page 1, traded in period 1 and chosen 33. Nobody has sent 37."""
    session = clean_session()
    person = session.people[reader]
    for page, values in (({"period": 1}, {"action_1": "buy"}), ({}, {"choice": "33"})):
        form = Form(sight(1, "form", "ann", "Any", 2, **page), values, at(2), at(2.1), True)
        session.people[ANN].forms.append(form)
    url = f"/p/{person.label.lower()}/app/Shown/{index}"
    person.sights.append(Page(url, 200, f"<p>{html}</p>", at(45), at(45.1)).sight)
    return list(credit_was_due(session))


@pytest.mark.parametrize(
    ("reader", "html"),
    [
        (ANN, "You offered 40"),
        (ANN, "In your place, an AI language model offered 37"),
        (BOB, f"{PERSON} {OFFERS.format(40)}"),
        (BOB, f"{PERSON} {OFFERS.format(37)} This offer was made by an AI language model."),
        (BOB, f"{MODEL} {OFFERS.format(40)} This offer was made by a person."),
        (ANN, "In period 1, you chose Buy. In period 2, in your place the computer chose Sell."),
        (ANN, "Your number 33 Result Number 37 Chosen in your place"),
    ],
)
def test_true_credit_passes(reader, html):
    assert faults(reader, 3, html) == []


@pytest.mark.parametrize(
    ("reader", "index", "html", "credited"),
    [
        (ANN, 3, "You offered 37", "person"),
        (ANN, 7, "You offered 40", "person"),
        (ANN, 3, "In your place, an AI language model offered 40", "machine"),
        (BOB, 3, f"{PERSON} {OFFERS.format(37)}", "person"),
        (BOB, 3, f"{MODEL} {OFFERS.format(40)}", "machine"),
        (BOB, 3, "You were offered 40. This offer was made by a computer rule.", "machine"),
        (BOB, 3, f"{PERSON} You were sent 7 points.", "person"),
        (ANN, 3, "In period 2, you chose Sell", "person"),
        (ANN, 3, "In period 1, an AI language model chose in your place", "machine"),
        (ANN, 3, "Your number 37 Result", "person"),
        (ANN, 3, "Number 33 Chosen in your place", "machine"),
    ],
)
def test_false_credit_is_found(reader, index, html, credited):
    [fault] = faults(reader, index, html)
    assert f"credited a {credited}" in fault
