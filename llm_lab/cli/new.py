"""`llm-lab new`: a lab with the three games, which needs nothing outside its own folder."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from string import Template

from llm_bots import LabError
from llm_lab.tools import new_game
from llm_lab.tools.own_wheel import make_wheel

# Where the wheel keeps each part of a lab. Its other top folders are the games.
_PLACES = {
    "llm_bots/look/": "",
    "llm_lab/starter/": "",
    "llm_lab/docs/": "docs/",
    "llm_lab/studies/": "studies/",
}


def run(folder: Path, /, *, game: str | None = None) -> None:
    """Make a lab with the three games, ready for Heroku.

    Args:
        folder: A new or empty folder, or with --game a lab.
        game: Add a small trust game to edit, by this name.
    """
    if game is None:
        return _make_lab(folder)
    new_game.check_name(game)
    if not os.path.isfile(Path(os.path.expanduser(folder), "settings.py")):  # noqa: PTH111, PTH113
        _make_lab(folder)
    try:
        return new_game.add(folder.expanduser(), game)
    except OSError as error:
        raise LabError(f"The game could not be added to {folder}: {error}.") from None


def _make_lab(folder: Path) -> None:
    try:
        folder = folder.expanduser()  # Windows' shells leave ~ as it is
        if folder.is_symlink() or folder.exists():
            _require_empty(folder)
        with tempfile.TemporaryDirectory() as scratch:
            files = _lab_files(make_wheel(Path(scratch)))
        _write(files, folder)
    except (OSError, RuntimeError) as error:
        raise LabError(f"No lab could be made in {folder}: {error}. Name another folder.") from None
    print(f"The lab is in {folder.resolve()}, with a README.md.")
    print("To start it, go to that folder and run: llm-lab serve")


def _require_empty(folder: Path) -> None:
    if not folder.is_dir() or any(folder.iterdir()):
        problem = "is not empty" if folder.is_dir() else "is not a folder"
        raise LabError(f"{folder} {problem}, and was left as it is. Name a new or empty folder.")


def _lab_files(wheel: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(wheel) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    files = {place: content for name, content in packed.items() if (place := _place(name))}
    # The package is on no index, and a host may reach neither a private repository nor this disk.
    vendored = f"vendor/{wheel.name}"
    files[vendored] = wheel.read_bytes()
    [about] = [text for name, text in packed.items() if name.endswith(".dist-info/METADATA")]
    pins = re.findall(r"^Requires-Dist: ((?:otree|psycopg2-binary)==\S+)", about.decode(), re.M)
    values = {
        "wheel": vendored,
        "digest": hashlib.sha256(files[vendored]).hexdigest()[:16],
        "pins": "\n".join(pins),
    }
    for name in ("README.md", "requirements.txt"):
        files[name] = Template(files[name].decode()).substitute(values).encode()
    files[".python-version"] = f"{sys.version_info.major}.{sys.version_info.minor}\n".encode()
    return files


def _place(name: str) -> str | None:
    for inside, outside in _PLACES.items():
        if name.startswith(inside):
            return outside + name.removeprefix(inside)
    top = name.partition("/")[0]
    return name if top.isidentifier() and top not in ("llm_bots", "llm_lab") else None


def _write(files: dict[str, bytes], folder: Path) -> None:
    """Write all the files or none, since half a lab would be refused at the next try."""
    folder.mkdir(parents=True, exist_ok=True)
    _require_empty(folder)  # again: building a wheel takes a while
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except BaseException:
        for top in {folder / name.partition("/")[0] for name in files}:
            if top.is_dir():
                shutil.rmtree(top)
            else:
                top.unlink(missing_ok=True)
        raise
