"""Reads what the environment supplies: `.env`, `LLM_MODEL` and `LLM_LAB_SET`."""

import io
import os
import shlex
from pathlib import Path

from dotenv import dotenv_values

from llm_bots.errors import SettingError
from llm_bots.userfiles import read_text

_from_file: set[str] = set()


def load_env() -> None:
    """Read the project's `.env`, or read it again. A variable set outside it, even empty, wins."""
    path = Path(".env")
    if path.is_file():
        for name, value in dotenv_values(stream=io.StringIO(read_text(path))).items():
            # An equal value may be the file's own, from the process that started this one.
            if value is not None and (name in _from_file or os.environ.get(name, value) == value):
                os.environ[name] = value
                _from_file.add(name)


def how_to_correct(variable: str) -> str:
    """Return advice on where to correct a variable: in `.env`, or where it is overridden."""
    if variable in _from_file or variable not in os.environ:
        return f"Correct {variable} in .env."
    return (
        f"{variable} is set in the shell that started the lab, or by its host, and that overrides "
        ".env. Correct or unset it there, and start the lab again."
    )


def named_model() -> str:
    return os.environ.get("LLM_MODEL", "").strip()


def overrides() -> dict[str, str]:
    """Return the settings that `LLM_LAB_SET` overrides, as in `"rounds=3 seed=1"`."""
    text = os.environ.get("LLM_LAB_SET", "").strip()
    # cmd.exe keeps the quotes of `set LLM_LAB_SET="a=1 b=2"`.
    if text[:1] == text[-1:] == '"' and text.count('"') == 2:
        text = text[1:-1]
    words = shlex.shlex(text, posix=True)
    words.whitespace_split = True
    words.commenters = words.escape = ""  # a backslash belongs to a Windows path
    try:
        return dict(word.split("=", 1) for word in words)
    except ValueError:
        raise SettingError.about(
            "LLM_LAB_SET", text, "Write key=value pairs with spaces between: rounds=3 seed=1"
        ) from None
