"""`python3 start.py` installs, and then becomes `llm-lab serve`."""

import re
import subprocess
import sys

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
