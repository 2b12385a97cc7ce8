import math

import pytest

APP = "herding_market"
PHONE = {"viewport": {"width": 360, "height": 740}}
QUIZ = ["I gain 40 lire", "I lose 60 lire", "My trade only", "When the value is 0"]


def on(tab, title):
    tab.get_by_role("heading", name=title, exact=True).wait_for()
    tab.wait_for_load_state()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return tab


def press_next(tab):
    # The next page may be a wait page that leaves at once, so its address is not awaited.
    address = tab.url
    tab.get_by_role("button", name="Next").click()
    tab.wait_for_url(lambda url: url != address)


def choose(tab, question, answer):
    tab.get_by_role("radiogroup").nth(question).get_by_label(answer, exact=True).check()


def model_answer(call):
    if "action_1" in call.schema["properties"]:
        reasons = {f"action_{n}_explanation": "A scripted reason." for n in (1, 2)}
        return reasons | {"action_1": "Buy", "action_2": "Sell"}
    return None


def headers(session):
    files = {f"{APP}_custom": "/api/export_app_custom", APP: "/api/export_app"}
    return [session.text(path, app=APP).splitlines()[0] for path in files.values()]


def test_two_people_and_six_models_play_the_full_protocol(lab, loopback, open_tab, screenshot):
    loopback.answer = model_answer
    with lab.server("serve") as server:
        session = server.create(
            f"{APP}_lab", 8, seed=3, llm_seats="3-8", llm_model="openai:stand-in,anthropic:stand-in"
        )
        desktop, phone = open_tab(session.link(1)), open_tab(session.link(2), **PHONE)

        def both(title, name=None):
            for tab, suffix in ((desktop, ""), (phone, "_phone")):
                yield on(tab, title)
                if name:
                    screenshot(tab, f"herding_{name}{suffix}")
                press_next(tab)

        def play_market(periods, name):
            for period in range(1, periods + 1):
                shot = f"{name}_{period}" if period in (1, periods) else None
                for tab in both(f"Period {period} of {periods}", shot):
                    assert tab.locator(".market-history tbody tr").count() == period - 1
                    assert tab.locator(".market-chart circle").count() == period
                    choose(tab, 0, "Buy")
                    choose(tab, 1, "Buy" if tab is desktop else "No trade")
            return [
                float(t.inner_text("#lire")) for t in both("Result of the market", f"{name}_end")
            ]

        for tab in both("Consent", "consent"):
            choose(tab, 0, "I agree")
        for tab in both("Instructions", "instructions"):
            assert "1 is a person and 6 are AI language models" in tab.inner_text("form")
        for tab in both("Check of understanding", "quiz"):
            for number, answer in enumerate(QUIZ):
                choose(tab, number, QUIZ[0] if tab is phone and number == 1 else answer)
        for tab in both("Your answers", "quiz_results"):
            assert ("All your answers were right" in tab.inner_text("form")) == (tab is desktop)
        play_market(2, "practice")
        first = play_market(8, "first")
        for tab in both("New instructions", "new_instructions"):
            assert "The market maker is unsure" in tab.inner_text("form")
        second = play_market(8, "second")
        totals = [tab.inner_text("#total") for tab in both("Your payment", "payment")]
        for tab in both("About you", "survey"):
            if tab is desktop:
                tab.get_by_label("How old are you?").fill("31")
                tab.get_by_label("Market analyst").check()
        assert [on(tab, "Thank you").inner_text("#total") for tab in (desktop, phone)] == totals
        screenshot(phone, "herding_goodbye_phone")

        rows = session.tidy(APP)
        assert len(rows) == 8 * 18
        columns = ("decided_by", "behaviour", "quiz_passed", "age", "job")
        for index, expected in enumerate(
            [
                ("human", "cascade_trading", "1", "31", "Market analyst"),
                ("human", "partial_rational", "0", "", ""),
                ("llm", "rational", "0", "", ""),
            ]
        ):
            assert {tuple(row[c] for c in columns) for row in rows[index::8]} == {expected}
        assert [(row["treatment"], row["market"], row["practice"]) for row in rows[::8]] == [
            *[("I", "-1", "1")] * 2,
            *[("I", "1", "0")] * 8,
            *[("II", "2", "0")] * 8,
        ]
        for index, total in enumerate(totals):
            lire = sum(float(row["payoff"]) for row in rows[index::8])
            assert lire == pytest.approx(first[index] + second[index], abs=0.01)
            assert total == f"£{math.ceil(round(7000 + 100 * lire / 3, 4)) / 100:.2f}"

        for config in (APP, f"{APP}_models"):
            assert headers(server.create(config, 2, traders=2, periods=1)) == headers(session)


def test_a_market_can_be_played_by_keyboard_alone(lab, open_tab, screenshot):
    with lab.server("serve") as server:
        labels = {"good_signal": "red", "bad_signal": "green"}
        session = server.create(APP, 2, traders=2, periods=1, llm_seats="2", **labels)
        tab = open_tab(session.join_url)
        for title, keys in [
            ("Instructions", ["Tab"]),
            ("Period 1 of 1", ["Tab", "Space", "Tab", "ArrowDown", "Tab"]),
            ("Result of the market", ["Tab"]),
        ]:
            on(tab, title)
            for key in keys:
                tab.keyboard.press(key)
            if title == "Period 1 of 1":
                screenshot(tab, "herding_keyboard")
                assert tab.get_by_role("radiogroup", name="If your signal is red").count() == 1
            tab.keyboard.press("Enter")
        on(tab, "Your payment")
        row = session.tidy(APP)[0]
        assert (row["action_good"], row["action_bad"]) == ("buy", "sell")
