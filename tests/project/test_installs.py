"""Each way of installing works outside the checkout, on as many Pythons as this computer has."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

from tests.project.installing import (
    Project,
    borrowing_venv,
    built_wheel,
    committed,
    git,
    outside_env,
    programs_of,
    python_of,
    succeed,
)
from tests.studies.running import counting
from tests.support.answers import asks
from tests.support.game_fields import FIELD_BY_LABEL
from tests.support.lab import rows_of
from tests.support.loopback import Loopback
from tests.support.needs import ROOT
from tests.support.person import Person

USER_FILE = """
import llm_bots
from ultimatum import rules


def half(occasion: llm_bots.Occasion) -> dict[str, int]:
    return {"sent": occasion.rng.randint(0, len(occasion.view.fields))}


class Quiz(llm_bots.Page):
    is_decision = False


llm_bots.register_baseline("half", half, app="trust")
llm_bots.register_baseline("five", 5)  # wrong
llm_bots.rng("a seed")  # wrong
pay: float = llm_bots.format_money(2.5, "USD")  # wrong
rules.payoffs("40", True)  # wrong
"""


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def new_lab(venv, folder):
    succeed(programs_of(venv) / "llm-lab", "new", folder, cwd=folder.parent)
    return Project(folder, venv)


def zipped_names(project):
    project.says("otree", "zip")
    with tarfile.open(project.folder / f"{project.folder.name}.otreezip") as archive:
        return archive.getnames()


def check_the_lab(lab):
    """Its own copy of a game is the one that runs."""
    edit(
        lab.folder / "ultimatum/templates/ultimatum/Offer.html",
        "{{ endblock",
        "Edited. {{ endblock",
    )
    assert "Edited." in lab.says("llm-lab", "prompts", "ultimatum")
    checkup = lab.run("llm-lab", "doctor", "herding_market_mixed", "--online").stdout
    assert "1 person and 7 machines" in checkup
    assert not re.search(r"requirements\.txt|\.python-version", checkup)
    requirements = (lab.folder / "requirements.txt").read_text("utf-8")
    assert re.search(r"^\./(.*)", requirements, re.MULTILINE)[1] in zipped_names(lab)
    assert (lab.folder / "requirements.txt").read_text("utf-8") == requirements


def follow_the_tutorial(lab):
    """Its commands from the third step on, with a stand-in for the model that it installs."""
    text = (lab.folder / "docs/tutorial.md").read_text("utf-8").partition("## 3.")[2]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL))
    lab.write("stakes.toml", blocks["toml"])
    lines = re.findall(r"^(?:llm-lab (?!view)|python package).*", text, re.MULTILINE)
    with Loopback(counting(), field_by_label=FIELD_BY_LABEL) as provider:
        options = dict(model="openai:stand-in", env=provider.env)
        said = [lab.says(*line.split(), **options) for line in lines]
    assert blocks["text"] in said[0]
    assert f"makes {sum(asks(call, 'offer') for call in provider.calls)} calls" in text
    assert blocks["console"].splitlines()[-1] in said[-1]
    for name in re.findall(r"^\| `(.*?)` \|", text, re.MULTILINE):
        assert (lab.folder / "stakes" / name).is_file()


def check_the_types(venv, folder):
    (folder / "user.py").write_text(USER_FILE)
    options = ["--strict", "--python-executable", programs_of(venv) / "python", "user.py"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options], cwd=folder, env=outside_env(), capture_output=True
    )
    found = [int(line) for line in re.findall(rb"user.py:(\d+): error", done.stdout)]
    wrong = [number for number, line in enumerate(USER_FILE.split("\n"), 1) if "# wrong" in line]
    assert found == wrong, done.stdout


def ordinary_project(venv, folder):
    """oTree's own new project, with an app that knows nothing of models."""
    Project(folder.parent, venv).says("otree", "startproject", folder.name, "--noinput")
    project = Project(folder, venv)
    project.write("project.py", "import llm_bots; llm_bots.install()\n")
    # Under the name of one of the installed games, as many a project has it.
    shutil.copytree(ROOT / "tests/apps/plain", folder / "ultimatum")
    for template in (folder / "ultimatum").glob("*.html"):
        template.write_text(template.read_text("utf-8").replace("plain/", "ultimatum/"), "utf-8")
    project.add_config(name="trust", app_sequence=["ultimatum"], num_demo_participants=2)
    project.write("trust.toml", 'config = "trust"\n')
    return project


