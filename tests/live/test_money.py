"""One amount for each person, on their page and in every file, whatever the currency."""

import re

from tests.support.answers import columns
from tests.support.person import Person

EURO = """
from otree.api import DecimalUnit

class Euro(DecimalUnit):
    storage_places, input_places, output_min_places, output_max_places = 4, 2, 2, 2
    input_unit_label = "€"

    @staticmethod
    def output(formatted, raw):
        return f"{formatted} €"
"""
OWN_APP = """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "own", None, 1

class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer): pass

def creating_session(subsession):
    for player, payoff in zip(subsession.get_players(), [2.125, 2.121, -2.125]):
        player.payoff = cu(payoff)

class Paid(Page): pass

page_sequence = [Paid]
"""
OWN_PAGE = """{{ block content }}
<p id="total">{{ participant.payoff_plus_participation_fee() }}</p>
{{ endblock }}"""
MIXED = {"quiz": False, "llm_model": "baseline:equilibrium"}


def total_of(person):
    return re.search('id="total">([^<]*)', person.response.text)[1]


def keep(session, coins):
    return Person(session.join_url).submit().submit(offer=100 - coins).wait_for("Results").submit()


def test_a_part_of_a_cent_goes_to_the_participant(server):
    # As a float, the first product is a little less than 1.005.
    for coins, value, total in ((67, 0.015, "6.01"), (51, 0.012, "5.62"), (70, 0.1, "12.00")):
        session = server.create("ultimatum_mixed", 2, coin_value=value, **MIXED)
        assert total_of(keep(session, coins)) == f"${total}"
        assert session.payments()[0]["total"] == session.tidy("ultimatum")[0]["owed"] == total
        assert session.per_app("ultimatum")[0]["participant.owed"] == total


def test_a_prize_in_yen_is_split_in_whole_yen(server):
    settings = {"tasks": "1", "contests": "GallP2/3", "paid_contests": "1", "min_seconds": 0}
    settings |= {"demographics": False, "quiz": False, "currency": "JPY", "participation_fee": 500}
    assert "whole JPY" in server.try_to_create("beauty_contest", 3, prize=2.5, **settings).text
    session = server.create("beauty_contest", 3, prize=100, **settings)
    people = [Person(session.link(n)).submit(consents="True").submit().submit() for n in (1, 2, 3)]
    for person in people:
        person.submit(choice=10)
    shown = [total_of(person.wait_for("Payment")) for person in people]
    assert sorted(shown) == ["533円", "533円", "534円"]
    assert [f"{row['total']}円" for row in session.payments()] == shown
    assert [f"{row['total_payment']}円" for row in session.tidy("beauty_contest")] == shown


def test_a_currency_unit_is_paid_as_otree_shows_it(lab):
    settings = (lab.folder / "settings.py").read_text("utf-8")
    settings = re.sub(r"(?m)^(USE_POINTS|REAL_WORLD_CURRENCY_CODE) = .*$", "", settings)
    lab.write("settings.py", f'{settings}\nCURRENCY_UNIT = "units.Euro"\n')
    lab.write("units.py", EURO)
    lab.write("own/__init__.py", OWN_APP)
    lab.write("own/Paid.html", OWN_PAGE)
    keys = {"participation_fee": 3, "currency": "ECU"}
    lab.add_config(name="own", app_sequence=["own"], num_demo_participants=3, **keys)
    with lab.server("serve") as server:
        session = server.create("own", 3)
        people = [Person(f"{session.join_url}?PROLIFIC_PID={n:024}") for n in range(4)]
        assert list(map(total_of, people)) == ["5.13 €", "5.12 €", "0.88 €", "3.00 €"]
        totals = [(total, "EUR") for total in ("5.13", "5.12", "0.88", "3.00")]
        assert columns(session.payments(), "total", "currency") == totals
        assert "14.13 €" in session.text(f"/SessionPayments/{session.code}")

        # A game that counts coins is not paid a euro for each.
        session = server.create("ultimatum_mixed", 2, currency="EUR", **MIXED)
        assert total_of(keep(session, 60)) == "€11.00"
        assert session.payments()[0]["total"] == "11.00"
