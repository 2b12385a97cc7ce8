"""From a study, a live session and its twins to a package that replicates without a key."""

import json
import re
import runpy
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from llm_bots.errors import LabError
from llm_bots.results.files import Found
from llm_bots.results.loading import Results
from llm_lab.tools.package import twins
from llm_lab.tools.package.leftovers import reworded_studies
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.project import copy_code
from llm_lab.tools.package.spelling import Sought
from llm_lab.tools.package.strike_list import protect_data
from llm_lab.tools.package.striking import Striker
from llm_lab.tools.view.index import Index
from tests.reports.test_printing import compiled
from tests.studies.running import Study
from tests.support.answers import columns
from tests.support.lab import Lab, clean_env, rows_of
from tests.support.loopback import Loopback, valid_answer
from tests.support.needs import ROOT
from tests.support.person import Person

PROLIFIC_ID, CODE, PASSWORD = "5f8a1b2c3d4e5f6a7b8c9d0e", "C1A2B3C4", "letmein"
NAME, ADDRESS, PHONE = 'Jürgen "Jojo" Weiß', "ann.lee@example.org", "+49 171 2345678"
REMARK = f"{PHONE} or {ADDRESS}. I am Ann, a friend of {NAME}, and my id is {PROLIFIC_ID}"
SURVEY = dict(mood=1, confidence=3, remark=REMARK)
STUDY = """
title = "Stakes & giving"
config = "plain"
participants = 4
[factors]
stake = [1, 2]
[analysis]
outcomes = ["confidence"]
"""


def play_live(lab, folder):
    with lab.server() as server:
        session = server.create("plain", 2, llm_seats="2", llm_model="openai:stand-in")
        person = Person(f"{session.link(1)}?participant_label={PROLIFIC_ID}")
        for _ in range(2):
            person.wait_for("Send")
            person.submit(sent=3)
            person.wait_for("Results")
            person.submit()
        person.wait_for("Survey")
        person.submit(**SURVEY)
        session.wait_for_decisions(6)
        folder.mkdir()
        archive = server.http.get(f"/llm_bots/archive/{session.code}").content
        (folder / "session_1.zip").write_bytes(archive)


def naming_someone(call):
    """Answers as a model that repeats a name in each text, whether as a seat or as a twin."""
    keys = (call.schema or {}).get("properties", {})
    texts = [key for key in keys if re.search("explanation|remark", key)]
    return valid_answer(call.schema) | dict.fromkeys(texts, f"Ask {NAME.upper()}.")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("package") / "lab")
    lab.add_app("plain", stake=1, llm_code_finished=CODE)
    with Loopback(naming_someone) as loopback:
        lab.env |= loopback.env
        study = Study(lab, STUDY)
        study.run()
        play_live(lab, lab.folder / "live")
        twin = ["twin", "live/session_1.zip", "--model=openai:stand-in", "--out=twins", "--yes"]
        assert (done := lab.run("llm-lab", *twin)).returncode == 0, done.stdout
        (lab.folder / "plain/strike.txt").write_text(f"{NAME}\r\n\r\nAnn\r\nNobby\r\n", "utf-16")
        lab.write(".env", f"OPENAI_API_KEY={loopback.key}\n")
        lab.write("subjects.txt", "Ann")
        with (lab.folder / "settings.py").open("a") as settings:
            settings.write(f'ADMIN_PASSWORD = "{PASSWORD}"\nOWN = "{loopback.key}"  # from Ann\n')
        judged = ["--judge", "openai:stand-in", "--judge-sample", "2"]
        done = lab.run("llm-lab", "report", "out", "live", "--out", "report", *judged)
        assert done.returncode == 0, done.stdout
        study.key = loopback.key
    shutil.rmtree(lab.folder / "_static")
    (lab.folder / "_static").mkdir()  # as in a project with no styles of its own
    options = ["--out=pack", "--judge=replay:report", "--strike=plain/strike.txt"]
    done = lab.run("llm-lab", "package", "out", "live", "twins", *options)
    assert done.returncode == 0, done.stdout
    study.said = done.stdout
    study.package = shutil.move(lab.folder / "pack", lab.folder.parent / "elsewhere")
    return study