def check_the_ordinary_project(project):
    assert "How much do you send?" in project.says("llm-lab", "prompts", "trust")
    checkup = project.run("llm-lab", "doctor", "trust", "--online").stdout
    for words in ("trust: 2 people", "does not name otree-llm-lab", "in .python-version"):
        assert words in checkup
    with Loopback() as provider:
        project.env |= provider.env
        project.says("llm-lab", "run", "trust.toml", "--model", "openai:stand-in", "--out", "pilot")
    forms = rows_of((project.folder / "pilot/llm_decisions.csv").read_text("utf-8"))
    assert [row["decided_by"] for row in forms] == ["llm"] * 6
    with project.server() as server:
        session = server.create("trust", 2, llm_seats="2")
        assert Person(session.link(1)).submit(sent=3).wait_for("Results")
    assert "does not name otree-llm-lab" in project.run("otree", "zip").stdout
    needs = "# oTree-may-not-overwrite-this-file\notree-llm-lab\notree==6.0.15\npsycopg2-binary\n"
    project.write("requirements.txt", needs)
    assert "project.py" in zipped_names(project)


def test_from_a_wheel(tmp_path):
    venv, wheel = borrowing_venv(tmp_path / "an env"), built_wheel(tmp_path / "dist")
    pip = [programs_of(venv) / "python", "-m", "pip"]
    succeed(*pip, "install", "--ignore-installed", "--no-deps", "--no-index", wheel)

    lab = new_lab(venv, tmp_path / "my läb")
    with zipfile.ZipFile(wheel) as built, zipfile.ZipFile(*lab.folder.glob("vendor/*")) as carried:
        assert sorted(carried.namelist()) == sorted(built.namelist())
        [record] = [name for name in built.namelist() if name.endswith("/RECORD")]
        assert set(carried.read(record).split()) == set(built.read(record).split())
    check_the_lab(lab)
    edit(lab.folder / "ultimatum/analysis/chapter.py", '"Ultimatum game"', '"Our own game"')
    follow_the_tutorial(lab)
    assert "Our own game" in (lab.folder / "report/report.html").read_text("utf-8")

    project = ordinary_project(venv, tmp_path / "my project")
    check_the_ordinary_project(project)
    project.says("llm-lab", "report", "pilot", "--out", "report")
    assert "group.sent" in (project.folder / "report/report.html").read_text("utf-8")
    check_the_types(venv, tmp_path)


def test_from_a_git_url(tmp_path):
    venv, url = tmp_path / "an env", committed(ROOT, tmp_path / "private-address.git")
    succeed(python_of("3.13"), "-m", "venv", venv)
    succeed(programs_of(venv) / "pip", "install", "--no-compile", f"git+{url}")

    lab = new_lab(venv, tmp_path / "my lab")
    with zipfile.ZipFile(*lab.folder.glob("vendor/*")) as carried:
        contents = [carried.read(name) for name in carried.namelist()]
    contents += [path.read_bytes() for path in lab.folder.rglob("*") if path.is_file()]
    assert not any(b"private-address" in content for content in contents)
    check_the_lab(lab)
    lab.says("llm-lab", "run", "studies/herding_market_probes.toml", "--out", "pilot")
    assert "| `decided_by` | Who decided" in (lab.folder / "pilot/codebook.md").read_text("utf-8")
    advice = lab.run("llm-lab", "report", "pilot", "--out", "report").stdout
    assert re.search(r"run: pip install matplotlib==\S+ .* wordcloud==\S+$", advice)

    check_the_ordinary_project(ordinary_project(venv, tmp_path / "my project"))


def test_a_new_lab_installs_and_serves_as_on_heroku(tmp_path, postgres_url):
    succeed(sys.executable, "-m", "llm_lab", "new", tmp_path / "my lab", cwd=ROOT)
    git(tmp_path, "clone", committed(tmp_path / "my lab", tmp_path / "heroku.git"), "app")
    shutil.rmtree(tmp_path / "my lab")
    dyno = Project(tmp_path / "app", tmp_path / "app/.venv")
    # Without uv, start.py does as the buildpack: a new environment, and pip on requirements.txt.
    folders = [
        path for path in dyno.env["PATH"].split(os.pathsep) if not shutil.which("uv", path=path)
    ]
    env = dyno.env | {"PATH": os.pathsep.join(folders)}
    succeed(python_of("3.12"), "start.py", "setup", cwd=dyno.folder, env=env)

    declared = json.loads((dyno.folder / "app.json").read_text("utf-8"))["env"]
    variables = {
        name: entry.get("value", "a-long-enough-secret")
        for name, entry in declared.items()
        if entry.get("required", True)
    }
    program, command = (dyno.folder / "Procfile").read_text("utf-8").removeprefix("web:").split()
    assert program == "otree"
    with dyno.server(
        command, variables | {"DYNO": "web.1", "DATABASE_URL": postgres_url}
    ) as server:
        server.http.headers["otree-rest-key"] = variables["OTREE_REST_KEY"]
        person = Person(server.create("ultimatum_mixed", 2, quiz=False).join_url)
        assert person.submit().submit(offer=42).wait_for("Results")
        for path in ("lab/lab.css", "herding_market/market.css", "llm_bots/console.js"):
            assert server.http.get(f"/static/{path}").status_code == 200
