import itertools
from statistics import mean

from tests.support.answers import asks, by_field, columns
from tests.support.person import Person

MODEL = "openai:stand-in"


def test_equilibrium_offers_nothing_and_accepts_it(lab):
    rows = lab.test("ultimatum", model="baseline:equilibrium").rows("ultimatum_custom")
    assert list(rows[0])[:6] == [
        *("session_code", "participant_code", "round_number", "decided_by", "model", "reasoning")
    ]
    assert columns(rows, "decided_by", "offer", "accepted", "payoff", "quiz_passed") == [
        ("baseline", "0", "1", "100", "1"),
        ("baseline", "0", "1", "0", "1"),
    ]


def test_partners_stay_together_and_strangers_are_redrawn_from_the_seed(lab):
    def play(settings):
        rows = lab.test("ultimatum", 8, settings=f"quiz=0 rounds=4 {settings}").rows(
            "ultimatum_custom"
        )
        seat = {row["participant_code"]: row["id_in_session"] for row in rows}
        assert len(set(columns(rows, "id_in_session", "role"))) == 8
        return [(r["id_in_session"], seat[r["partner_code"]], r["offer"]) for r in rows]

    assert len({row[:2] for row in play("matching=partners")}) == 8
    strangers = play("matching=strangers seed=5")
    assert len({row[:2] for row in strangers}) > 8
    assert strangers == play("matching=strangers seed=5") != play("matching=strangers seed=6")


def test_the_strategy_method_hides_the_offer_and_applies_the_minimum(lab, loopback):
    offers = iter([36, 37])
    threshold = by_field(min_accept={"min_accept": 37})
    loopback.answer = lambda c: {"offer": next(offers)} if asks(c, "offer") else threshold(c)
    run = lab.test("ultimatum", model=MODEL, settings="strategy_method=true rounds=2 quiz=false")
    assert columns(run.rows("ultimatum_custom"), "offer", "min_accept", "accepted", "payoff") == [
        ("36", "37", "0", "0"),
        ("36", "37", "0", "0"),
        ("37", "37", "1", "63"),
        ("37", "37", "1", "37"),
    ]
    assert "36" not in next(call for call in loopback.calls if asks(call, "min_accept")).text


def test_under_the_strategy_method_a_missing_offer_is_no_rejection(lab, loopback):
    loopback.answer = by_field(offer="Pass.")
    run = lab.test("ultimatum", model=MODEL, settings="strategy_method=true quiz=false")
    assert columns(run.rows("ultimatum_custom"), "decided_by", "accepted", "payoff") == [
        ("missing", "", "0"),
        ("llm", "", "50"),
    ]


def test_people_are_told_only_what_is_true_and_disclosed(lab, loopback):
    with lab.server() as server:
        for model, disclosure, sentence in [
            ("baseline:random", "seats", "is a computer rule."),
            (MODEL, "seats", "is an AI language model."),
            (MODEL, "possible", "may be a person, an AI language model or a computer rule."),
        ]:
            settings = {"llm_model": model, "llm_disclosure": disclosure}
            session = server.create("ultimatum_mixed", 2, llm_partner_info="nothing", **settings)
            assert f"The other participant {sentence}" in Person(session.join_url).text


def test_rounds_are_added_up_and_paid_in_the_sessions_currency(lab):
    with lab.server() as server:
        settings = {"rounds": 2, "quiz": False, "currency": "gbp", "coin_value": 0.025}
        session = server.create("ultimatum_mixed", 2, llm_model="baseline:equilibrium", **settings)
        person = Person(session.join_url)
        assert "exchanged for £0.025" in person.text
        person.submit()
        assert person.submit(offer=101).page == person.submit(offer=-1).page == "Offer"
        for offer in (40, 10):
            person.submit(offer=offer).wait_for("Results").submit()
        assert "Total£8.75" in person.text
        assert "£8.75" in server.http.get(f"/SessionPayments/{session.code}").text


def test_independent_agents_cost_one_call_each_and_get_their_own_sample(lab, loopback):
    counter = itertools.count(1)
    loopback.answer = lambda call: {"offer": next(counter)}
    run = lab.test("ultimatum_agents", 21, model=MODEL, settings="agents=proposers")
    rows = run.rows("ultimatum_custom")
    assert sorted(int(row["offer"]) for row in rows) == list(range(1, 22))
    assert set(columns(rows, "role", "accepted", "payoff", "partner_decided_by")) == {
        ("proposer", "", "", "")
    }
    [prompt] = {call.text for call in loopback.calls}
    assert len(loopback.calls) == 21
    assert prompt.count("<screen number") == 1
    assert "exchanged for $100." in prompt


def test_responders_face_the_moblab_offers_or_a_users_own(lab):
    rows = lab.test("ultimatum_agents", 300, settings="seed=1").rows("ultimatum_custom")
    assert set(columns(rows, "offer_distribution", "model")) == {
        ("moblab_mei2024", "baseline:human_like")
    }
    for role in ("proposer", "responder"):
        offers = [int(row["offer"]) for row in rows if row["role"] == role]
        assert len(offers) == 150
        assert 39 < mean(offers) < 49
    lab.write("my offers.csv", "offer\n7\n")
    settings = "agents=responders offer_distribution='my offers.csv'"
    run = lab.test("ultimatum_agents", 3, settings=settings, model="baseline:equilibrium")
    assert set(columns(run.rows("ultimatum_custom"), "offer", "accepted", "payoff")) == {
        ("7", "1", "7")
    }
