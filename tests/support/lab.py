"""A copy of the project in a temporary folder, run by the real `otree` command."""

import csv
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.support.needs import ROOT

BIN = Path(sys.executable).parent
# Nothing of the user's may reach a test: above all no key, model or database.
_PRIVATE = ("LLM_MODEL", "LLM_LAB_SET", "OPENAI", "ANTHROPIC", "AWS", "OTREE", "DATABASE_URL")
# Shared, since each client would otherwise read all the certificates again.
_TLS = httpx.create_ssl_context(trust_env=False)
#: For each session that names none, so that no test passes or fails by the luck of a draw.
SEED = 1
PRODUCTION = {
    "OTREE_PRODUCTION": "1",
    "OTREE_AUTH_LEVEL": "STUDY",
    "OTREE_ADMIN_PASSWORD": "the-password",
    "OTREE_SECRET_KEY": "a-long-secret-key",
    "OTREE_REST_KEY": "the-key",
}
#: The lab refuses this level in production.
DEMO = PRODUCTION | {"OTREE_AUTH_LEVEL": "DEMO", "OTREE_PRODUCTION": ""}
csv.field_size_limit(10**8)


def clean_env(**more):
    env = {name: value for name, value in os.environ.items() if not name.startswith(_PRIVATE)}
    env["PATH"] = os.pathsep.join([str(BIN), env["PATH"]])
    env["PYTHONUTF8"] = "1"
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of processes compiles the lab
    return env | more


def browser_like(headers=None, **options):
    # Unlike a browser, httpx does not try again on a connection that the server has just closed.
    headers = {"Connection": "close"} | (headers or {})
    return httpx.Client(timeout=120, trust_env=False, headers=headers, verify=_TLS, **options)


def csrf_token(page):
    return re.search(r'name="csrftoken" value="(\d+)"', page)[1]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def wait_until(condition, what="the condition", seconds=90):
    """The first true value of `condition()`. The limit only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def kill_tree(process):
    if process.poll() is None:
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            try:
                member.kill()
            except psutil.NoSuchProcess:
                continue
    process.wait()


class Lab:
    def __init__(self, folder, *, sends_field_names=True, source=ROOT):
        """Most tests answer by a field's own name. With False, a model gets the default keys.

        `source` is the checkout whose packages and project files the lab has.
        """
        self.folder = Path(folder)
        self.env = clean_env(PYTHONPATH=str(source))
        self._runs = 0
        self.folder.mkdir(exist_ok=True)
        for name in ("settings.py", "project.py"):
            shutil.copy(source / name, self.folder)
        for name in ("_static", "_templates"):
            shutil.copytree(source / name, self.folder / name)
        if sends_field_names:
            with (self.folder / "settings.py").open("a", encoding="utf-8") as settings:
                settings.write('SESSION_CONFIG_DEFAULTS["llm_field_names"] = True\n')

    def add_app(self, app, num_demo_participants=2, **config):
        """Copy an app from tests/apps, and give it a session config of its own name."""
        shutil.copytree(ROOT / "tests" / "apps" / app, self.folder / app)
        self.add_config(
            name=app, app_sequence=[app], num_demo_participants=num_demo_participants, **config
        )

    def add_config(self, **config):
        with (self.folder / "settings.py").open("a", encoding="utf-8") as settings:
            settings.write(f"SESSION_CONFIGS.append({config!r})\n")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def program(self, name):
        return [sys.executable, "-m", "llm_lab"] if name == "llm-lab" else [BIN / name]

    def run(self, *command, settings="", model="", env=None):
        """Run `otree …` or `llm-lab …`, with LLM_LAB_SET and LLM_MODEL."""
        return subprocess.run(
            [*self.program(command[0]), *map(str, command[1:])],
            cwd=self.folder,
            env=self.env | {"LLM_LAB_SET": settings, "LLM_MODEL": model} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )

    def test(self, *arguments, succeeds=True, **options):
        """`otree test … --export`."""
        self._runs += 1
        folder = self.folder / f"export{self._runs}"
        if succeeds and "seed=" not in options.setdefault("settings", ""):
            options["settings"] += f" seed={SEED}"
        done = self.run("otree", "test", *arguments, "--export", folder, **options)
        assert (done.returncode == 0) == succeeds, done.stdout
        # Whatever our own games draw also stands in their pages as text.
        assert not re.search(r"On (ultimatum|herding_market|beauty_contest)\.", done.stdout)
        return Run(folder, done.stdout)

    def prompts(self, *arguments, **options):
        """`llm-lab prompts … --json`, with each prompt's messages joined under `text`."""
        done = self.run("llm-lab", "prompts", *arguments, "--json", **options)
        assert done.returncode == 0, done.stdout
        prompts = [json.loads(line) for line in done.stdout.splitlines() if line[0] == "{"]
        return [p | {"text": "\n".join(m["content"] for m in p["messages"])} for p in prompts]

    @contextmanager
    def server(self, command="prodserver", env=None):
        server = Server(self, command, self.env | (env or {}))
        try:
            server.start()
            yield server
        finally:
            server.kill()
            print(server.log())