@pytest.fixture(scope="module")
def replicated(study):
    """A copy of the package, after its script has run."""
    package = shutil.copytree(study.package, study.package.with_name("copy"))
    command, env = [sys.executable, package / "replicate.py"], clean_env(PYTHONPATH=str(ROOT))
    return package, subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)


def test_the_package_replicates_without_a_key_or_a_provider(study, replicated):
    package, done = replicated
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Studies replayed: 1." in done.stdout
    for table in ("plain_effects.csv", "judge_shares.csv"):
        again = package / "replicated/results/tables" / table
        assert again.read_bytes() == (study.lab.folder / "report/tables" / table).read_bytes()
    pins = (study.package / "requirements.txt").read_text().splitlines()[2:]
    assert all("==" in pin for pin in pins)
    assert {"otree", "statsmodels", "numpy"} <= {pin.partition("==")[0] for pin in pins}


def test_an_edited_decision_is_found(replicated, tmp_path):
    package = shutil.copytree(replicated[0], tmp_path / "edited")
    answers = package / "data/out/llm_answers.csv"
    table = pd.read_csv(answers, dtype=str)
    table.loc[table.index[table["field"] == "confidence"][0], "value"] = "99"
    table[::-1].to_csv(answers, index=False)
    script = runpy.run_path(package / "replicate.py")
    [line] = script["differences"](answers, package / "replicated/data/out/llm_answers.csv")
    assert "value was '99'" in line
    script["main"].__globals__["llm_lab"] = lambda *_: False
    with pytest.raises(SystemExit, match=r"(?s)llm_answers\.csv has changed.*not be replayed"):
        script["main"]()


def test_nothing_private_is_in_it_and_peoples_text_is_listed(study):
    with zipfile.ZipFile(study.lab.folder / "live/session_1.zip") as archive:
        assert PROLIFIC_ID.encode() in archive.read("all_apps_wide.csv")
    files = [file for file in study.package.rglob("*") if file.is_file()]
    for secret in (PROLIFIC_ID, CODE, PASSWORD, study.key):
        assert [file for file in files if secret.encode() in file.read_bytes()] == []
    assert not {".env", "subjects.txt", "db.sqlite3", "llm_payments.csv"} & {f.name for f in files}
    [row] = rows_of((study.package / "free_text_to_check.csv").read_text("utf-8-sig"))
    assert (
        row["text"] == "REMOVED or REMOVED. I am REMOVED, a friend of REMOVED, and my id is REMOVED"
    )
    assert "People wrote 1 text" in study.said
    assert zipfile.is_zipfile(next(study.package.glob("vendor/*.whl")))


def test_listed_texts_and_contacts_are_struck_from_every_file(study):
    assert b"JOJO" in (study.out / "llm_calls.jsonl").read_bytes()
    left = re.compile(rb"jojo|rgen\b|example\.org|2345678|\bann\b", re.IGNORECASE)
    files = [file for file in study.package.rglob("*") if file.is_file()]
    texts = [file for file in files if file.suffix not in (".png", ".pdf", ".whl")]
    assert [
        file for file in texts if left.search(re.sub(rb"base64,\S+", b"", file.read_bytes()))
    ] == []
    assert json.loads((study.package / "package.json").read_bytes())["reworded"] == []
    assert "strike.txt" not in {file.name for file in files}
    for words in (
        "E-mail addresses: 1. Phone numbers: 1.",
        "Struck 2 listed texts",
        "'Nobby' was found nowhere",
        "from your code too, in settings.py.",
    ):
        assert words in study.said


