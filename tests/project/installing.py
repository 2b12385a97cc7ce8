"""Real installs into fresh environments, and projects that see nothing of the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support.lab import BIN, Lab, clean_env
from tests.support.needs import ROOT, lacking

_OFFLINE = "NewConnectionError|Failed to establish"


def outside_env(**more):
    env = clean_env(**more)
    return {name: env[name] for name in env if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


def succeed(*command, cwd=None, env=None):
    done = subprocess.run(
        command, cwd=cwd, env=env or outside_env(), capture_output=True, errors="replace"
    )
    if done.returncode and re.search(_OFFLINE, done.stderr):
        lacking("The package index", "connect to the network")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python_of(version):
    """That version if this computer has it, and otherwise the one that runs the tests."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    found = [*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")]
    for python in filter(None, found):
        if subprocess.run([python, "-c", "import ensurepip"], capture_output=True).returncode == 0:
            return python
    return sys.executable


def programs_of(venv):
    return venv / ("Scripts" if os.name == "nt" else "bin")


def borrowing_venv(venv):
    """It has the tests' own libraries, which are slow to install, but not the checkout."""
    succeed(sys.executable, "-m", "venv", "--without-pip", venv)
    [site] = venv.glob("[Ll]ib/**/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return venv


def git(folder, *arguments):
    program = shutil.which("git") or lacking("Git", "install it")
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=0"]
    env = {name: value for name, value in outside_env().items() if not name.startswith("GIT_")}
    return succeed(program, *who, *arguments, cwd=folder, env=env)


def committed(folder, repository):
    """The URL of a new repository that holds the folder as it stands, but for what it ignores."""
    git(folder, "init", "--bare", repository)
    for step in (["add", "--all"], ["commit", "--message", "All of it"]):
        git(folder, "--git-dir", repository, "--work-tree", ".", *step)
    return repository.as_uri()


def built_wheel(folder):
    """Built by way of the source archive, as `python -m build` does it."""
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    return wheel


class Project(Lab):
    """A folder as it is, run by the commands of one environment."""

    def __init__(self, folder, venv):
        self.folder, self.programs, self._runs = folder, programs_of(venv), 0
        self.env = outside_env()
        self.env["PATH"] = os.pathsep.join([str(self.programs), os.environ["PATH"]])

    def program(self, name):
        if own := shutil.which(name, path=self.programs):
            return [own]
        return [self.programs / "python", shutil.which(name, path=BIN)]  # a borrowed one

    def says(self, *command, **options):
        done = self.run(*command, **options)
        assert done.returncode == 0, done.stdout
        return done.stdout
