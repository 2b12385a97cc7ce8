"""Whole sessions on a real server, which the tests of this file share."""

import json
import re
from itertools import count
from math import ceil

import pytest

from herding_market.draws import draw_market
from herding_market.rules import market_for
from tests.support.game_fields import FIELD_BY_LABEL
from tests.support.lab import Lab, wait_until
from tests.support.loopback import Loopback, Refusal
from tests.support.person import Person

APP = "herding_market"
SMALL = {"traders": 2, "periods": 2}
MODEL = "openai:stand-in"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("herding"), sends_field_names=False)
    # Not in production mode, so that pages carry oTree's debug panel too.
    with (
        Loopback(field_by_label=FIELD_BY_LABEL) as loopback,
        lab.server(env=loopback.env) as server,
    ):
        yield server, loopback


@pytest.fixture
def server(running):
    running[1].answer = None
    return running[0]


@pytest.fixture
def models(running):
    return running[1]


def finished(session, decisions):
    def rows_if_done():
        rows = session.tidy(APP)
        return len(rows) == decisions and all(row["executed"] for row in rows) and rows

    return wait_until(rows_if_done, "the end of the market")


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def drawn(seed, number=1, treatment="I", **options):
    return draw_market(seed, number, market_for(treatment), **(SMALL | options))


def seed_where(condition, **options):
    return next(seed for seed in count() if condition(drawn(seed, **options)))


def trade(person, good, bad):
    person.wait_for("Trade").submit(action_1=good, action_2=bad)


def prompts_of(session, seat):
    calls = [c for c in session.calls() if c["participant_code"] == session.codes[seat - 1]]
    return [call["messages"] for call in sorted(calls, key=lambda call: call["round_number"])]


def test_otree_test_plays_one_treatment_with_the_bayesian_trader(lab):
    run = lab.test(APP, 8, settings="treatment=II seed=3")
    rows = run.rows(f"{APP}_custom")
    assert len(rows) == 64
    assert set(cells(rows, "decided_by", "model", "treatment", "market", "rho", "mu")) == {
        ("baseline", "baseline:equilibrium", "II", "1", "0.15", "0.95")
    }
    assert set(cells(rows, "herding_optimal", "behaviour", "cascade")) == {
        ("0", "rational", ""),
        ("1", "cascade_trading", "optimal_herding"),
    }
    trades = [row for row in rows if row["selected"] == "1"]
    assert sorted(row["trader"] for row in trades) == list("12345678")
    history, market = "", market_for("II")
    for row in trades:
        assert (row["history"], float(row["price"])) == (history, float(market.price(history)))
        assert row["executed"] == row[f"action_{row['signal']}"]
        gain = int(row["value"]) - float(row["price"])
        assert float(row["payoff"]) == pytest.approx(gain if row["executed"] == "buy" else -gain)
        history += row["executed"][0]
    assert {float(row["payoff"]) for row in rows if row["selected"] == "0"} == {0}
    figures = ("expected_value_good", "expected_value_bad", "expected_payoff")
    assert [float(rows[0][column]) for column in figures] == [70, 30, 20]
    pence = {row["participant.code"]: row["participant.payoff"] for row in run.rows(APP)}
    for row in trades:
        assert float(pence[row["participant_code"]]) == ceil(
            round(float(row["payoff"]) * 100 / 3, 4)
        )


def test_draws_depend_on_the_seed_and_the_markets_number_alone(server):
    settings = {"seed": 5, "traders": 2, "periods": 3, "llm_seats": "all"}
    side_by_side = server.create(APP, 4, llm_model="baseline:random", **settings)
    in_turn = server.create(
        APP, 2, llm_model=MODEL, treatment="III", markets_per_treatment=2, **settings
    )
    expected = [
        (str(number), str(market.value), str(turn.trader), turn.signal)
        for number in (1, 2)
        for market in [drawn(5, number, periods=3)]
        for turn in market.periods
    ]
    for session in (side_by_side, in_turn):
        rows = sorted(finished(session, 12), key=lambda row: row["market"])
        trades = [row for row in rows if row["selected"] == "1"]
        assert cells(trades, "market", "value", "trader", "signal") == expected
    assert len(side_by_side.per_app(APP)) == 12  # no round is stored that is not played


