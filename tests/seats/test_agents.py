"""Users' own agents, and personas from a table of respondents."""

import re

from tests.support.answers import columns
from tests.support.lab import rows_of, wait_until
from tests.support.loopback import Hang
from tests.support.needs import ROOT
from tests.support.person import Person

AGENTS = """
import asyncio, llm_bots

async def learner(form):
    if form.page == "Respond":
        return {"accepted": True}
    earlier = [page.answer["offer"] for page in form.history if page.answer]
    return {"offer": earlier[-1] + 1 if earlier else 10}

async def broken(form):
    return await asyncio.sleep(600) if form.round_number == 1 else 1 / 0

async def any_form(form):
    return {f.name: f.choices[0].value if f.choices else 1 for f in form.view.fields}

for agent in (learner, broken, any_form):
    llm_bots.register_agent(agent.__name__, agent)
llm_bots.install()
"""


def test_agents_remember_fail_visibly_and_are_described_truly(lab):
    lab.write("project.py", AGENTS)
    with lab.server() as server:
        assert (
            "agent:learner" in server.try_to_create("ultimatum_models", 2, llm_model="agent:x").text
        )
        short = {"quiz": False, "rounds": 2, "llm_call_seconds": 2}
        learners = server.create("ultimatum_models", 2, llm_model="agent:learner", **short)
        learners.wait_for_decisions(4)
        names = ("offer", "decided_by", "model")
        expected = [(offer, "agent", "agent:learner") for offer in ("10", "11")]
        assert columns(learners.tidy("ultimatum")[::2], *names) == expected

        session = server.create("ultimatum_mixed", 2, llm_model="agent:broken", **short)
        person = Person(session.join_url)
        assert "The other participant is a computer program that may use AI." in person.text
        person.submit().submit(offer=5).wait_for("Results").submit().submit(offer=5).wait_for(
            "Results"
        )
        reasons = columns(session.tidy("ultimatum")[1::2], "accepted", "missing_reason")
        assert reasons == [("", "timeout"), ("", "agent_error")]
        assert "ZeroDivisionError" in server.log()

        settings = {"llm_model": "agent:any_form", "llm_seats": "all", "rounds": 1, "quiz": False}
        contest = server.create("beauty_contest_repeated", 3, **settings)
        contest.wait_for_decisions(3)
        assert columns(contest.tidy("beauty_contest"), "opponents") == [("agents",)] * 3


def test_an_agent_whose_call_hangs_holds_its_seat(lab, loopback):
    manual = (ROOT / "docs/how-to/own-players.md").read_text("utf-8").partition("## An agent")[2]
    lab.write("project.py", re.search("```python\n(.*?)```", manual, re.S)[1])
    loopback.answer = lambda call: Hang
    with lab.server() as server:
        settings = {"llm_model": "agent:cautious", "quiz": False, "decision_seconds": 3}
        session = server.create("ultimatum", 2, llm_seats="1", **settings)
        Person(session.link(2)).submit()
        wait_until(lambda: "Holding, and trying again: P1" in str(session.state()["alerts"]))
        assert session.decisions() == []


def test_the_manuals_agent_calls_a_model_in_a_study_that_replays(lab, loopback):
    manual = (ROOT / "docs/how-to/own-players.md").read_text("utf-8").partition("## An agent")[2]
    lab.write("project.py", re.search("```python\n(.*?)```", manual, re.S)[1])
    lab.write("people.csv", "Our panel\n\nAge;Job;Weight\n34;nurse;3\n61;farmer;1\n")
    lab.write("people.template.txt", "You are a {job}, aged {age}.")
    lab.write(
        "study.toml",
        'config = "ultimatum_agents"\nparticipants = 8\n'
        'models = ["agent:cautious,openai:gpt-6-luna"]\n'
        'budget_usd = 5\n[settings]\nllm_persona = "people.csv"\nllm_dealing = "listed"',
    )
    loopback.answer = lambda call: None if call.schema else "70"

    def run(out, *more):
        done = lab.run("llm-lab", "run", "study.toml", "--out", out, "--workers=1", *more)
        assert done.returncode == 0, done.stdout
        return rows_of((lab.folder / out / "data/ultimatum.csv").read_text("utf-8-sig"))

    rows = run("out")
    assert columns(rows[:4:2], "decided_by", "offer") == [("agent", "50")] * 2
    assert sum(not call.schema for call in loopback.calls) == 2
    traits = set(columns(rows[1::2], "trait_age", "trait_job", "persona_text"))
    assert ("34", "nurse", "You are a nurse, aged 34.") in traits
    assert traits <= {
        (a, j, f"You are a {j}, aged {a}.") for a, j in (("34", "nurse"), ("61", "farmer"))
    }
    bought = len(loopback.calls)
    assert columns(run("again", "--model", "replay:out"), "offer") == columns(rows, "offer")
    assert len(loopback.calls) == bought
