"""`llm-lab new` from a checkout. test_installs.py has the other ways."""

import re
import sys
from pathlib import Path

import pytest

from llm_bots import LabError
from llm_lab.cli import new
from tests.support.needs import ROOT


def test_an_empty_folder_becomes_a_lab_whose_links_lead_somewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new.run(Path())
    for game in ROOT.glob("*/rules.py"):
        assert (tmp_path / game.relative_to(ROOT)).read_bytes() == game.read_bytes()
    assert Path(".python-version").read_text() == "{}.{}\n".format(*sys.version_info)
    assert ".env" in Path(".gitignore").read_text().split()
    assert not {"llm_bots", "llm_lab", "tests", ".env"} & {p.name for p in tmp_path.iterdir()}
    links = re.findall(r"\]\(([^)#]*)", Path("README.md").read_text("utf-8"))
    assert links and [link for link in links if not Path(link).exists()] == []


@pytest.mark.parametrize(
    ("name", "problem"),
    [(".", "is not empty"), (".notes", "is not a folder"), (".notes/lab", "No lab could be made")],
)
def test_a_place_that_is_taken_is_left_as_it_is(tmp_path, name, problem):
    (tmp_path / ".notes").write_text("mine")
    with pytest.raises(LabError, match=problem):
        new.run(tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(".notes", "mine")]


def test_a_full_disk_leaves_no_half_of_a_lab(tmp_path, monkeypatch):
    write = Path.write_bytes

    def full_at_the_wheel(path, content):
        if path.suffix == ".whl":
            raise OSError("No space left on device")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", full_at_the_wheel)
    with pytest.raises(LabError, match="No space left"):
        new.run(tmp_path)
    assert list(tmp_path.iterdir()) == []