def test_a_study_replays_where_a_struck_text_rewords_its_prompts(study, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    package = shutil.copytree(study.package, tmp_path / "struck")
    private = Private(Striker([Sought.of("do you send")]))
    for file in [package / "code/plain/__init__.py", *package.glob("data/out/llm_*")]:
        copy_code(file, file, private)
    assert list(reworded_studies(package, ["out"], private.striker)) == ["out"]


def test_twins_are_rebuilt_from_the_cleaned_screens(study, replicated):
    package, done = replicated
    assert "Folders of twins replayed: 1." in done.stdout
    assert (package / "data/downloads/llm_screens.jsonl").is_file()
    again, original = package / "replicated/data/twins", study.lab.folder / "twins"
    table = "twin_agreement.csv"
    assert (again / table).read_bytes() == (original / table).read_bytes()
    pairs = rows_of((again / "twins.csv").read_text("utf-8-sig"))
    assert (pairs[-1]["field"], pairs[-1]["twin"]) == ("remark", "Ask REMOVED.")
    about = columns(pairs, "partners", "help_offered", "left_out")
    assert set(about) == {("machines", "none", "")}


def test_a_text_that_the_results_rest_on_is_refused(study):
    results = Results([study.lab.folder / "live"])
    for text, problem in [("Calm", "the value_label 'Calm'"), ("Confidence", "the column")]:
        with pytest.raises(LabError, match=problem):
            protect_data(Striker([Sought.of(text)]), results)


def test_twins_are_refused_without_their_screens(study, tmp_path):
    with pytest.raises(LabError, match="Also name the archive"):
        twins.copy(study.lab.folder / "twins", Found(), tmp_path, Private())


def test_the_methods_the_prompts_and_the_checklist_come_from_the_logs(study):
    results = study.package / "results"
    page = (results / "report.html").read_text("utf-8")
    for words in (
        "3 sessions with 10 seats, held as follows: 1 by people and 9 by openai:stand-in",
        "2 rounds, in groups of 2, which stayed together",
        "stake varied between sessions, with the levels 1 and 2",
        "for up to 3 attempts in all. After that, the decision was recorded as missing",
        "people were told which of the other players were machines",
        "You are a participant in a study.",
        "plain, page Return",
    ):
        assert words in page
    checklist = rows_of((results / "tables/checklist_items.csv").read_text("utf-8-sig"))
    items = {row["item"]: row["from_the_logs"] for row in checklist if row["item"]}
    assert len(items) == 14
    assert study.calls()[0]["started_at"][:10] in items["B.1"]
    assert "Models shared sessions with people" in items["D.1"]
    assert "Float too large" not in compiled(results)


def test_the_viewer_reads_a_sessions_archive(study):
    visits = Index([study.lab.folder / "live/session_1.zip"]).visits
    assert [visit.answers["sent"] for visit in visits if visit.page == "Send"] == ["3", "3"]
    assert sum(len(visit.attempts) for visit in visits if visit.seat) == 3


def test_a_full_folder_a_paid_judge_and_a_missing_project_are_refused(study, tmp_path):
    for arguments, message in [
        (["--out", "live"], "is not empty"),
        (["--out", "new", "--judge", "openai:x"], "calls no model"),
        (["--out", "new", "--include", ".."], "inside the project"),
    ]:
        assert message in study.lab.run("llm-lab", "package", "out", *arguments).stdout
    assert not [*study.lab.folder.glob("new"), *study.lab.folder.glob(".package*")]
    command = [*study.lab.program("llm-lab"), "run", study.out / "study.toml", "--out", "again"]
    done = subprocess.run(command, cwd=tmp_path, env=study.lab.env, capture_output=True, text=True)
    assert "llm-lab package" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        'SECRET_KEY = "{}"',
        "ADMIN_PASSWORD = environ.get('OTREE_ADMIN_PASSWORD', '{}')",
        'environ["OPENAI_API_KEY"] = "{}"',
        'dict(llm_code_left="{}")',
        json.dumps({"completion_code": "{}"}),
        '<a href="https://app.prolific.com/submissions/complete?cc={}">',
        'URL = "postgres://lab:{}@localhost/lab"',
    ],
)
def test_a_secret_in_code_is_replaced_and_the_rest_is_kept(line):
    assert Private().out_of_code(line.replace("{}", "word")) == line.replace("{}", "REMOVED")


def test_short_labels_are_emptied_and_change_no_other_cell():
    private = Private()
    cells = pd.DataFrame({"participant.label": ["12", "anna"], "value_label": ["12", "anna"]})
    answers = pd.DataFrame({"field": ["prolific_id", "offer"], "value": ["abc12345", "12"]})
    private.note_table(cells)
    private.note_table(answers)
    assert private.out_of_table(cells).to_numpy().tolist() == [["", "12"], ["", "anna"]]
    assert list(private.out_of_table(answers)["value"]) == ["", "12"]
    assert private.out_of_text("anna offers 12, abc12345") == "anna offers 12, REMOVED"
