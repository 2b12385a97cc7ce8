"""Checks this package's files, replays its studies and twins, and rebuilds its tables.

python replicate.py
"""

import csv
import hashlib
import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
OUT = HERE / "replicated"
PLACE = ("session_code", "participant_code", "page_index", "field")
TWIN_TABLES = ("twins.csv", "twin_agreement.csv")
#: These say which prompt was sent, and so differ where a struck text has changed it.
OF_THE_PROMPT = ("changes", "prompt_hash")
TIMES = re.compile(r"(^|\.)(sent_at|time_started_utc|seconds_taken)$")


def checksum(file: Path) -> str:
    """Hashes a file, whatever Git has made of the ends of its lines."""
    digest = hashlib.sha256()
    with file.open("rb") as lines:
        for line in lines:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def changed_files(checksums: dict[str, str]) -> Iterator[str]:
    for name, expected in checksums.items():
        if not (HERE / name).is_file():
            yield f"{name} is missing."
        elif checksum(HERE / name) != expected:
            yield f"{name} has changed since the package was made."


def llm_lab(*arguments: str) -> bool:
    """Runs the command in the project, without this computer's choice of model or database."""
    own = ("LLM_MODEL", "LLM_LAB_SET", "DATABASE_URL", "OTREE_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    command = [sys.executable, "-m", "llm_lab", *arguments]
    return subprocess.run(command, cwd=HERE / "code", env=env).returncode == 0


def rows_of(file: Path) -> list[dict[str, str]]:
    csv.field_size_limit(2**31 - 1)
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def agree(column: str, original: str, again: str | None) -> bool:
    if original == again or TIMES.search(column):
        return True
    if again is not None and column.endswith("decided_by"):
        return original.replace("replay", "llm") == again.replace("replay", "llm")
    try:
        return math.isclose(float(original), float(again or ""), rel_tol=1e-6, abs_tol=1e-9)
    except ValueError:
        return False


def differences(original: Path, again: Path, ignored: tuple[str, ...] = ()) -> Iterator[str]:
    """Yields the first difference in each column."""
    name = original.relative_to(HERE).as_posix()
    if not again.is_file():
        yield f"{name} was not made again."
        return
    before, after = (list(enumerate(rows_of(file), 2)) for file in (original, again))
    if len(before) != len(after):
        yield f"{name} has {len(before):,} rows, and now {len(after):,}."
        return
    if original.name.startswith("llm_"):  # seats answer at the same time, in no fixed order
        for rows in (before, after):
            rows.sort(key=lambda pair: [pair[1].get(column) or "" for column in PLACE])
    differing = set(ignored)
    for (number, was), (_, now) in zip(before, after, strict=True):
        for column, cell in was.items():
            if column not in differing and not agree(column, cell, now.get(column)):
                differing.add(column)
                yield f"{name}, row {number}: {column} was {cell!r}, and is {now.get(column)!r}."


def replayed(study: str, is_reworded: bool) -> Iterator[str]:
    """Plays a study again. If struck texts have reworded its prompts, those need not agree."""
    folder, again = HERE / "data" / study, OUT / "data" / study
    options = [f"--model=replay:{folder}", f"--out={again}"]
    options += ["--accept-changes"] if is_reworded else []
    if not llm_lab("run", str(folder / "study.toml"), *options):
        yield f"The study {study} could not be replayed, for the reason above."
        return
    for file in sorted([*folder.glob("llm_*.csv"), *folder.glob("data/*.csv")]):
        if file.name != "llm_calls.csv":
            ignored = OF_THE_PROMPT if is_reworded else ()
            yield from differences(file, again / file.relative_to(folder), ignored)


def twins_replayed(name: str) -> Iterator[str]:
    folder, again = HERE / "data" / name, OUT / "data" / name
    if not llm_lab("twin", str(folder), f"--model=replay:{folder}", f"--out={again}"):
        yield f"The twins in {name} could not be replayed, for the reason above."
        return
    for table in TWIN_TABLES:
        yield from differences(folder / table, again / table)


def rebuilt(options: list[str]) -> Iterator[str]:
    if not llm_lab("report", *options, f"--out={OUT / 'results'}"):
        yield "The tables could not be made, for the reason above."
        return
    for table in sorted(HERE.glob("results/tables/*.csv")):
        yield from differences(table, OUT / table.relative_to(HERE))


def main() -> None:
    if find_spec("llm_lab") is None:
        sys.exit("First install the libraries: pip install -r requirements.txt")
    package = json.loads((HERE / "package.json").read_bytes())
    shutil.rmtree(OUT, ignore_errors=True)
    problems = list(changed_files(package["checksums"]))
    for study in package["studies"]:
        problems += replayed(study, study in package["reworded"])
    for name in package["twins"]:
        problems += twins_replayed(name)
    problems += rebuilt(package["report"])
    if problems:
        sys.exit("\n".join(["The results were NOT replicated:", *problems]))
    tables = len(list(HERE.glob("results/tables/*.csv")))
    print(
        f"Files checked: {len(package['checksums'])}. Studies replayed: {len(package['studies'])}."
    )
    if package["twins"]:
        print(f"Folders of twins replayed: {len(package['twins'])}.")
    print(f"The data and all {tables} tables agree.")


if __name__ == "__main__":
    main()
