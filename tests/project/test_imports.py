"""Imports run one way, one package knows oTree's insides, and a class's name has one meaning."""

import ast
from collections import Counter

import pytest

from tests.support.needs import ROOT

GAMES = {path.parent.name for path in ROOT.glob("*/rules.py")}
PACKAGES = {*GAMES, "llm_bots", "llm_lab"}


def imports_of(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


def forbidden(path, name):
    package, top = path.split("/")[0], name.split(".")[0]
    if top in PACKAGES:
        return top not in (package, "llm_bots")
    if top == "otree":
        is_public = f"{name}.".startswith("otree.api.") and not path.endswith("/rules.py")
        return not (is_public or path.startswith("llm_bots/otree_internals/"))
    # The local worker runs where the lab is not installed, and so imports by relative names.
    return top == "tests" or (top == "" and "/local/worker/" not in path)


def test_no_module_imports_against_the_direction():
    wrong = [
        (path.relative_to(ROOT).as_posix(), name)
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for name in imports_of(path.read_text("utf-8"))
        if forbidden(path.relative_to(ROOT).as_posix(), name)
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("llm_bots/x.py", "def f():\n    from ultimatum import rules"),
        ("llm_bots/x.py", "import llm_lab.cli"),
        ("llm_lab/x.py", "import ultimatum"),
        ("llm_bots/seat/x.py", "from otree import database"),
        ("ultimatum/rules.py", "from otree.api import cu"),
    ],
)
def test_the_check_finds_a_wrong_import(path, source):
    assert any(forbidden(path, name) for name in imports_of(source))


def test_no_class_name_is_defined_twice():
    names = Counter(
        node.name.lstrip("_")
        for package in ("llm_bots", "llm_lab")
        for path in (ROOT / package).rglob("*.py")
        if "starter_game" not in path.parts
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ClassDef)
    )
    # Users' games import both: a quiz's from llm_bots, and the judge's from llm_bots.reporting.
    assert [name for name, count in names.items() if count > 1] == ["Question"]
