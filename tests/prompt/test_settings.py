"""Each way of asking changes the request as documented, and is in the export."""

import json
import re
from collections import Counter

import pytest

from tests.support.answers import asks, columns
from tests.support.loopback import Completion

MODEL = "openai:stand-in"


@pytest.fixture
def agents(lab, loopback):
    """Plays independent agents, and gives the calls and the tidy rows."""

    def play(settings, size=2, model=MODEL):
        loopback.calls.clear()
        run = lab.test("ultimatum_agents", size, model=model, settings=f"seed=1 {settings}")
        calls = sorted(loopback.calls, key=lambda call: asks(call, "accepted"))
        return calls, run.rows("ultimatum_custom")

    return play


@pytest.mark.parametrize(
    ("method", "explains", "examples"),
    [("direct", 0, 0), ("explain", 1, 0), ("few_shot", 0, 10), ("chain_of_thought", 1, 10)],
)
def test_the_method(agents, method, explains, examples):
    calls, rows = agents(f"llm_method={method}")
    for call, field in zip(calls, ["offer", "accepted"], strict=True):
        assert list(call.schema["properties"]) == ["explanation"] * explains + [field]
        shown = [json.loads(reply) for reply in re.findall(r"\{.*\}", call.text)]
        assert [list(reply) for reply in shown] == [list(call.schema["properties"])] * examples
        sent = json.dumps(call.body).lower()
        assert bool(re.search("expla|reason|why|think", sent)) == explains
        assert not re.search("ultimatum|shot|chain|treatment|maximi|equilibrium|persona", sent)
    assert {(row["llm_method"], bool(row["reasoning"])) for row in rows} == {(method, explains)}


def test_prompts_prints_exactly_what_is_sent_and_calls_nobody(lab, loopback):
    settings = "seed=4 llm_method=chain_of_thought llm_persona=drawn llm_shuffle_options=true"
    printed = lab.prompts("ultimatum_agents", "--participants", 2, settings=settings, model=MODEL)
    readable = lab.run("llm-lab", "prompts", "ultimatum").stdout
    assert loopback.requests == []
    assert re.findall(r"P\d \(.*", readable) == [
        "P1 (Proposer): ultimatum, round 1, Quiz",
        "P1 (Proposer): ultimatum, round 1, Offer",
        "P2 (Responder): ultimatum, round 1, Quiz",
        "P2 (Responder): ultimatum, round 1, Respond",
    ]
    lab.test("ultimatum_agents", 2, settings=settings, model=MODEL)
    calls = sorted(loopback.calls, key=lambda call: asks(call, "accepted"))
    assert columns(printed, "messages", "schema") == [(c.body["messages"], c.schema) for c in calls]


def test_sampling_is_sent_only_when_set_and_tried_before_the_session(lab, loopback, agents):
    [call, _], _ = agents("")
    assert not {"temperature", "reasoning_effort"} & call.body.keys()
    loopback.calls.clear()
    settings = "llm_temperature=0 llm_effort=none llm_max_tokens=77"
    run = lab.test("ultimatum_agents", 1, model=MODEL, settings=settings)
    sent = ("temperature", "reasoning_effort", "max_completion_tokens")
    assert columns([loopback.calls[-1].body], *sent) == [(0, "none", 77)]
    exported = ("llm_temperature", "llm_effort", "llm_max_tokens")
    assert columns(run.rows("ultimatum_custom"), *exported) == [("0.0", "none", "77")]
    assert [call["page"] for call in run.calls()] == ["(trial of settings)", "Offer"]


def test_a_thinking_budget_is_sent_and_the_summary_is_logged(lab, loopback):
    loopback.answer = lambda call: Completion(thinking="A scripted summary.")
    model = "anthropic:claude-haiku-4-5"
    run = lab.test("ultimatum_agents", 1, model=model, settings="llm_thinking_budget=2000")
    assert loopback.calls[-1].body["thinking"]["budget_tokens"] == 2000
    assert run.calls()[-1]["thinking"] == "A scripted summary."
    assert run.rows("ultimatum_custom")[0]["llm_thinking_budget"] == "2000"


@pytest.mark.parametrize(("memory", "rounds"), [("full", "123"), ("last:2", "23"), ("none", "")])
def test_memory(lab, loopback, memory, rounds):
    def answer(call):
        now = re.findall(r"Round (\d)", call.last_message)[-1]
        return (
            {"explanation": f"MINE_{now}", "offer": 10 + int(now)} if asks(call, "offer") else None
        )

    loopback.answer = answer
    run = lab.test("ultimatum", model=MODEL, settings=f"quiz=0 rounds=4 llm_memory={memory}")
    calls = [call for call in loopback.calls if asks(call, "offer")]
    assert "".join(re.findall(r"MINE_(\d)", calls[-1].text)) == rounds
    assert "".join(re.findall(r"You offered 1(\d)", calls[-1].text)) == rounds
    assert calls[-1].text.count("decide how to divide") == 1
    assert len({call.body["messages"][0]["content"] for call in loopback.calls}) == 1
    assert {row["llm_memory"] for row in run.rows("ultimatum_custom")} == {memory}


