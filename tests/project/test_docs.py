"""The manual names every setting, column and public name, and its links lead somewhere."""

import json
import re
import subprocess
import sys
from importlib import import_module

import pytest

from llm_bots.config import DEFAULTS
from tests.support.needs import ROOT

OUTCOMES = {
    *("accepted", "unreadable", "truncated", "refused", "rejected", "late", "interrupted"),
    *("pending", "answered"),
}


def named_in(*pages):
    text = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    return set(re.findall(r"`([\w.]+)`", text))


def table_rows(page, heading=""):
    """The names in each row's first cell, and the other cells."""
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    text = re.split(r"^## ", re.split(heading, text)[1], flags=re.M)[0] if heading else text
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| `")]
    return [(re.findall(r"`([\w.]+)`", first), rest) for first, *rest in rows]


def listed_in(page, heading=""):
    return {name for names, _ in table_rows(page, heading) for name in names}


def test_every_shared_setting_is_documented_with_its_default_and_no_other():
    assert listed_in("settings") == set(DEFAULTS)
    for names, (default, _) in table_rows("settings"):
        for name in names:
            assert DEFAULTS[name] == "" or default.strip("`") == str(DEFAULTS[name]), name


def test_every_public_name_is_documented_with_its_arguments(lab):
    program = """
import inspect, json, llm_bots
from llm_bots.otree_internals.standalone import load_project_in_memory
load_project_in_memory()
found = {name: getattr(llm_bots, name) for name in llm_bots.__all__}
is_a_base = lambda name: name.endswith(("Page", "Error", "Bot"))
print(json.dumps({
    name: "" if is_a_base(name) else f"({', '.join(inspect.signature(each).parameters)})"
    for name, each in found.items()
}))
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=lab.folder, env=lab.env)
    firsts = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
    assert dict(re.findall(r"`(\w+)(\(.*?\))?`", " ".join(firsts))) == json.loads(output)


@pytest.mark.parametrize("game", sorted(path.parent.name for path in ROOT.glob("*/rules.py")))
def test_every_exported_column_and_setting_is_documented_and_no_other(lab, game):
    run, page = lab.test(game), game.replace("_", "-")

    def header(*files):
        return {name for file in files for name in run.text(file).splitlines()[0].split(",")}

    tidy = header(*(path.stem for path in run.folder.glob(f"{game}_custom*")))
    logs = header("llm_calls", "llm_decisions", "llm_messages")
    settings = set(re.findall(r"session\.config\.(\w+)", run.text("all_apps_wide")))
    stock = {"name", "participation_fee", "real_world_currency_per_point"}
    assert (tidy | logs | settings) - stock - named_in("data", "settings", page) == set()

    assert listed_in("data", "## Columns of every") - tidy == set()
    assert listed_in("data", "## Messages") - header("llm_messages") == set()
    assert listed_in("data", "## The call log") - header("llm_calls") == OUTCOMES
    assert listed_in(page, r"## (?:Columns|Export|The tidy export)") - tidy == set()
    config = import_module(f"{game}.config")
    known = {key for each in vars(config).values() if isinstance(each, dict) for key in each}
    assert listed_in(page, "## Settings") - known - stock == set()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