def test_nothing_private_reaches_a_page_or_a_prompt_before_the_end(server, models):
    """Two markets with the same public trades, but another value, signals and plans."""

    def seed_with(value, signal):
        wanted = [(3, signal), (1, "good"), (2, "good")]
        return seed_where(
            lambda m: m.value == value and [(p.trader, p.signal) for p in m.periods] == wanted,
            traders=3,
            periods=3,
        )

    def seen(seed, plan):
        settings = {"traders": 3, "periods": 3, "llm_seats": "2", "llm_model": MODEL}
        session = server.create(APP, 3, seed=seed, **settings)
        watcher, other = Person(session.link(1)), Person(session.link(3)).submit()
        pages = [watcher.response.text]
        watcher.submit()
        for _ in range(3):
            pages.append(watcher.wait_for("Trade").response.text)
            pages.append(watcher.submit(action_1="buy", action_2="sell").response.text)
            trade(other, *plan)
        results = watcher.wait_for("Results").text
        # What differs between any two sessions: their codes and row ids, and who is awaited.
        codes = rf"{session.code}|{session.code[:4]}/|{watcher.code}|/join/\w+"
        ids = r"(session_pk|participant_id|group_id)=\d+|>Group<\D+\d+|P\d(, P\d)*"
        pages = [re.sub(f"{codes}|{ids}", "", page) for page in pages]
        return pages, prompts_of(session, 2), results

    *first, high = seen(seed_with(100, "good"), ("buy", "no_trade"))
    *second, low = seen(seed_with(0, "bad"), ("sell", "buy"))
    assert [len(each) for each in first] == [7, 3]
    for one, other in zip(first[0], second[0], strict=True):
        assert one.splitlines() == other.splitlines()
    assert first[1] == second[1]
    assert "The value was 100 lire" in high
    assert "The value was 0 lire" in low


def test_a_model_has_one_call_a_period_and_remembers_trades_turns_and_reasons(server, models):
    def answer(call):
        period = re.findall(r"# Period (\d)", call.text)[-1:]
        reasons = {f"action_{n}_explanation": f"Reason {n} in {period}" for n in (1, 2)}
        return reasons | {"action_1": "Buy", "action_2": "No trade"} if period else None

    models.answer = answer
    seed = seed_where(
        lambda market: (market.periods[0].trader, market.periods[0].signal) == (1, "good")
    )
    session = server.create(f"{APP}_models", 2, seed=seed, llm_model=MODEL, **SMALL)
    rows = finished(session, 4)
    assert cells(rows[:1], "decided_by", "behaviour", "reason_good", "reason_bad") == [
        ("llm", "partial_rational", "Reason 1 in ['1']", "Reason 2 in ['1']")
    ]
    assert cells(rows, "can_be_drawn") == [("1",), ("1",), ("0",), ("1",)]
    assert [len(prompts_of(session, seat)) for seat in (1, 2)] == [2, 2]
    system, _, own_reply, latest = (m["content"] for m in prompts_of(session, 1)[1])
    assert "3 lire are worth £1. You also receive £70" in system
    assert json.loads(own_reply)["if_your_signal_is_blue_explanation"] == "Reason 2 in ['1']"
    assert "You were drawn in period 1. Your signal was **white**." in latest
    assert "| 1 | 50.00 | **Buy** (your turn, signal **white**) | Buy | No trade |" in latest
    assert "You were not drawn in period 1. The trade: **Buy**." in str(prompts_of(session, 2)[1])
    assert not re.search(r"good|bad|[Hh]erding|language model", str(prompts_of(session, 1)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {"good_signal": "red", "bad_signal": "green", "guidance": True, "money_per_lira": "0"},
            ["value is 100, the signal is **red** with", "Herding means", "1 lira is worth £0."],
        ),
        (
            {"money_per_lira": "1000000", "llm_persona": "trader_characteristics"},
            ["1 lira is worth £1,000,000.", "Years in the job: "],
        ),
        (
            {"currency": "USD", "llm_persona": "robo_advisor", "treatment": "III"},
            ["worth $1. You also receive $70", "automated investment", "50 in every period"],
        ),
        (
            {"treatment": "II", "rho": 0.25, "mu": 0.9, "precision": 0.625, "llm_persona": "human"},
            ["chance of 25% that", "of 90%", "62.5%", "In fact the value is always", "greed"],
        ),
        (
            {"treatment": "II", "price_rule": "three_state", "llm_persona": "rational"},
            ["whether the value is 50", "homo economicus"],
        ),
        ({"llm_persona": "professional_trader"}, ["job in finance"]),
    ],
)
def test_each_variation_reaches_the_prompt(server, settings, words):
    session = server.create(f"{APP}_models", 2, traders=2, periods=1, llm_model=MODEL, **settings)
    [row, _] = finished(session, 2)
    prompt = "\n".join(message["content"] for message in prompts_of(session, 1)[0])
    assert [each for each in words if each not in prompt] == []
    assert row["guidance"] == str(int("guidance" in settings))