def test_personas_are_spread_evenly_over_each_role(lab, agents):
    lab.write("_prompts/personas/nurse.txt", "A night nurse. {persona} $5".encode("utf-16"))
    calls, rows = agents("llm_persona=none,nurse,drawn", size=12)
    assert set(Counter(columns(rows, "role", "persona")).values()) == {2}
    systems = [call.body["messages"][0]["content"] for call in calls]
    assert sum(system.endswith("A night nurse. {persona} $5") for system in systems) == 4
    assert sum("Take part as" in system for system in systems) == 8
    drawn = [row["persona_text"] for row in rows if row["persona"] == "drawn"]
    assert all(text.replace("; ", "\n") in "".join(systems) for text in drawn)
    assert sum("Gender: female" in text for text in drawn) == 2
    assert columns(agents("llm_persona=none,nurse,drawn", size=12)[1], "persona_text") == columns(
        rows, "persona_text"
    )


def test_shuffling_makes_a_model_that_takes_the_first_option_accept_about_half(agents):
    _, rows = agents("agents=responders llm_shuffle_options=true", size=60)
    assert 20 <= sum(row["accepted"] == "1" for row in rows) <= 40
    assert set(columns(rows, "accepted", "option_order")) == {
        ("1", '{"accepted": ["Accept", "Reject"]}'),
        ("0", '{"accepted": ["Reject", "Accept"]}'),
    }


@pytest.mark.parametrize(
    ("setting", "told"),
    [("same", "is an AI"), ("possible", "may be a person"), ("nothing", None)],
)
def test_what_a_model_is_told_about_its_partner(lab, setting, told):
    text = lab.prompts("ultimatum", settings=f"llm_partner_info={setting}")[-1]["text"]
    assert set(re.findall("participant (is an AI|may be a person)", text)) == {told} - {None}


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ("coin_value=0.5", "each coin that you have is exchanged for $0.50."),
        ("coin_framing=total", "100 coins are worth $10,000."),
        ("coin_framing=unstated", "your coins are exchanged for money.\n"),
        ("coin_framing=none", "This happens once.\n</instructions>"),
        ("maximise=true", "earn as much as you can"),
    ],
)
def test_the_stakes(agents, settings, sentence):
    calls, rows = agents(settings)
    key, value = settings.replace("true", "1").split("=")
    assert all(sentence in call.text for call in calls)
    assert {row[key] for row in rows} == {value}


def test_edited_texts_reach_the_prompt_and_change_the_hash(lab, agents):
    hashes = [agents("")[1][0]["prompt_hash"]]
    lab.write("_prompts/system.txt", b"\xef\xbb\xbfYou are in a laboratory.\r\n")
    hashes.append(agents("")[1][0]["prompt_hash"])
    lab.write("_prompts/additions/calm.Respond.txt", "Take your time.")
    assert agents("")[1][0]["prompt_hash"] == hashes[-1], "an addition must be named to count"
    (proposer, responder), rows = agents("llm_additions=calm")
    assert proposer.text.startswith("You are in a laboratory.\n\n<instructions")
    assert ["Take your time." in call.text for call in (proposer, responder)] == [False, True]
    assert len({*hashes, rows[0]["prompt_hash"]}) == 3
    assert rows[0]["llm_additions"] == "calm"


def test_a_users_own_examples_replace_ours(lab, agents):
    lab.write(
        "mine.csv",
        "Mine\n\nPage;Offer;Reason;Note\r\noffer;1,3E+01;Déjà vu;mine\r\n".encode("cp1252"),
    )
    [call], rows = agents("llm_method=chain_of_thought llm_examples=mine.csv", size=1)
    assert re.findall(r"\{.*\}", call.text) == ['{"explanation": "Déjà vu", "offer": 13}']
    assert rows[0]["llm_examples"] == "mine.csv"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("_prompts/sistem.txt", "Hello", "Did you mean system.txt?"),
        ("_prompts/question.txt", "Answer.", "lacks {keys}"),
        ("_prompts/examples.csv", "page,offer,reason\nOffer,140,x", "line 2: offer '140'"),
        ("_prompts/examples.csv", "page,offer,reason\nOfer,40,x", "Did you mean Offer?"),
        ("_prompts/examples.csv", "page,offer,reason\nOffer,40,", "no reason"),
        ("_prompts/examples.csv", "page,accepted,reason\nRespond,1,x", "Accept or Reject"),
    ],
)
def test_a_faulty_prompt_file_stops_the_session(lab, name, content, words):
    lab.write(name, content)
    run = lab.test("ultimatum_agents", settings="llm_method=chain_of_thought", succeeds=False)
    assert words in run.output
