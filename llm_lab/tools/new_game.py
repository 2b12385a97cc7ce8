"""`llm-lab new --game NAME`: adds the starter game to a lab, under the user's own name."""

import ast
import keyword
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import llm_lab
from llm_bots import LabError

_STARTER = Path(llm_lab.__file__).with_name("starter_game")
# Postgres cuts off the names of the app's tables and indexes at 63 characters.
_NAME = re.compile("[A-Za-z][A-Za-z0-9_]{0,29}")
# oTree's own files and templates, and the names that Windows keeps for devices.
_TAKEN = re.compile("settings|project|global|lab|con|prn|aux|nul|(com|lpt)[0-9]", re.IGNORECASE)
_PROJECT = b"""\
try:
    import llm_bots
except ModuleNotFoundError:  # oTree would go on without a word, and seat no model
    raise SystemExit("Install otree-llm-lab, and name it in requirements.txt.") from None

llm_bots.install()
"""
_CONFIG = """
SESSION_CONFIGS += [
    dict(
        name="{name}",
        app_sequence=["{name}"],
        num_demo_participants=2,
        participation_fee=5.00,
        real_world_currency_per_point=0.25,
        decision_seconds=0,
        reading_seconds=0,
    )
]
"""


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or keyword.iskeyword(name):
        form = "a letter, then up to 29 letters, digits or underscores, as in my_trust"
        raise LabError(f"{name[:60]!r} cannot name a game. Allowed: {form}, but no Python keyword.")
    if _TAKEN.fullmatch(name) or name in sys.stdlib_module_names or find_spec(name):
        raise LabError(f"Python, oTree or this lab uses the name {name} already. Choose another.")


def add(lab: Path, name: str) -> None:
    """Copy the game into the lab, and append its session config to `settings.py`."""
    settings = (lab / "settings.py").read_bytes()
    taken = {path.stem.lower() for path in lab.iterdir()} | _config_names(settings)
    if name.lower() in taken:
        raise LabError(
            f"{lab} has a folder or a session config {name} already. Choose another name."
        )
    newline = "\r\n" if b"\r\n" in settings else "\n"
    with (lab / "settings.py").open("a", encoding="ascii", newline=newline) as file:
        shutil.copytree(_STARTER, lab / name, ignore=shutil.ignore_patterns("__pycache__"))
        if not settings.endswith(b"\n"):
            file.write("\n")
        file.write(_CONFIG.format(name=name))
    if not (lab / "project.py").exists():
        (lab / "project.py").write_bytes(_PROJECT)
    print(
        f"The game is in {(lab / name / '__init__.py').resolve()}, and its config in settings.py."
    )
    print(f"To have machines play it, go to the lab's folder and run: otree test {name}")


def _config_names(settings: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(settings)))
    except SyntaxError as error:
        raise LabError(f"settings.py, line {error.lineno}: {error.msg}. Mend that first.") from None
    named = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "name"]
    for node in nodes:
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            named += [value for key, value in pairs if getattr(key, "value", "") == "name"]
    return {str(node.value).lower() for node in named if isinstance(node, ast.Constant)}
