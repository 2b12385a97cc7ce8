"""Lets a zip file, such as the admin's archive of a session, stand for the folder that it holds."""

import atexit
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from zipfile import BadZipFile, ZipFile

from llm_bots.errors import LabError
from llm_bots.results.sheets import read_sheets

_MOST_FILES, _MOST_BYTES = 100_000, 20 * 2**30
_READABLE = (".csv", ".tsv", ".xlsx")
_TABLES = (*_READABLE, ".xls", ".ods", ".dta", ".sav", ".rds", ".parquet")
_OURS = re.compile(r"llm_.*\.(csv|tsv|xlsx|jsonl)", re.IGNORECASE)
_NO_EXPORT = "{} was not used, as it holds no export of oTree's or of the lab's."


def unpacked(paths: Iterable[Path], notes: list[str] | None = None) -> list[Path]:
    """Replaces each zip file, and each archive in a folder, by the temporary folders it holds.

    `notes` gains a line for each file that is left out although it may hold data.
    """
    paths, notes = list(paths), [] if notes is None else notes
    found = []
    for path in paths:
        if path.suffix.lower() == ".zip" and path.is_file():
            found += _exports_in(path, notes) if _is_archive(path) else []
            continue
        archives = filter(_is_archive, sorted(path.glob("*")))
        folders = [folder for archive in archives for folder in _exports_in(archive, notes)]
        if (path / "manifest.json").is_file():
            # A backup of the study may hold answers that have since been asked for again.
            sessions = [folder for folder in folders if not (folder / "manifest.json").is_file()]
            if sessions != folders:
                notes.append(f"A zipped study within {path} was not used. Name it to read it.")
            folders = sessions
        own = [file for pattern in ("*", "data/*", "*/data/*") for file in path.glob(pattern)]
        if not folders or any(map(_is_export, own)):
            found.append(path)
        else:
            notes += [_NO_EXPORT.format(file) for file in sorted(own) if _is_table(file)]
        found += folders
    if paths and not found:
        raise LabError(
            f"{paths[0]} holds no export of oTree's or of the lab's. Name a study's folder, or "
            "the archive of a session."
        )
    return found


def _is_left_by_a_program(file: PurePath) -> bool:
    return file.name.startswith(("~$", "._"))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file() and not _is_left_by_a_program(path)


def _is_table(file: PurePath) -> bool:
    return file.suffix.lower() in _TABLES and not _is_left_by_a_program(file)


def _is_export(file: Path) -> bool:
    def names_a_seat(names: set[str]) -> bool:
        ours = {"session_code", "participant_code", "decided_by"}
        otrees = {"session.code", "participant.code", "participant.id_in_session"}
        return names >= ours or names >= otrees

    if _OURS.fullmatch(file.name):
        return True
    try:
        is_readable = _is_table(file) and file.suffix.lower() in _READABLE
        return is_readable and bool(read_sheets(file, names_a_seat, only=()))
    except LabError:
        return False


def _exports_in(archive: Path, notes: list[str], shown: Path | None = None) -> list[Path]:
    """Unpacks the archive if it may hold exports, and gives the folders that do.

    One within another archive goes by the name `shown`.
    """
    try:
        with ZipFile(archive) as zipped:
            members = list(map(PurePosixPath, zipped.namelist()))
        has_tables = any(_is_table(each) or each.suffix.lower() == ".zip" for each in members)
        if not has_tables and not any(_OURS.fullmatch(each.name) for each in members):
            return []
        top = _unpack(archive.resolve(), archive.stat().st_mtime_ns)
    except (BadZipFile, LabError, OSError) as error:
        problem = _cannot_be_unpacked(shown or archive, error)
        if _seems_of_a_session(archive):
            raise problem from None
        notes.append(str(problem))
        return []
    folders: list[Path] = []
    for file in sorted(top.rglob("*"), key=lambda each: (len(each.parts), each)):
        folder = file.parent.parent if file.parent.name == "data" else file.parent
        studies = (each for each in folders if (each / "manifest.json").is_file())
        if any(map(file.is_relative_to, studies)):
            continue
        if _is_archive(file) and not shown:
            folders += _exports_in(file, notes, archive / file.relative_to(top))
        elif folder not in folders and _is_export(file):
            folders.append(folder)
    if not folders and any(map(_is_table, members)):
        notes.append(_NO_EXPORT.format(shown or archive))
    return folders


def _seems_of_a_session(archive: Path) -> bool:
    """Tells by its name or its first member, which even a download that was cut short has."""
    with suppress(OSError), archive.open("rb") as file:
        if re.search(rb"llm_\w+\.(csv|jsonl)", file.read(500)):
            return True
    return archive.name.lower().startswith("session_")


def _cannot_be_unpacked(archive: Path, error: Exception) -> LabError:
    if isinstance(error, LabError):
        return error
    return LabError(f"{archive} cannot be unpacked: {error}. Download it again.")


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
        raise _cannot_be_unpacked(archive, error) from None
    return folder
