import re

from herding_market import analysis
from tests.reports.planted import trade, write
from tests.support.person import Person


def test_numbers_have_a_comma_for_people_and_a_point_for_programs(lab, open_tab):
    with lab.server() as server:
        market = server.create("herding_market", 2, traders=2, periods=3, llm_language="de")
        trader = Person(market.link(1)).submit()
        assert "Der Preis beträgt 50,00 Lire." in trader.text
        assert re.search(r'<circle cx="\d+\.\d" cy="\d+\.\d"', trader.response.text)

        settings = {"rounds": 1, "decimals": 1, "quiz": False, "llm_language": "de"}
        session = server.create("beauty_contest_repeated", 2, **settings)
        people = [Person(session.link(n)).submit(consents=True).submit().submit() for n in (1, 2)]
        people[1].submit(choice="0,5")
        tab = open_tab(session.link(1), locale="en-GB")
        tab.click(".contest-calculator summary")
        for key in ["1", "2", ",", "5", "×1/2"]:
            tab.click(f'[data-key="{key}"]')
        assert tab.get_by_label("Rechnung").input_value() == "6,25"
        tab.keyboard.press("Escape")
        tab.get_by_label("Ihre Zahl").press_sequentially("12,5")
        tab.click(".otree-btn-next")
        assert "Durchschnitt der 2 Zahlen6,5" in people[1].wait_for("Feedback").text
        assert [row["choice"] for row in session.tidy("beauty_contest")] == ["12.5", "0.5"]


def test_topics_leave_out_reasons_in_other_languages(tmp_path):
    rows = [trade("buy", "sell", reasoning="price value signal", llm_language="off")] * 12
    rows += [trade("buy", "sell", reasoning="der Preis und das Signal", llm_language="de")] * 12
    texts = analysis.passages(analysis.load(write(tmp_path / "h.csv", rows)))
    assert len(texts) == 24
    assert set(analysis.topics(texts).words.columns) == {"price", "value", "signal"}