class Run:
    def __init__(self, folder, output):
        self.folder = folder
        self.output = output

    def text(self, name):
        return (self.folder / f"{name}.csv").read_bytes().decode()

    def rows(self, name):
        return rows_of(self.text(name))

    def calls(self):
        lines = (self.folder / "llm_calls.jsonl").read_text("utf-8").splitlines()
        return [json.loads(line) for line in lines]


class Server:
    def __init__(self, lab, command, env):
        self.lab, self.command, self.env = lab, command, env
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = browser_like(base_url=self.url)
        self.process = None

    def start(self):
        with (self.lab.folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                self._command_line(),
                cwd=self.lab.folder,
                env=self.env,
                stdout=log,
                stderr=log,
            )
        wait_until(self._answers, "the server")

    def _command_line(self):
        if self.command.startswith("serve"):
            return [*self.lab.program("llm-lab"), *self.command.split(), f"--port={self.port}"]
        return [*self.lab.program("otree"), self.command, f"127.0.0.1:{self.port}"]

    def _answers(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.http.get("/static/robots.txt").status_code == 200
        except httpx.TransportError:
            return False

    def log_in(self, password):
        token = csrf_token(self.http.get("/login").text)
        self.http.post(
            "/login", data={"username": "admin", "password": password, "csrftoken": token}
        )

    def kill(self):
        kill_tree(self.process)

    def restart(self):
        self.kill()
        self.start()

    def log(self):
        lines = (self.lab.folder / "server.log").read_text("utf-8").splitlines()
        return "\n".join(line for line in lines if 'HTTP/1.1" ' not in line or '" 5' in line)

    def try_to_create(self, name, size, room=None, **settings):
        body = {"session_config_name": name, "num_participants": size, "room_name": room}
        settings.setdefault("seed", SEED)
        return self.http.post(
            "/api/sessions", json=body | {"modified_session_config_fields": settings}
        )

    def create(self, name, size, room=None, **settings):
        response = self.try_to_create(name, size, room, **settings)
        assert response.status_code == 200, response.text
        return Session(self, response.json())


class Session:
    def __init__(self, server, created):
        self.server = server
        self.code = created["code"]
        self.join_url = created["session_wide_url"]
        participants = server.http.post(f"/api/get_session/{self.code}").json()["participants"]
        self.codes = [p["code"] for p in sorted(participants, key=lambda p: p["id_in_session"])]

    def link(self, id_in_session):
        return f"{self.server.url}/InitializeParticipant/{self.codes[id_in_session - 1]}"

    def text(self, path, **params):
        response = self.server.http.get(path, params=params | {"session_code": self.code})
        assert response.status_code == 200, response.text
        return response.text

    def tidy(self, app):
        return rows_of(self.text("/api/export_app_custom", app=app))

    def per_app(self, app):
        return rows_of(self.text("/api/export_app", app=app))

    def decisions(self):
        return rows_of(self.text("/llm_bots/llm_decisions.csv"))

    def calls(self):
        return [json.loads(line) for line in self.text("/llm_bots/llm_calls.jsonl").splitlines()]

    def state(self):
        """What the console shows."""
        return self.server.http.get(f"/llm_bots/console/{self.code}/state").json()

    def act(self, action, seat="all", **form):
        """Press a button in the console."""
        page = self.server.http.get(f"/llm_bots/console/{self.code}").text
        form |= {"action": action, "seat": seat, "csrftoken": csrf_token(page)}
        return self.server.http.post(f"/llm_bots/act/{self.code}", data=form).json()

    def payments(self):
        return rows_of(self.text("/llm_bots/llm_payments.csv"))

    def file(self, name):
        return rows_of(self.text(f"/llm_bots/{name}.csv"))

    def seat(self, number):
        """Its row in the console."""
        return self.state()["seats"][number - 1]

    def wait_for_decisions(self, count):
        wait_until(lambda: len(self.decisions()) >= count, f"{count} decisions")
        return self.decisions()
