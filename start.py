"""Installs the lab into .venv and starts it. It needs Python 3.11 to 3.14 and nothing else."""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP = (str(PYTHON), "-m", "pip", "--quiet", "--disable-pip-version-check")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # oTree refuses later ones
THIS_PYTHON = "{}.{}".format(*sys.version_info)
# Windows allows 259 characters, and .venv holds a file of Anthropic's whose path adds 156.
LONGEST_WINDOWS_FOLDER = 100
# A lab made by `llm-lab new` has this script too, and a wheel in place of the package's source.
HAS_SOURCE = (ROOT / "llm_lab").is_dir()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "command",
        nargs="?",
        choices=["test", "setup"],
        help="test: run the tests (--quick: only the quick ones); setup: only install",
    )
    parser.add_argument("--local", action="store_true", help="add an open model on this computer")
    parser.add_argument(
        "--network", action="store_true", help="let other computers in, behind an admin password"
    )
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    options, extra = parser.parse_known_args()
    if extra and options.command != "test":
        parser.error(f"unknown arguments: {' '.join(extra)}")
    if options.command == "test" and not HAS_SOURCE:
        parser.error("this lab has no test suite. To play a game through, run: otree test CONFIG")
    if THIS_PYTHON not in PYTHONS:
        newest = f"py -{PYTHONS[-1]}" if os.name == "nt" else f"python{PYTHONS[-1]}"
        sys.exit(
            f"This is Python {THIS_PYTHON}, and the lab works on {', '.join(PYTHONS)}. "
            f"Install one of them from python.org, and name it, as in: {newest} start.py"
        )

    os.chdir(ROOT)
    install(with_test_tools=options.command == "test")
    if options.local:
        run("The local model's installation", PYTHON, "-m", "llm_bots.providers.local.install")
    if options.command == "test":
        # One more than the cores, since many tests wait for a timer.
        processes = min((os.cpu_count() or 1) + 1, 4)
        sharing = [f"--numprocesses={processes}", "--dist=loadfile", "--no-loadscope-reorder"]
        hand_over("-m", "pytest", *sharing, *extra)
    elif options.command == "setup":
        activate = r".venv\Scripts\activate" if os.name == "nt" else "source .venv/bin/activate"
        print(f"Installed. For the otree and llm-lab commands, first run: {activate}")
    else:
        flags = [flag for flag in ("network", "local") if getattr(options, flag)]
        hand_over("-m", "llm_lab", "serve", f"--port={options.port}", *(f"--{f}" for f in flags))


def install(*, with_test_tools: bool) -> None:
    """Does nothing, and needs no network, if the requirements are those last installed."""
    lists = ["requirements.txt", "pyproject.toml"] if HAS_SOURCE else ["requirements.txt"]
    inputs = [(ROOT / name).read_bytes() for name in lists]
    # The folder too: a virtual environment does not survive a move.
    wanted = hashlib.sha256(b"".join([*inputs, bytes(ROOT)])).hexdigest()
    stamp = VENV / ("installed-with-test-tools" if with_test_tools else "installed")
    is_usable = PYTHON.exists() and python_of_venv() == THIS_PYTHON
    if is_usable and stamp.exists() and stamp.read_text() == wanted:
        return
    if sys.platform == "win32":
        require_short_path()
    if python_of_venv() and not is_usable:
        print(f"Making .venv afresh, as it was made by another Python ({python_of_venv()}).")
        run("Emptying .venv", sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    print("Installing into .venv. This takes a minute or two, once.", flush=True)
    run("Making .venv", sys.executable, "-m", "venv", VENV)
    if HAS_SOURCE:
        install_packages("--editable", ".[dev]" if with_test_tools else ".")
    else:
        if stamp.exists():  # or pip would keep it, if the new wheel has the same version
            run("The upgrade", *PIP, "uninstall", "--yes", "otree-llm-lab")
        install_packages("--requirement", "requirements.txt")
    for path in {stamp, VENV / "installed"}:
        path.write_text(wanted)


def python_of_venv() -> str:
    """Such as 3.12, or empty if there is no environment."""
    config = VENV / "pyvenv.cfg"
    text = config.read_text("utf-8", errors="replace") if config.is_file() else ""
    found = re.search(r"^version(?:_info)? *= *(\d+\.\d+)", text, re.MULTILINE)
    return found[1] if found else ""


def require_short_path() -> None:
    if len(str(ROOT)) > LONGEST_WINDOWS_FOLDER and not allows_long_paths():
        sys.exit(
            f"This folder's path has {len(str(ROOT))} characters, and on Windows the installation "
            f"fails beyond {LONGEST_WINDOWS_FOLDER}. Move the folder to a short path, such as "
            r"C:\lab, or have an administrator turn on the setting LongPathsEnabled."
        )


def allows_long_paths() -> bool:
    winreg = import_module("winreg")  # only Windows has it
    name = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    except OSError:
        return False


def install_packages(*what: str) -> None:
    # Most modules are never imported, and Python compiles the rest then, unless it is told not to.
    compile_now = sys.dont_write_bytecode
    if uv := shutil.which("uv"):
        command = [uv, "pip", "install", "--quiet", "--python", str(PYTHON), *what]
        if subprocess.call(command + ["--compile-bytecode"] * compile_now) == 0:
            return
        print("uv failed. Trying pip, which has settings of its own for mirrors.", flush=True)
    run("The installation", *PIP, "install", "--compile" if compile_now else "--no-compile", *what)


def run(what: str, *command: str | Path) -> None:
    if subprocess.call(command):
        needs_venv = "venv" in command and shutil.which("apt-get")
        fix = "Run: sudo apt-get install python3-venv" if needs_venv else "Mend that and run again."
        sys.exit(f"{what} failed, for the reason above. {fix}")


def hand_over(*arguments: str) -> None:
    command = [str(PYTHON), *arguments]
    os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows has no true exec. Ctrl+C reaches the child too, which must be left to finish.
    child = subprocess.Popen(command)
    while True:
        try:
            sys.exit(child.wait())
        except KeyboardInterrupt:
            continue


if __name__ == "__main__":
    main()
