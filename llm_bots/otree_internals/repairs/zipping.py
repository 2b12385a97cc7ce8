"""Keeps secrets and data out of `otree zip`, which reads no `.gitignore`, and the lab in.

That command imports nothing of a project, so `otree_llm_lab.pth` calls this as Python starts.
"""

import logging
from collections.abc import Callable
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from tarfile import TarInfo

import otree.cli.zip

from llm_bots._base import requirements
from llm_bots.otree_internals.patching import Hook, Repair, around

_NAMES = {
    "private": (".lab", ".env.*"),
    "data": ("db.sqlite3*", "llm_calls.*", "llm_payments*", "llm_bonuses*", "session_*.zip"),
    "a cache": (".*_cache", ".hypothesis"),
}
# A folder that holds all of these files.
_MARKS: dict[str, list[tuple[str, ...]]] = {
    "an environment": [("pyvenv.cfg",), ("conda-meta",)],
    "data": [("manifest.json", "study.toml"), ("work/calls.sqlite3",), ("llm_decisions.csv",)],
}


@cache
def leave_out_private_files() -> None:
    @around(otree.cli.zip, "filter_func", Repair("`otree zip` packs passwords and data."))
    def pack(original: Callable[[TarInfo], TarInfo | None], entry: TarInfo) -> TarInfo | None:
        if entry.path and (kind := _private_kind(Path(entry.path))):
            logging.getLogger("llm_bots").info("Leaving out %s, as it is %s.", entry.path, kind)
            return None
        return original(entry)

    @around(otree.cli.zip, "validate_reqs_files", Hook("Refuses an archive that lacks the lab."))
    def validate(original: Callable[[Path], None], folder: Path) -> None:
        original(folder)
        project = folder / "project.py"
        uses_the_lab = project.is_file() and b"llm_bots" in project.read_bytes()
        if uses_the_lab and requirements.lack_the_lab():
            raise otree.cli.zip.RequirementsError(requirements.LACKS_THE_LAB)


def _private_kind(path: Path) -> str | None:
    for kind, patterns in _NAMES.items():
        if any(fnmatch(path.name, pattern) for pattern in patterns):
            return kind
    for kind, marks in _MARKS.items():
        if any(all((path / name).exists() for name in names) for names in marks):
            return kind
    return None
