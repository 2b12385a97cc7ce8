"""A registered study from start to end: people, their twins, further respondents, the report.

The "model" is a formula behind the stand-in server, with a third of people's effect.
"""

import json
import re
import shutil
from random import Random

import pandas as pd
import pytest

from llm_bots.errors import LabError
from llm_bots.results.question import question_in_flags
from llm_lab.analysis.power import Goal
from llm_lab.report import building, sizing
from llm_lab.report.budgeting import UnitCosts
from llm_lab.study.design.registration import departures, read_registration
from tests.reports.planted import only
from tests.support.answers import asks
from tests.support.lab import Lab
from tests.support.loopback import Loopback
from tests.support.person import Person

pytestmark = pytest.mark.usefixtures("undrawn")

MODEL, KEY, PEOPLE, EFFECT = "openai:stand-in", "how_much_do_you_give", 48, 15
STUDY = f"""
config = "donating"
models = ["{MODEL}"]
participants = 120
[settings]
llm_persona = "respondents.csv"
llm_memory = "none"
[analysis]
outcomes = ["gift"]
treatments = ["treatment"]
margin = 5
"""


def formula(call):
    if asks(call, KEY):
        age = re.search(r"Age: (\d+)", call.text)
        return {KEY: int(age[1]) + 5 * ("doubled" in call.text)}
    return None


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab, draws = Lab(tmp_path_factory.mktemp("lab"), sends_field_names=False), Random(1)
    lab.add_app("donating")
    lab.write("study.toml", STUDY)
    further = (f"{draws.randint(20, 70)},{draws.choice(['nurse', 'banker'])}\n" for _ in range(120))
    lab.write("respondents.csv", "age,job\n" + "".join(further))

    def run(*command):
        done = lab.run("llm-lab", *command)
        assert done.returncode == 0, done.stdout
        return done.stdout

    with Loopback(formula) as loopback:
        lab.env |= loopback.env
        lab.write("wide.toml", STUDY.replace("margin = 5", "margin = 100"))
        assert "spans all values of gift" in lab.run("llm-lab", "register", "wide.toml").stdout
        run("register", "study.toml", "--people", PEOPLE, "--twins")
        assert not loopback.calls
        with lab.server() as server:
            session = server.create("donating", PEOPLE)
            for seat in range(1, PEOPLE + 1):
                age = draws.randint(20, 70)
                person = Person(session.link(seat)).submit(age=age, job=draws.randint(1, 2))
                person.submit(gift=age + draws.randint(-5, 5) + EFFECT * ("doubled" in person.text))
            archive = server.http.get(f"/llm_bots/archive/{session.code}")
            lab.write("people/session_1.zip", archive.content)
        twin = ("twin", "people", "--model", MODEL, "--yes", "--set", "llm_memory=none")
        assert "traits of each person: age, job" in run(*twin, "--traits=age,job", "--out=twins")
        assert "It is as in study.registration.txt" in run("run", "study.toml", "--out", "study")
        run("twin", "people", "--model=replay:twins", "--out=again")
    return lab.folder


@pytest.fixture
def report(study, monkeypatch):
    """Gives the tables by name and the opening's text, without drawing or writing anything."""
    monkeypatch.chdir(study)

    def make(*paths, registration=None, **flags):
        chapters = []
        monkeypatch.setattr(building, "write_report", lambda _, own: chapters.extend(own) or [])
        paths = [study / name for name in paths or ("study", "people", "twins")]
        said = building.build_report(
            paths,
            study / "out",
            None,
            None,
            1,
            question_in_flags(**flags),
            None,
            None,
            registration,
        )
        parts = (part for chapter in chapters for part in chapter.parts if hasattr(part, "frame"))
        return {part.name: part.frame for part in parts}, " ".join(each.text for each in said)

    return make


def edited_copy(folder, to, file, old, new):
    text = (folder / file).read_text("utf-8")
    assert old in text
    shutil.copytree(folder, to)
    (to / file).write_text(text.replace(old, new), "utf-8")
    return to


def test_the_model_narrows_peoples_effect_and_lends_it_none_of_its_own(study):
    building.build_report(
        [study / n for n in ("study", "people", "twins")], study / "r", None, None, 1
    )
    table = pd.read_csv(study / "r/tables/donating_assisted.csv")
    effect = only(table, treatment="treatment")
    assert effect["low"] < EFFECT < effect["high"] and not effect["low"] < 5
    assert effect["se"] < 0.75 * effect["people_se"]
    assert effect["worth"] == pytest.approx(
        PEOPLE * (effect["people_se"] / effect["se"]) ** 2 - PEOPLE
    )
    assert (effect["people"], effect["further"]) == (PEOPLE, 120)
    assert list(table["condition"].dropna()) == ["treatment=control", "treatment=matched"]
    for name in ("assisted", "main", "outcomes", "equivalence", "effect_differences"):
        assert set(pd.read_csv(study / f"r/tables/donating_{name}.csv")["status"]) == {"registered"}
    assert "It departs in nothing" in (study / "r/report.html").read_text("utf-8")
    assert (study / "again/twins.csv").read_bytes() == (study / "twins/twins.csv").read_bytes()


