"""Copies the package's data: each study's folder, and the downloads of live sessions."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from llm_bots._base.csv_files import as_csv
from llm_bots.errors import LabError
from llm_bots.results.calls import calls_in, preferred_logs
from llm_bots.results.files import Found
from llm_bots.results.sheets import read_sheets
from llm_lab.study.design.sources import files_under
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.project import copy_code, text_of

_OF_A_STUDY = re.compile(
    r"(llm_\w+\.(csv|jsonl)|manifest\.json|study\.toml|codebook\.md)$|(data|prompts|inputs|images)/"
)
_CHUNK = 2**24


@dataclass
class Data:
    found: Found
    #: Each folder's name in the package.
    studies: dict[Path, str] = field(default_factory=dict)
    downloads: dict[Path, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for folder, manifest in self.found.manifests.items():
            if not manifest["complete"]:
                raise LabError(f"The study in {folder} is not complete. Run it to its end first.")
            self.studies[folder] = self._free_name(folder.name)
        for file in [*(sheet.path for sheet in self.found.sheets), *self.found.call_logs]:
            if self._is_download(file) and file.parent not in self.downloads:
                self.downloads[file.parent] = self._free_name("downloads")

    @property
    def names(self) -> list[str]:
        return [*self.studies.values(), *self.downloads.values()]

    def _free_name(self, wanted: str) -> str:
        name = re.sub(r"[^\w-]+", "_", wanted, flags=re.ASCII)
        options = (name if number == 1 else f"{name}_{number}" for number in range(1, 10**6))
        return next(each for each in options if each.lower() not in map(str.lower, self.names))

    def _is_download(self, file: Path) -> bool:
        return not any(
            folder in file.resolve().parents
            and _OF_A_STUDY.match(file.resolve().relative_to(folder).as_posix())
            for folder in self.studies
        )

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
        for folder in self.studies:
            for name in ("manifest.json", "study.toml"):
                private.note_code(text_of(folder / name) or "")

    def copy(self, out: Path, private: Private) -> None:
        for folder, name in self.studies.items():
            for inside, file in files_under(folder):
                if inside.endswith((".csv", ".jsonl")) and _OF_A_STUDY.match(inside):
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
        for file in self._images():
            shutil.copyfile(file, out / self.downloads[file.parent] / file.name)

    def _images(self) -> list[Path]:
        files = [file for file in self.found.not_analysed if file.parent in self.downloads]
        return [file for file in files if file.name.lower().startswith("llm_images")]

    def left_out(self) -> list[str]:
        return sorted({file.name for file in set(self.found.not_analysed) - set(self._images())})

    def _place(self, out: Path, file: Path) -> Path:
        """Finds a free name, since a workbook may hold several tables and two files one stem."""
        folder = out / self.downloads[file.parent]
        names = (f"{file.stem} ({n}).csv" if n else f"{file.stem}.csv" for n in range(10**6))
        return next(folder / name for name in names if not (folder / name).exists())


def copy_log(file: Path, to: Path, private: Private) -> None:
    """Copies a log without what is private, in pieces, since it can be larger than memory."""
    to.parent.mkdir(parents=True, exist_ok=True)
    with file.open("rb") as source, to.open("wb") as copy:
        while lines := source.readlines(_CHUNK):
            text = private.out_of_text(b"".join(lines).decode(errors="surrogateescape"))
            copy.write(text.encode(errors="surrogateescape"))


def _write(cells: pd.DataFrame, to: Path, private: Private) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    text = as_csv([cells.columns, *cells.itertuples(index=False)])
    to.write_text(private.out_of_text(text), "utf-8-sig", newline="")
