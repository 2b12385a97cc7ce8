"""Checks a finished package: that no struck text is left in it, and that it still replays."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from llm_bots.errors import LabError
from llm_lab.tools.package.data import CHUNK
from llm_lab.tools.package.project import no_caches, text_of
from llm_lab.tools.package.strike_list import LONGER
from llm_lab.tools.package.striking import Striker

_REPLAY = """
import pathlib, sys, replicate
replicate.OUT = pathlib.Path(sys.argv[1])
sys.exit("\\n".join(replicate.replayed(sys.argv[2], bool(sys.argv[3:]))) or 0)
"""


def require_none_left(folder: Path, striker: Striker) -> None:
    """Reads every file, and every file's name. `vendor` holds only the lab's own code."""
    for file in sorted(folder.rglob("*")) if striker.texts else ():
        name = file.relative_to(folder).as_posix()
        if found := striker.found_in(file.name):
            raise LabError(
                f"{found[0].text!r} cannot be struck from the name of the package's {name}. Rename "
                "that file or folder, or list the text with the words round it."
            )
        if file.is_dir() or name.startswith("vendor/") or file.name.startswith("llm_images"):
            continue
        is_packed = zipfile.is_zipfile(file)
        for text in _members(file) if is_packed else _pieces(file):
            if found := striker.found_in(text):
                fix = f"It may be a word of the lab's own, or of an option. {LONGER}"
                fix = "Take it out of that file yourself." if is_packed else fix
                raise LabError(f"{found[0].text!r} would be left in the package's {name}. {fix}")


def _members(file: Path) -> Iterator[str]:
    """Reads what a workbook, a Word file or another archive holds."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            is_encrypted = member.flag_bits & 1
            if not is_encrypted and b"\0" not in (content := archive.read(member)):
                yield content.decode(errors="replace")


def _pieces(file: Path) -> Iterator[str]:
    if file.suffix == ".pdf":
        return  # its text is compressed
    if file.stat().st_size < CHUNK:
        yield text_of(file) or ""
        return
    with file.open("rb") as source:
        while lines := source.readlines(CHUNK):
            if b"\0" not in (content := b"".join(lines)):
                yield content.decode(errors="surrogateescape")


def reworded_studies(folder: Path, studies: Iterable[str], striker: Striker) -> Iterator[str]:
    """Replays each study that has lost a text, and names those whose prompts now differ.

    A prompt quotes and shortens, so struck code need not give the struck prompt.
    """
    is_code_struck = bool(striker.files_under(folder / "code"))
    for name in studies:
        is_struck = is_code_struck or striker.files_under(folder / "data" / name)
        if is_struck and _problem_in_replay(folder, name):
            if problem := _problem_in_replay(folder, name, "reworded"):
                raise LabError(
                    f"{problem}\nNo package was made, as with the texts struck the study {name} "
                    "does not replay. Take off the list what its game rests on, or leave the "
                    "study out. If it does not replay without --strike either, mend that first."
                )
            yield name


def _problem_in_replay(folder: Path, *arguments: str) -> str:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", _REPLAY, out, *arguments]
        done = subprocess.run(
            command, cwd=folder, env=no_caches(), capture_output=True, errors="replace"
        )
    problem = done.stderr.strip()[-2000:].removeprefix("Error: ") or "The replay was stopped."
    return problem if done.returncode else ""