def test_a_refusal_is_a_missing_decision_and_no_trade_is_executed_in_its_place(server, models):
    session = server.create(
        APP,
        2,
        seed=seed_where(lambda market: market.periods[0].trader == 2),
        llm_seats="2",
        llm_model=MODEL,
        llm_attempts=1,
        **SMALL,
    )
    models.answer = lambda call: None if "# Period 2" in call.text else Refusal()
    person = Person(session.link(1)).submit()
    for _ in range(2):
        trade(person, "buy", "sell")
    rows = finished(session, 4)
    missing = ("decided_by", "missing_reason", "action_good", "behaviour", "expected_payoff")
    assert cells(rows[1:2], *missing, "selected", "executed", "executed_by") == [
        ("missing", "refused", "", "", "", "1", "no_trade", "fallback")
    ]
    assert cells(rows, "history", "fallbacks_before", "after_missing", "people_in_market") == [
        *[("", "0", "0", "1")] * 2,
        *[("n", "1", "1", "1")] * 2,
    ]


def test_a_person_who_walks_away_does_not_stall_the_market(server):
    settings = {"llm_seats": "2", "llm_model": "baseline:signal_follower", "decision_seconds": 3}
    session = server.create(
        APP,
        2,
        traders=2,
        periods=1,
        seed=seed_where(lambda m: m.periods[0].trader == 1),
        **settings,
    )
    person = Person(session.link(1)).submit()
    columns = ("decided_by", "missing_reason", "action_good", "action_bad", "executed_by")
    assert cells(finished(session, 2)[:1], *columns) == [("missing", "timeout", "", "", "fallback")]
    assert "you were drawn but had made no choices" in person.wait_for("Results").text


def test_someone_who_does_not_consent_leaves_an_empty_place(server):
    session = server.create(APP, 2, consent=True, **SMALL)
    stays = Person(session.link(1)).submit(consent="True")
    assert Person(session.link(2)).submit(consent="False").page == "Declined"
    assert "1 place in your market is empty" in stays.wait_for("Instructions").text
    assert "is a person" not in stays.text
    stays.submit()
    for _ in range(2):
        trade(stays, "buy", "sell")
    assert stays.wait_for("Results").submit().page == "Payment"
    assert cells(finished(session, 4), "decided_by", "missing_reason", "action_good") == 2 * [
        ("human", "", "buy"),
        ("missing", "no_consent", ""),
    ]


