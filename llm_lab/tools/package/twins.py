"""Adds a folder of `llm-lab twin` to a package, and makes its tables from the cleaned files."""

import json
import shutil
import tempfile
from pathlib import Path

from llm_bots.errors import LabError
from llm_bots.results.files import Found
from llm_bots.results.twins import CALLS, PAIRS, SETTINGS
from llm_lab.tools.package import screens
from llm_lab.tools.package.data import copy_log
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.project import run_in
from llm_lab.tools.package.replicate import TWIN_TABLES, rows_of
from llm_lab.tools.package.striking import REMOVED
from llm_lab.tools.twin import reading
from llm_lab.tools.twin.running import STRUCK


def copy(folder: Path, found: Found, to: Path, private: Private) -> None:
    """Copies the calls with just the screens that they were made from, which the folder lacks."""
    asked = {(r["participant_code"], int(r["page_index"])) for r in rows_of(folder / PAIRS)}
    last = dict(sorted(asked))
    seen = {
        (row["participant_code"], row["page_index"]): row
        for row in screens.rows_in(screens.files_in(found))
        if row["page_index"] <= last.get(row["participant_code"], -1)
    }
    if lacking := sorted(asked - seen.keys()):
        raise LabError(
            f"The twins in {folder} need the screens of the participant {lacking[0][0]}. Also name "
            "the archive or the llm_screens.jsonl that you gave to llm-lab twin."
        )
    screens.write(seen.values(), to / "llm_screens.jsonl", private)
    shown = {name for row in seen.values() for name, _ in row["images"]}
    stored = (row for f in screens.files_in(found, "llm_images") for row in reading.rows_of(f))
    if images := {row["name"]: json.dumps(row) + "\n" for row in stored if row["name"] in shown}:
        (to / "llm_images.jsonl").write_text("".join(images.values()), "utf-8")
    copy_log(folder / CALLS, to / CALLS, private)
    settings = json.loads(
        private.out_of_code((folder / SETTINGS).read_text("utf-8"), to / SETTINGS)
    )
    (to / SETTINGS).write_text(json.dumps(settings | {STRUCK: REMOVED}), "utf-8")


def rebuild(folder: Path, package: Path, name: str, private: Private) -> None:
    """Makes the tables as `replicate.py` will, and checks that each twin answers as it did."""
    copied = package / "data" / name
    with tempfile.TemporaryDirectory() as out:
        try:
            run_in(
                package / "code", "twin", str(copied), f"--model=replay:{copied}", f"--out={out}"
            )
        except LabError as error:
            raise LabError(
                f"The twins in {folder} do not replay on these screens. {error}"
            ) from None
        for table in TWIN_TABLES:
            shutil.copyfile(Path(out, table), copied / table)
    then, now = (_answers(each / PAIRS) for each in (folder, copied))
    for (code, page, field), answer in then.items():
        if now.get((code, page, field)) != private.out_of_text(answer, copied / PAIRS):
            raise LabError(
                f"Without what is private, the twin of {code} in {folder} no longer gives its "
                f"answer to {field}. Take that off the list of --strike, or leave the twins out."
            )


def _answers(pairs: Path) -> dict[tuple[str, str, str], str]:
    rows = (row for row in rows_of(pairs) if row["kind"] != "text")
    return {(row["participant_code"], row["page_index"], row["field"]): row["twin"] for row in rows}
