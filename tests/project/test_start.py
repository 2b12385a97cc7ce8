"""`python3 start.py` installs, and then becomes `llm-lab serve`."""

import gzip
import re
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import metadata
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import psutil
import pytest

from tests.support.lab import clean_env
from tests.support.needs import ROOT
from tests.support.person import Person


def addresses(server):
    parent = psutil.Process(server.process.pid)
    return {
        connection.laddr.ip
        for process in [parent, *parent.children(recursive=True)]
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }


def test_with_no_key_it_is_a_lab_of_labelled_baselines_that_survives_a_kill(lab):
    with lab.server("serve") as server:
        assert addresses(server) == {"127.0.0.1"}
        assert "played by baseline rules" in server.log()
        assert "To seat a real model, write LLM_MODEL=" in server.log()
        session = server.create("ultimatum_mixed", 2, quiz=False)
        person = Person(session.join_url)
        assert "is a computer rule" in person.text
        assert "Debug info" not in person.text
        person.submit().submit(offer=42)
        server.restart()
        person.wait_for("Results")
        assert [(row["decided_by"], row["offer"]) for row in session.tidy("ultimatum")] == [
            ("human", "42"),
            ("baseline", "42"),
        ]
        second = lab.run("llm-lab", "serve", "--port", server.port)
        assert (second.returncode, "--port" in second.stdout) == (1, True)


def test_on_the_network_the_admin_needs_a_password_that_lasts(lab):
    with lab.server("serve --network", env={"OTREE_AUTH_LEVEL": "DEMO"}) as server:
        assert addresses(server) == {"0.0.0.0"}
        password = re.search(r"with the password (\S+)", server.log())[1]
        server.restart()
        assert server.try_to_create("ultimatum", 2).status_code == 403
        for attempt, status in [("", 302), (password, 200)]:
            server.log_in(attempt)
            assert server.http.get("/demo").status_code == status


@pytest.mark.parametrize(("argument", "code"), [("--help", 0), ("--netwrok", 2), ("tset", 2)])
def test_start_py_needs_only_the_standard_library_to_read_its_arguments(argument, code):
    command = [sys.executable, "-S", ROOT / "start.py", argument]
    done = subprocess.run(command, env=clean_env(), capture_output=True, text=True)
    assert (done.returncode, "--network" in done.stdout + done.stderr) == (code, True)


def test_another_version_of_otree_is_refused(lab):
    lab.write(
        "project.py", "import otree, llm_bots\notree.__version__ = '6.1.0'\nllm_bots.install()"
    )
    assert "pip install otree==6.0.15" in lab.test("ultimatum", succeeds=False).output


