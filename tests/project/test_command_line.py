"""How `llm-lab` reads its arguments."""

import subprocess
from pathlib import Path

import pytest

from llm_bots import LabError
from llm_lab.cli import COMMANDS, app_with


def read(line):
    words = line.split()
    _, bound, _ = app_with(words[:1]).parse_args(words, exit_on_error=False)
    return {k: list(v) if isinstance(v, tuple) else v for k, v in bound.arguments.items()}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run s --ray", {"ray": []}),
        ("run s --ray auto --pilot", {"ray": ["auto"], "pilot": True}),
        ("run --model a s --model b:c", {"model": ["a", "b:c"], "study": Path("s")}),
        ("run s --set a=-1 --set=b=[1,2] --set c=", {"changes": ["a=-1", "b=[1,2]", "c="]}),
        ("run s --budget 0", {"budget": 0}),
        ("power a b --effect -2 --outcomes x,y", {"paths": [Path("a"), Path("b")], "effect": -2}),
        ("prompts ultimatum --seat 1 --seat 3", {"seat": [1, 3]}),
        ("view a --no-browser", {"no_browser": True}),
    ],
)
def test_options_are_read_as_the_manual_writes_them(line, expected):
    assert read(line).items() >= expected.items()


@pytest.mark.parametrize("option", ["--budget=-1", "--budget=nan", "--workers=0", "--workers=1,5"])
def test_a_number_out_of_range_is_refused_with_the_range(option):
    with pytest.raises(LabError, match=f"{option.partition('=')[0]}=.*Allowed: a"):
        read(f"run s {option}")


def test_the_help_names_every_command(capsys):
    app_with(COMMANDS)(["--help"])
    assert set(COMMANDS) <= set(capsys.readouterr().out.split())


def test_prompts_ends_quietly_when_its_pager_is_closed(lab):
    command = [*lab.program("llm-lab"), "prompts", "herding_market"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=lab.folder, env=lab.env, **pipes) as printing:
        assert printing.stdout.readline().startswith(b"No call is made.")
        printing.stdout.close()
        assert (printing.stderr.read(), printing.wait()) == (b"", 0)
