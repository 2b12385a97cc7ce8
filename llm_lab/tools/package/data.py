"""Copies the package's data: each study's folder, and the downloads of live sessions."""

import csv
import io
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd

from llm_bots._base.csv_files import as_csv, copy_rows, inert, without_guard
from llm_bots.errors import LabError
from llm_bots.results.calls import calls_in, preferred_logs
from llm_bots.results.files import Found
from llm_bots.results.sheets import read_sheets
from llm_lab.study.design.sources import files_under
from llm_lab.tools.package import screens
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.project import copy_code, rewrite, text_of

_OF_A_STUDY = re.compile(
    r"(llm_\w+\.(csv|jsonl)|manifest\.json|(study|registration)\.toml|codebook\.md)$|(data|prompts|inputs|images)/"
)
CHUNK = 2**24
FOR_THE_REPORT = "for_the_report"


@dataclass
class Data:
    found: Found
    twin_folders: Sequence[Path] = ()
    #: The list of `--strike`, which is never copied.
    withheld: Path | None = None
    #: Each folder's name in the package.
    studies: dict[Path, str] = field(default_factory=dict)
    downloads: dict[Path, str] = field(default_factory=dict)
    twins: dict[Path, str] = field(default_factory=dict)
    #: The names of the studies whose prompts come out otherwise, once texts are struck.
    reworded: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for folder, manifest in self.found.manifests.items():
            if not manifest["complete"]:
                raise LabError(f"The study in {folder} is not complete. Run it to its end first.")
            self.studies[folder] = self._free_name(folder.name)
        sheets = [sheet.path for sheet in self.found.sheets]
        for file in [*sheets, *self.found.call_logs, *screens.files_in(self.found)]:
            if self._is_download(file) and file.parent not in self.downloads:
                self.downloads[file.parent] = self._free_name("downloads")
        for folder in dict.fromkeys(self.twin_folders):
            self.twins[folder] = self._free_name(folder.resolve().name)

    @property
    def names(self) -> list[str]:
        """Names the folders that the report reads."""
        return [*self.studies.values(), *self.downloads.values()]

    def _free_name(self, wanted: str) -> str:
        name = re.sub(r"[^\w-]+", "_", wanted, flags=re.ASCII)
        options = (name if number == 1 else f"{name}_{number}" for number in range(1, 10**6))
        taken = {each.lower() for each in [*self.names, *self.twins.values(), FOR_THE_REPORT]}
        return next(each for each in options if each.lower() not in taken)

    def _is_download(self, file: Path) -> bool:
        return not any(
            folder in file.resolve().parents
            and _OF_A_STUDY.match(file.resolve().relative_to(folder).as_posix())
            for folder in self.studies
        )

    def wordings(self) -> dict[str, Path]:
        """Gives the files with the fixed words of each study's prompts."""
        files = (
            (n, f) for folder, n in self.studies.items() for f in folder.glob("prompts/*.json")
        )
        return {f"{name}/prompts/{file.name}": file for name, file in files}

    def show_to(self, private: Private) -> None:
        for sheet in self.found.sheets:
            if self._is_download(sheet.path):
                private.note_table(sheet.cells)
        for file in self.found.not_analysed:
            if file.name.lower().startswith("llm_bonuses"):
                private.note_list(file)
            elif file.suffix != ".jsonl":
                for cells in read_sheets(file, lambda names: "label" in names):
                    private.note_table(cells)
        private.note(screens.private_answers(self.found))
        for folder in self.studies:
            for name in ("manifest.json", "study.toml"):
                private.note_code(text_of(folder / name) or "")

    def copy(self, out: Path, private: Private) -> None:
        for folder, name in self.studies.items():
            for inside, file in files_under(folder):
                if file.resolve() == self.withheld:
                    continue
                if inside.startswith("inputs/") and file.suffix in (".csv", ".tsv"):
                    rewrite(file, to := out / name / inside, partial(private.out_of_text, to=to))
                elif inside.endswith((".csv", ".jsonl")) and _OF_A_STUDY.match(inside):
                    copy_log(file, out / name / inside, private)
                elif _OF_A_STUDY.match(inside):
                    copy_code(file, out / name / inside, private)
        for sheet in self.found.sheets:
            if self._is_download(sheet.path):
                _write(private.out_of_table(sheet.cells), self._place(out, sheet.path), private)
        for log in filter(self._is_download, preferred_logs(self.found.call_logs)):
            if log.suffix == ".jsonl":
                copy_log(log, out / self.downloads[log.parent] / log.name, private)
            else:
                _write(
                    pd.DataFrame(call for call, _ in calls_in(log)), self._place(out, log), private
                )
        for file in screens.files_in(self.found):
            screens.write(
                screens.rows_in([file]), out / self.downloads[file.parent] / file.name, private
            )
        for file in self._images():
            shutil.copyfile(file, out / self.downloads[file.parent] / file.name)

    def _images(self) -> list[Path]:
        files = [file for file in self.found.not_analysed if file.parent in self.downloads]
        return [file for file in files if file.name.lower().startswith("llm_images")]

    def left_out(self) -> list[str]:
        copied = {*self._images(), *screens.files_in(self.found)}
        return sorted({file.name for file in self.found.not_analysed if file not in copied})

    def _place(self, out: Path, file: Path) -> Path:
        """Finds a free name, since a workbook may hold several tables and two files one stem."""
        folder = out / self.downloads[file.parent]
        names = (f"{file.stem} ({n}).csv" if n else f"{file.stem}.csv" for n in range(10**6))
        return next(folder / name for name in names if not (folder / name).exists())


def copy_log(file: Path, to: Path, private: Private) -> None:
    """Copies a log without what is private, in pieces, since it can be larger than memory."""
    to.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".csv" and private.striker.texts:
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as table:
            _write_cells(table, to, private)
        return
    with file.open("rb") as source, to.open("wb") as copy:
        while lines := source.readlines(CHUNK):
            text = private.out_of_text(b"".join(lines).decode(errors="surrogateescape"), to)
            copy.write(text.encode(errors="surrogateescape"))


def _write(cells: pd.DataFrame, to: Path, private: Private) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    text = as_csv([cells.columns, *cells.itertuples(index=False)])
    if private.striker.texts:
        _write_cells(io.StringIO(text, newline=""), to, private)
    else:
        to.write_text(private.out_of_text(text, to), "utf-8-sig", newline="")


def _write_cells(table: Iterable[str], to: Path, private: Private) -> None:
    """Cleans each cell alone, so that no listed text is found across two and joins them."""

    @lru_cache(maxsize=2**12)
    def clean(cell: str) -> object:
        text = without_guard(cell)
        return cell if (cleaned := private.out_of_text(text, to)) == text else inert(cleaned)

    csv.field_size_limit(2**31 - 1)
    with to.open("w", encoding="utf-8-sig", newline="") as copy:
        copy_rows(copy, (map(clean, row) for row in csv.reader(table)))
