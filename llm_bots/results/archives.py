"""Lets a zip file, such as the admin's archive of a session, stand for the folder that it holds."""

import atexit
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from llm_bots.errors import LabError

_MOST_FILES, _MOST_BYTES = 100_000, 20 * 2**30


def unpacked(paths: Iterable[Path]) -> list[Path]:
    """Replaces each zip file, and each archive in a folder, by a temporary folder."""
    found = []
    for path in paths:
        archives = sorted(path.glob("session_*.zip"))
        if path.is_file() and path.suffix.lower() == ".zip":
            archives = [path]
        elif not archives or any(path.rglob("*.csv")):
            found.append(path)
        found += [_unpack(each.resolve(), each.stat().st_mtime_ns) for each in archives]
    return found


@cache
def _unpack(archive: Path, _modified: int) -> Path:
    holder = Path(tempfile.mkdtemp(prefix="llm-lab-"))
    atexit.register(shutil.rmtree, holder, ignore_errors=True)
    folder = holder / archive.name.replace(".", "_")
    folder.mkdir()
    try:
        with ZipFile(archive) as zipped:
            members = [each for each in zipped.infolist() if "__MACOSX" not in each.filename]
            if len(members) > _MOST_FILES or sum(each.file_size for each in members) > _MOST_BYTES:
                limits = f"{_MOST_FILES:,} files or {_MOST_BYTES >> 30} GB"
                raise LabError(f"{archive} holds over {limits}. Unpack it, and name the folder.")
            zipped.extractall(folder, members)
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise LabError(f"{archive} cannot be unpacked: {error}. Download it again.") from None
    # One that was unpacked and zipped again has a folder inside.
    inside = list(folder.iterdir())
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
