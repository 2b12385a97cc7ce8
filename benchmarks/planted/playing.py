"""Plays a design through the lab, and keeps its own record of what each seat saw and answered."""

import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from tests.support.lab import wait_until
from tests.support.loopback import Loopback
from tests.support.person import Person

APP = "planted"
MODEL, ADVISER = "openai:formula", "openai:adviser"
_NUMBERS = ("seat", "round", "group", "practice", "received")
_STUDY = """
config = "planted"
models = ["{model}"]
participants = {participants}
replications = 2
seed = {seed}

[factors]
arm = ["control", "treated"]
"""


def play(lab, formula):
    """Returns the folder of the lab's data, and the record, which has a row for each form."""
    _install(lab, formula)
    seats = _Seats(formula)
    with Loopback(seats.answer_a_call) as loopback:
        lab.env |= loopback.env
        if formula.design.live:
            _play_live(lab, seats)
        else:
            _play_a_study(lab, formula)
    return lab.folder / "data", pd.DataFrame(seats.record.values())


def _install(lab, formula):
    design = formula.design
    shutil.copytree(Path(__file__).with_name("app"), lab.folder / APP)
    lab.write(f"{APP}/shape.json", json.dumps(asdict(design.shape) | {"fields": formula.fields}))
    settings = dict(arm="control", llm_method="direct", llm_memory="none", llm_attempts=1)
    if design.respondents:
        people = [f"{20 + n},{('nurse', 'farmer')[n % 2]}\n" for n in range(design.respondents)]
        lab.write("respondents.csv", "".join(["age,job\n", *people]))
        settings["llm_persona"] = "none,respondents.csv"
    lab.add_config(name=APP, app_sequence=[APP], num_demo_participants=6, **settings)


def _play_a_study(lab, formula):
    size = formula.design.participants
    lab.write("study.toml", _STUDY.format(model=MODEL, participants=size, seed=formula.seed))
    done = lab.run(
        "llm-lab", "run", "study.toml", "--out", "data", "--workers", 1, "--accept-missing"
    )
    assert done.returncode == 0, done.stdout


def _play_live(lab, seats):
    design = seats.formula.design
    with lab.server() as server:
        for number, live in enumerate(design.live):
            seed = 100 * seats.formula.seed + number
            seats.machines[f"{live.arm} {seed}"] = live.machines
            settings = dict(arm=live.arm, seed=seed, llm_model=MODEL, llm_help_model=ADVISER)
            settings["llm_seats"] = ",".join(map(str, live.machines)) or "none"
            session = server.create(APP, live.size, **settings, **live.settings)
            numbers = [n for n in range(1, live.size + 1) if n not in live.machines]
            people = [Person(session.link(n)) for n in numbers]
            for person in people * design.shape.rounds:
                seats.answer_a_page(
                    person if person.page == "Decide" else person.wait_for("Decide")
                )
            session.wait_for_decisions(live.size * design.shape.rounds)
            archive = server.http.get(f"/llm_bots/archive/{session.code}").raise_for_status()
            lab.write(f"data/session_{session.code}.zip", archive.content)


class _Seats:
    """Answers for people and machines alike, knowing only their pages and where machines sit."""

    def __init__(self, formula):
        self.formula = formula
        self.machines = {}
        self.record = {}

    def answer_a_call(self, call):
        if ADVISER.endswith(call.model) or "Facts: " not in call.last_message:
            return None
        age = re.search(r"\bage: (\d+)", call.text, re.IGNORECASE)
        form = self._answer(call.last_message, who=MODEL, respondent=age[1] if age else "")
        return form or "This reply cannot be read."

    def answer_a_page(self, person):
        box = re.search(r'id="llm-help".*data-address="([^"]+)"', person.response.text)
        if box:
            address = person.response.url.join(box[1])
            wait_until(lambda: '"given"' in person.http.get(address).text, "the advice")
        offered = "advice" if box else "none"
        person.submit(**self._answer(person.text, who="People", help_offered=offered))

    def _answer(self, page, **known):
        facts = re.findall(r"(\w+)=(\S*)", re.findall(r"Facts: (.*?) End\.", page)[-1])
        seen = {name: json.loads(value) if name in _NUMBERS else value for name, value in facts}
        seen = {"respondent": "", "help_offered": "none"} | seen | known
        seen["session"] = f"{seen['arm']} {seen['seed']}"
        if seen["session"] in self.machines:
            partner = seen["seat"] + (1 if seen["seat"] % 2 else -1)
            seen["partners"] = "machines" if partner in self.machines[seen["session"]] else "people"
        form = self.formula.answer(seen)
        self.record[seen["session"], seen["seat"], seen["round"]] = seen | (form or {})
        return form