@pytest.fixture
def start(tmp_path, monkeypatch):
    """start.py in a folder of its own, which installs no package."""
    for name in ("start.py", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    spec = spec_from_file_location("start", tmp_path / "start.py")
    spec.loader.exec_module(module := module_from_spec(spec))
    monkeypatch.setattr(module, "install_packages", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["start.py", "setup"])
    monkeypatch.chdir(tmp_path)
    return module


@pytest.mark.parametrize("version", ["3.10", "3.15"])
def test_a_python_that_cannot_work_is_told_which_do(start, version):
    start.THIS_PYTHON = version
    with pytest.raises(SystemExit, match=r"works on 3\.11, 3\.12, 3\.13, 3\.14"):
        start.main()
    assert not start.VENV.exists()


def test_an_environment_of_another_python_is_made_afresh_and_once(start):
    start.PYTHON.parent.mkdir(parents=True)
    start.PYTHON.write_text("another Python")
    (start.VENV / "pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.15.0\n")
    start.main()
    version = subprocess.check_output([start.PYTHON, "--version"], text=True)
    assert version.startswith(f"Python {start.THIS_PYTHON}.")
    start.install_packages = lambda *_: pytest.fail("It installed again.")
    start.main()


def test_a_path_that_windows_cannot_hold_gets_the_fix(start):
    start.allows_long_paths = lambda: False
    start.ROOT = Path("C:/" + "a" * 97)
    start.require_short_path()
    start.ROOT = Path("C:/" + "a" * 98)
    with pytest.raises(SystemExit, match=r"101 characters.*Move the folder"):
        start.require_short_path()


def test_the_path_limit_leaves_room_for_the_longest_file_of_the_sdks(start):
    files = [str(file) for sdk in ("anthropic", "openai") for file in metadata.files(sdk)]
    longest = max(len(file) for file in files if not file.endswith(".pyc"))
    assert start.LONGEST_WINDOWS_FOLDER + len("/.venv/Lib/site-packages/") + longest <= 259


def test_without_the_package_a_server_stops_and_no_archive_is_made(lab):
    lab.write("requirements.txt", "# oTree-may-not-overwrite-this-file\notree\npsycopg2\n")
    assert "does not name otree-llm-lab" in lab.run("otree", "zip").stdout
    assert not list(lab.folder.glob("*.otreezip"))
    absent = "import sys\nsys.modules['llm_bots'] = None\n"
    bare = "SESSION_CONFIGS, SESSION_CONFIG_DEFAULTS, LANGUAGE_CODE, SECRET_KEY = [], {}, 'en', ''"
    lab.write("settings.py", absent + bare)
    manual = (ROOT / "docs/how-to/own-app.md").read_text("utf-8")
    lab.write("project.py", manual.split("```python\n")[1].partition("```")[0])
    done = lab.run("otree", "resetdb", "--noinput")
    assert (done.returncode, "Install otree-llm-lab" in done.stdout) == (1, True)


def test_otree_zip_leaves_the_requirements_alone(lab):
    (lab.folder / "project.py").unlink()
    shutil.copy(ROOT / "requirements.txt", lab.folder)
    subprocess.run(
        [*lab.program("otree"), "zip"], cwd=lab.folder, env=lab.env, input=b"y\n", check=True
    )
    assert (lab.folder / "requirements.txt").read_bytes() == (
        ROOT / "requirements.txt"
    ).read_bytes()


def test_with_sentry_it_starts_and_reports_an_error_without_its_variables(lab):
    reports = []

    class Sentry(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reports.append(gzip.decompress(body).decode())
            self.send_response(200)
            self.end_headers()

    lab.add_app("plain")
    with (lab.folder / "plain/__init__.py").open("a") as app:
        app.write("\ndef creating_session(subsession):\n    import os\n")
        app.write("    held = os.environ['A_PRIVATE_VALUE']\n    raise KeyError('broken app')\n")
    with HTTPServer(("127.0.0.1", 0), Sentry) as sentry:
        threading.Thread(target=sentry.serve_forever, daemon=True).start()
        dsn = f"http://public@127.0.0.1:{sentry.server_port}/1"
        run = lab.test(
            "plain", succeeds=False, env={"SENTRY_DSN": dsn, "A_PRIVATE_VALUE": "sk-hush"}
        )
        sentry.shutdown()
    assert "broken app" in "".join(reports), run.output
    assert "sk-hush" not in "".join(reports)


def test_otree_zip_holds_no_password_data_or_environment(lab):
    lab.write("requirements.txt", (ROOT / "requirements.txt").read_text() + "otree-llm-lab\n")
    lab.add_app("plain")
    lab.write("_static/manifest.json", "{}")
    lab.write(".env.online", "OPENAI_API_KEY=a-key")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", lab.folder / ".venv-local"])
    with lab.server("serve --network"):
        pass
    lab.test("plain")
    shutil.copy(ROOT / "studies/herding_market_probes.toml", lab.folder / "probes.toml")
    assert lab.run("llm-lab", "run", "probes.toml", "--out", "runs/pilot").returncode == 0
    assert (lab.folder / ".lab/otree_admin_password").is_file()

    said = lab.run("otree", "zip").stdout
    with tarfile.open(lab.folder / "lab.otreezip") as archive:
        files = {each.name for each in archive if each.isfile()}
    assert {name.partition("/")[0] for name in files} == {
        *("_static", "_templates", "plain", "project.py", "settings.py"),
        *("probes.toml", "requirements.txt", "server.log", ".python-version"),
    }
    assert "_static/manifest.json" in files
    assert "Leaving out runs/pilot, as it is data." in said