def test_the_registration_has_the_prompt_and_is_never_replaced_or_edited(study, report, tmp_path):
    text = (study / "study.registration.txt").read_text("utf-8")
    assert "How much do you give?" in text and "Age: " in text and "people = 48" in text
    (copy := tmp_path / "copy.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    tables, _ = report("people", registration=copy)
    assert set(tables["effects"]["status"]) == {"registered"}
    assert list(tables["departures"]["departure"]) == [f"The cell model={MODEL} was not played."]
    copy.write_text(text.replace("people = 48", "people = 40"), "utf-8")
    with pytest.raises(LabError, match="has been edited"):
        report(registration=copy)


def test_a_change_of_the_analysis_makes_just_its_results_exploratory(report):
    tables, said = report(outcomes=["gift", "double"], define=["double=2 * gift"])
    statuses = tables["effects"].groupby("outcome")["status"].agg(set).to_dict()
    assert statuses == {"gift": {"registered"}, "double": {"exploratory"}}
    assert "Departures from it: 2" in said
    sharpened = tables["assisted"].groupby("outcome")["estimate"].sum()
    assert sharpened["double"] == pytest.approx(2 * sharpened["gift"])
    tables, _ = report(margin=["gift=20"], treatments=["treatment", "job"])
    assert set(tables["effects"]["status"]) == {"exploratory"}
    assert set(tables["equivalence"]["status"]) == {"exploratory"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"seed": 1,', '"seed": 2,', "seed was registered as 1, and is 2"),
        ('"llm_memory": "none"', '"llm_memory": "full"', "llm_memory was registered as 'none'"),
        ('"started_at": "2', '"started_at": "1', "began before it was registered"),
        ('"donating/Give.html": "', '"donating/Give.html": "0', "Give.html is not as it was"),
    ],
)
def test_each_change_of_a_study_is_a_departure(study, old, new, words):
    manifest = json.loads((study / "study/manifest.json").read_text("utf-8").replace(old, new))
    [found] = departures(read_registration(study / "study/registration.toml"), [manifest])
    assert words in found.text and found.of == (MODEL,)


def test_a_changed_study_is_exploratory_and_its_people_are_not(study, report, tmp_path):
    change = ("manifest.json", '"complete": true', '"complete": false')
    tables, _ = report(edited_copy(study / "study", tmp_path / "study", *change), "people")
    assert "is not complete" in only(tables["departures"])["departure"]
    statuses = dict(zip(tables["effects"]["who"], tables["effects"]["status"], strict=True))
    assert statuses == {"People": "registered", MODEL: "exploratory"}


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("llm_calls.jsonl", "Job: ", "Works as: ", 'prompts have "Job: …"'),
        ("llm_calls.jsonl", "is doubled", "is tripled", "Your gift is doubled"),
        ("twin.json", '"llm_memory"', '"llm_temperature": 1, "llm_memory"', "llm_temperature"),
    ],
)
def test_twins_that_were_asked_otherwise_do_not_assist(
    study, report, tmp_path, file, old, new, words
):
    twins = edited_copy(study / "twins", tmp_path / "twins", file, old, new)
    tables, said = report("study", "people", twins)
    assert "assisted" not in tables and "were not asked alike" in said and words in said


def test_an_analysis_by_what_seats_say_of_themselves_is_not_assisted(report):
    tables, said = report(where=["age > 30"])
    assert "assisted" not in tables and "rests on age" in said
    assert set(tables["effects"]["status"]) == {"exploratory"}


def test_power_splits_a_budget_or_says_that_the_model_saves_nothing(study):
    def advice(call, *twins):
        paths = [study / name for name in ("people", *twins)]
        flags = question_in_flags(outcomes=["gift"])
        return "\n".join(sizing.report(paths, flags, Goal(5, 0.8, 0.05), UnitCosts(10, call, 1000)))

    said = advice(0.01, "twins")
    cost, alone = (
        int(n.replace(",", "")) for n in re.search(r"cost \$(\S+), against \$(\S+)", said).groups()
    )
    assert cost < alone / 4
    people, calls = map(
        float, re.search(r"spend \$(\S+) on people and \$(\S+) on calls", said).groups()
    )
    assert 970 < people + calls <= 1000
    assert "The model saves nothing" in advice(10, "twins")
    assert f"in {PEOPLE // 2} groups" in advice(0.01, "twins", "again")
