"""The `llm-lab` command. Each module here is one command, and its function `run` declares it.

A command's docstring is its help and its entry in the manual.
"""

import io
import os
import sys
from collections.abc import Iterable
from importlib import import_module

from cyclopts import App, Parameter

from llm_bots import LabError

COMMANDS = (
    *("new", "serve", "doctor", "prompts", "pretest", "translate", "register", "run"),
    *("view", "export", "report", "power", "twin", "personas", "package"),
)


def app_with(commands: Iterable[str]) -> App:
    """Make the command line's parser, importing only these commands."""
    app = App(
        name="llm-lab",
        help="Run it in your project's folder.",
        help_format="plaintext",
        version_flags=(),
        default_parameter=Parameter(negative=(), show_default=False),
        error_formatter=lambda error: f"Error: {error}",
        result_action="return_none",
    )
    for place, name in enumerate(commands):
        app.command(import_module(f"llm_lab.cli.{name}").run, name=name, sort_key=place)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows redirects output in a code page that cannot hold every page's text.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app_with(set(sys.argv[1:2]) & set(COMMANDS) or COMMANDS)()
    except LabError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # a pager has been closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