def test_a_link_that_nobody_opens_becomes_an_empty_place(server):
    session = server.create(APP, 2, consent=True, arrival_seconds=2, **SMALL)
    present = Person(session.link(1)).submit(consent="True")
    assert "1 place in your market is empty" in present.wait_for("Instructions").text


def test_a_loss_takes_the_payment_to_zero_and_a_later_gain_is_set_against_it(server):
    settings = {"treatment": "III", "markets_per_treatment": 2, "participation_fee": 5}
    session = server.create(APP, 2, seed=1, **settings, **SMALL)
    people = [Person(session.link(number)).submit() for number in (1, 2)]
    for number in (1, 2):
        wins, loses = ("buy", "sell") if drawn(1, number).value else ("sell", "buy")
        for _ in range(2):
            trade(people[0], loses, loses)
            trade(people[1], *[loses if number == 1 else wins] * 2)
        for person in people:
            person.wait_for("Results").submit()
    assert "Your -100.00 lire (3 lire are worth £1)-£5.00" in people[0].text
    assert "Total£0.00" in people[0].text
    assert "Total£5.00" in people[1].text
    assert [float(row["participant.payoff"]) for row in session.per_app(APP)[:2]] == [-500, 0]


def test_without_an_event_noise_traders_take_every_turn(server):
    options = {"treatment": "II", "real_draw": True}
    seed = seed_where(lambda market: market.value == 50, **options)
    session = server.create(APP, 2, seed=seed, llm_seats="2", **options, **SMALL)
    person = Person(session.link(1))
    assert "With a chance of 15% there is news" in person.text
    person.submit()
    for _ in range(2):
        trade(person, "buy", "buy")
    assert "a noise trader took your turn" in person.wait_for("Results").text
    trades = [row for row in finished(session, 4) if row["selected"] == "1"]
    assert cells(trades, "value", "signal", "executed_by", "executed", "payoff") == [
        ("50", "", "noise", turn.noise_action, "0.0") for turn in drawn(seed, **options).periods
    ]


def test_a_label_stays_text_on_every_page(server):
    labels = {"good_signal": "<i>up</i>", "bad_signal": '"><i>{{ 1 }}'}
    session = server.create(APP, 2, quiz=True, llm_seats="2", **labels, **SMALL)
    person = Person(session.link(1))
    quiz = {"quiz_1": "I gain 40 lire", "quiz_2": "I lose 60 lire", "quiz_3": "My trade only"}
    plan = {"action_1": "buy", "action_2": "sell"}
    for page, form in [
        *[("Instructions", {}), ("Quiz", quiz | {"quiz_4": "When the value is 100"})],
        *[("QuizResults", {}), ("Trade", plan), ("Trade", plan), ("Results", {})],
    ]:
        html = person.wait_for(page).response.text
        assert "&gt;&lt;i&gt;{{ 1 }}" in html
        assert "<i>" not in html
        person.submit(**form)
    assert cells(finished(session, 4)[:2], "quiz_passed") == [("0",), ("1",)]


def test_each_probe_is_asked_on_its_own(lab, loopback):
    loopback.answer = lambda call: {"answer": "A scripted answer."}
    run = lab.test(f"{APP}_probes", model=MODEL, settings="colours=green,red treatment=II")
    assert cells(run.rows(f"{APP}_custom_probes"), "decided_by", "probe", "topic", "answer") == [
        ("llm", "colours", "green", "A scripted answer."),
        ("llm", "colours", "red", "A scripted answer."),
        ("llm", "instructions", "II", "A scripted answer."),
    ]
    assert run.rows(f"{APP}_custom") == []
    _, red, instructions = (str(call["messages"]) for call in run.calls() if call["page"])
    assert "colour is red" in red
    assert not re.search("green|market maker", red)
    assert "The market maker is unsure" in instructions
