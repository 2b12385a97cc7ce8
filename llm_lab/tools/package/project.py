"""Gathers the package's code: the oTree project, and the version of every library."""

import codecs
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from llm_bots._base.package import NAME
from llm_bots.errors import LabError
from llm_bots.userfiles import encoding_of
from llm_lab.study.design.sources import files_under
from llm_lab.tools.package.private import Private

_FOLDERS = ("_static", "_templates", "_prompts", "_locale")
_NO_APPS = ("llm_bots", "llm_lab", "tests", "benchmarks")
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_NEVER = re.compile(r"\.(sqlite3?|db|pem|key|env|pyc|otreezip|log)\b|^llm_(payments|bonuses)")


def project_files(included: Iterable[Path]) -> dict[str, Path]:
    """Lists only what is known to be code, so that a stray list of subjects is not published."""
    here = Path.cwd()
    apps = [path.parent for path in here.glob("*/__init__.py") if path.parent.name not in _NO_APPS]
    tops = [*here.glob("*.py"), *here.glob("LICENSE*"), here / "llm_profiles.toml"]
    tops += [*apps, *(here / name for name in _FOLDERS)]
    for path in included:
        if not (path.exists() and here in path.resolve().parents):
            raise LabError(f"--include {path}: Name a file or a folder inside the project.")
        tops.append(path.resolve())
    files = [file for top in tops for file in _files_of(top) if not _NEVER.search(file.name)]
    return {file.relative_to(here).as_posix(): file for file in files if file.name != "start.py"}


def _files_of(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for _, file in files_under(path)]


def label_files() -> list[Path]:
    """Finds the lists of labels that the rooms name."""
    settings = Path("settings.py").read_text("utf-8", "replace")
    names = re.findall(r"""participant_label_file["']?\s*[=:]\s*["']([^"']+)""", settings)
    return [Path(name) for name in names if Path(name).is_file()]


def text_of(file: Path) -> str | None:
    """Reads text so that it can be written back as it was. An image gives `None`."""
    content = file.read_bytes()
    if encoding := _UTF_16.get(content[:2]):
        return content.decode(encoding, "replace")
    return None if b"\0" in content else content.decode(_encoding(content), "surrogateescape")


def _encoding(content: bytes) -> str:
    # `spelling` knows Windows-1252's bytes among UTF-8, and so also finds a text in a mixed file.
    found = _UTF_16.get(content[:2]) or encoding_of(content)
    return found if found and found != "cp1252" else "utf-8"


def rewrite(file: Path, to: Path, change: Callable[[str], str]) -> None:
    """Copies a file with its text changed, in the encoding that it had."""
    to.parent.mkdir(parents=True, exist_ok=True)
    content, text = file.read_bytes(), text_of(file)
    if text and (changed := change(text)) != text:
        content = changed.encode(_encoding(content), "surrogateescape")
    to.write_bytes(content)


def copy_code(file: Path, to: Path, private: Private) -> None:
    rewrite(file, to, lambda text: private.out_of_code(text, to))


def run_in(project: Path, *arguments: str) -> None:
    """Runs `llm-lab` in the package's project, and leaves no cache there."""
    command = [sys.executable, "-m", "llm_lab", *arguments]
    done = subprocess.run(
        command, cwd=project, env=no_caches(), capture_output=True, errors="replace"
    )
    if done.returncode:
        raise LabError(done.stderr.strip().removeprefix("Error: "))


def no_caches() -> dict[str, str]:
    """Gives the variables under which Python writes no compiled copy of the code."""
    return os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}


def requirements(wheel: str) -> str:
    """Pins every library that the lab, its reports and the project need, as installed now."""
    pins: dict[str, str] = {}
    queue, seen = [Requirement(f"{NAME}[report]"), *_projects_own()], set()
    while queue:
        need = queue.pop(0)
        name = canonicalize_name(need.name)
        if (key := (name, frozenset(need.extras))) in seen:
            continue
        seen.add(key)
        try:
            installed = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue  # it played no part in these results
        # A library for one system must not stop the install on another.
        marker = f"; {need.marker}" if _names_a_system(str(need.marker)) else ""
        pins.setdefault(name, f"{name}=={installed.version}{marker}")
        for more in map(Requirement, installed.requires or ()):
            extras = ["", *need.extras]
            if not more.marker or any(more.marker.evaluate({"extra": each}) for each in extras):
                queue.append(more)
    pins.pop(NAME)
    python = f"# For Python {sys.version_info.major}.{sys.version_info.minor}."
    return "\n".join([python, f"./{wheel}[report]", *sorted(pins.values()), ""])


def _names_a_system(marker: str) -> bool:
    return bool(re.search("platform|os_name", marker)) and "extra" not in marker


def _projects_own() -> Iterator[Requirement]:
    file = Path("requirements.txt")
    for line in file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else ():
        try:
            yield Requirement(line.partition(" #")[0])
        except InvalidRequirement:
            continue  # a comment, an option or the lab's own wheel
