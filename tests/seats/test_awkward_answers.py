"""Answers that are slow, that the database or the app cannot take, or of another type."""

import json
import time

import pytest

from tests.scripts.playing import require_chromium
from tests.support.answers import asks, columns
from tests.talk.test_live_pages import add_auction, bidder

MODEL = "openai:stand-in"
KEYS = "llm_field_names=true"


@pytest.mark.parametrize(
    ("any_database", "factor", "bad"),
    [("postgres", 0, [8_000_000_000]), ("sqlite", 10**8, [10**14, 0, 10**30])],
    indirect=["any_database"],
)
def test_an_answer_that_cannot_be_taken_is_asked_again(lab, loopback, any_database, factor, bad):
    lab.add_app("paired", factor=factor)
    replies = [*bad, 5]
    loopback.answer = lambda call: {
        "amount": replies[sum(each["role"] == "assistant" for each in call.messages)]
    }
    with lab.server() as server:
        settings = {"llm_model": MODEL, "llm_attempts": 4, "llm_field_names": True}
        session = server.create("paired", 2, llm_seats="all", **settings)
        assert columns(session.wait_for_decisions(2), "decided_by") == [("llm",)] * 2
        assert columns(session.per_app("paired"), "player.amount") == [("5",)] * 2
        assert sum(call["outcome"] == "accepted" for call in session.calls()) == 2
    assert len(loopback.calls) == 2 * len(replies)
    assert "maximum" not in json.dumps(loopback.calls[0].schema)
    assert any("too large" in call.last_message for call in loopback.calls)
    assert not any("Error" in call.text for call in loopback.calls)


def test_so_is_one_from_a_page_in_the_browser(lab, loopback):
    require_chromium()
    lab.add_app("paired", factor=10**8)
    loopback.answer = lambda call: {"amount": 5 if "too large" in call.text else 10**14}
    page = (lab.folder / "paired/Choose.html").read_text()
    script = "<p id=a></p><script>a.textContent = 'Drawn by a script'</script>{{ formfields }}"
    lab.write("paired/Choose.html", page.replace("{{ formfields }}", script))
    run = lab.test("paired", model=MODEL, settings=KEYS)
    assert "Drawn by a script" in loopback.calls[-1].text
    assert columns(run.rows("llm_answers"), "decided_by", "value") == [("llm", "5")] * 2


def test_a_live_message_that_cannot_be_stored_is_asked_again_and_slow_turns_count(lab, loopback):
    def answer(call):
        if asks(call, "amount") and (amount := next(amounts, None)):
            time.sleep(1.5)
            return {"action": "Bid", "amount": amount}
        return bidder(call)

    add_auction(lab)
    code = (lab.folder / "auction/__init__.py").read_text()
    stores = 'group.high, group.leader = data["amount"], me'
    huge = f'{stores}\n            player.clicks = 10**30 * (data["amount"] == 50)'
    lab.write(
        "auction/__init__.py", code.replace(stores, huge).replace('.get("seconds")', " and 1")
    )
    amounts = iter([50, 99])
    loopback.answer = answer
    run = lab.test("auction", model=MODEL, settings=f"{KEYS} llm_max_turns=2")
    assert sum(call["outcome"] == "rejected" for call in run.calls()) == 1
    assert set(columns(run.rows("auction"), "group.high")) == {("99",)}


def test_a_slow_reply_on_a_plain_apps_timed_page_counts(lab, loopback):
    lab.add_app("paired", seconds=1)
    loopback.answer = lambda _: time.sleep(1.5)
    run = lab.test("paired", model=MODEL, env={"LLM_LAB_MAX_CONCURRENT": "1"})
    assert columns(run.rows("llm_decisions"), "decided_by") == [("llm",)] * 2


SPANNING = """
import time

def seconds_left(player):
    return player.participant.vars.setdefault("expiry", time.time() + 3) - time.time()

Choose.get_timeout_seconds = seconds_left
Choose.is_displayed = lambda player: seconds_left(player) > 0
"""


def test_a_timer_that_spans_pages_counts_pages_and_not_a_models_seconds(lab, loopback):
    lab.add_app("paired")
    code = (lab.folder / "paired/__init__.py").read_text().replace("ROUNDS = 1", "ROUNDS = 5")
    lab.write("paired/__init__.py", code + SPANNING)
    loopback.answer = lambda _: time.sleep(3 * (len(loopback.calls) < 3))
    rows = lab.test("paired", model=MODEL).rows("llm_answers")
    assert sorted(columns(rows, "round_number", "decided_by")) == [(n, "llm") for n in "112233"]


OPTIONS = [
    ("String", "1", "2"),
    ("String", "1.0", "2.5"),
    ("String", "False", "True"),
    ("String", "cu(1)", "cu(2)"),
    ("Integer", "'1'", "'2'"),
    ("Float", "'0.1'", "'0.2'"),
    ("Float", "1", "2"),
    ("Currency", "1", "2.0"),
    ("Currency", "'1'", "'2'"),
    ("Boolean", "0", "1"),
    ("Boolean", "'False'", "'True'"),
]


def test_an_option_has_its_label_whatever_the_types_of_the_field_and_the_options(lab, loopback):
    lab.add_app("paired")
    names = [f"item_{number}" for number in range(len(OPTIONS))]
    fields = "".join(
        f"    {name} = models.{kind}Field(choices=[[{low}, 'Low'], [{high}, 'High']])\n"
        for name, (kind, low, high) in zip(names, OPTIONS, strict=True)
    )
    code = (lab.folder / "paired/__init__.py").read_text().replace('["amount"]', repr(names))
    code = code.replace("    scaled =", f"{fields}    scaled =")
    lab.write("paired/__init__.py", f"from otree.api import cu\n{code}")
    loopback.answer = lambda _: dict.fromkeys(names, "High")
    rows = lab.test("paired", model=MODEL, settings=KEYS).rows("llm_answers")
    assert columns(rows, "field", "value_label") == [(name, "High") for name in names] * 2
    assert {json.loads(row["field_choices"]).get(row["value"]) for row in rows} == {"High"}
