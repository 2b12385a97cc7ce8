"""The manual names every setting, column and public name, and its links lead somewhere."""

import json
import re
import subprocess
import sys

import pytest

from docs.generate import current
from llm_bots import Declarations
from llm_bots.export.columns import TABLES
from llm_bots.settings.shared import DEFAULTS
from tests.support.needs import ROOT

PAGES = sorted(ROOT.glob("docs/**/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_tables_are_current(page):
    assert page.read_text("utf-8") == current(page), "Run: python docs/generate.py"


def test_a_generated_table_that_was_edited_is_found(tmp_path):
    page = tmp_path / "settings.md"
    page.write_text(
        (ROOT / "docs/reference/settings.md").read_text("utf-8").replace("4096", "4097"), "utf-8"
    )
    assert page.read_text("utf-8") != current(page)


def test_every_public_name_is_documented_with_its_arguments(lab):
    program = """
import inspect, json, llm_bots
from llm_bots._setup.installation import load_project_in_memory
load_project_in_memory()
found = {name: getattr(llm_bots, name) for name in llm_bots.__all__}
is_a_base = lambda name: name.endswith(("Page", "Error", "Bot"))
print(json.dumps({
    name: "" if is_a_base(name) else f"({', '.join(inspect.signature(each).parameters)})"
    for name, each in found.items()
}))
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=lab.folder, env=lab.env)
    firsts = re.findall(
        r"^\| (`.*?) \|", (ROOT / "docs/reference/api.md").read_text("utf-8"), re.MULTILINE
    )
    assert dict(re.findall(r"`(\w+)(\(.*?\))?`", " ".join(firsts))) == json.loads(output)


@pytest.mark.parametrize("game", sorted(path.parent.name for path in ROOT.glob("*/rules.py")))
def test_every_exported_value_is_of_its_declared_type(lab, game):
    run, declared = lab.test(game), Declarations(ROOT / game / "declarations.toml")
    columns = TABLES["leading"] | TABLES["trailing"] | TABLES["of_a_person"] | TABLES["help"]
    columns |= declared.columns["decisions"]
    patterns = {"flag": "[01]", "whole": r"-?\d+", "number": r"-?[\d.]+(e-\d+)?", "text": ".*"}
    rows = run.rows(f"{game}_custom")
    assert set(rows[0]) - set(columns) <= {*declared.settings, *DEFAULTS}
    for name, column in columns.items():
        pattern = patterns.get(column.type) or "|".join(column.choices)
        assert [
            row[name] for row in rows if not re.fullmatch(f"(?:{pattern})?", row[name], re.S)
        ] == [], name


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_index_leads_to_every_page():
    index = (ROOT / "docs/README.md").read_text("utf-8")
    names = [page.relative_to(ROOT / "docs").as_posix() for page in PAGES]
    assert [name for name in names if f"({name})" not in index] == ["README.md"]


def test_each_page_that_a_message_names_exists():
    sources = [path for top in ("llm_bots", "llm_lab") for path in (ROOT / top).rglob("*.py")]
    text = "".join(path.read_text("utf-8") for path in sources)
    named = set(re.findall(r"(?:[Ss]ee |docs/|manual's )(?:docs/)?([a-z/-]+\.md)", text))
    assert len(named) > 3
    assert [name for name in named if not (ROOT / "docs" / name).exists()] == []
