"""Puts a replication package together. Its results are made from its own, cleaned files."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from llm_bots.errors import LabError
from llm_bots.reporting.judge import LOG
from llm_bots.results.loading import Results
from llm_lab.report.judging import TO_CODE
from llm_lab.study.design.sources import digest, files_under
from llm_lab.study.progress import counted
from llm_lab.tools.package import papers, project, replicate
from llm_lab.tools.package.data import Data, copy_log
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.respondents import require_none_identified

_CHECKED = ("code", "data", "analysis", "results/tables")


@dataclass(frozen=True)
class Order:
    paths: list[Path]
    wheel: Path
    included: list[Path]
    #: The options of `llm-lab report`, apart from those that name a file.
    options: list[str]
    #: The file that each other option names.
    files: Mapping[str, Path]
    #: A report's folder, whose judge's labels are used.
    judged: Path | None


def make_package(order: Order, out: Path) -> list[str]:
    """Makes the whole package or nothing, and returns what the author must know."""
    results = Results(order.paths)
    results.require_answers()
    data, code = Data(results.found), project.project_files(order.included)
    require_none_identified(results.found.manifests, code.values(), order.included)
    notes = [*results.notes, *_edits(results, code)]
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".package-") as scratch:
        folder = Path(scratch, "package").resolve()
        private = _private(data, code)
        data.copy(folder / "data", private)
        _copy_code(folder, code, private, order.wheel)
        options = [*(f"../data/{name}" for name in data.names), *_options(order, folder, private)]
        _report(folder, options)
        num_texts = _describe(folder, data, options, private)
        if out.exists():
            out.rmdir()
        folder.rename(out)
    if names := data.left_out():
        notes.append(f"These files hold no decisions, and were left out: {', '.join(names)}.")
    if tables := sorted(file.name for file in out.glob("data/*/inputs/**/*.csv")):
        notes.append(f"The studies read {', '.join(tables)}. Check that you may publish all of it.")
    if private.columns:
        notes.append(f"These columns were emptied: {', '.join(sorted(private.columns))}.")
    if num_texts:
        notes.append(
            f"People wrote {counted(num_texts, 'text')}, which may name someone. Read "
            f"{out / papers.TO_CHECK} before you share the package."
        )
    return notes


def _edits(results: Results, code: Mapping[str, Path]) -> Iterator[str]:
    for folder, manifest in results.found.manifests.items():
        then = manifest.get("sources", {})
        if edited := [n for n in then if n in code and digest(code[n].read_bytes()) != then[n]]:
            yield (
                f"These files have changed since the study in {folder.name} was played, so its "
                f"replay may fail: {', '.join(edited)}."
            )


def _private(data: Data, code: Mapping[str, Path]) -> Private:
    private = Private()
    data.show_to(private)
    for file in project.label_files():
        private.note_list(file)
    for file in code.values():
        private.note_code(project.text_of(file) or "")
    return private


def _copy_code(folder: Path, code: Mapping[str, Path], private: Private, wheel: Path) -> None:
    for name, file in code.items():
        project.copy_code(file, folder / "code" / name, private)
    for inputs in folder.glob("data/*/inputs"):
        shutil.copytree(inputs, folder / "code", dirs_exist_ok=True)
    for file in project.label_files():
        if Path.cwd() in file.resolve().parents:
            stand_in = folder / "code" / file.resolve().relative_to(Path.cwd())
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.write_text("label_1\n", "utf-8")  # oTree wants the file
    (folder / "vendor").mkdir()
    shutil.copyfile(wheel, folder / "vendor" / wheel.name)
    (folder / "requirements.txt").write_text(project.requirements(f"vendor/{wheel.name}"), "utf-8")
    shutil.copyfile(replicate.__file__, folder / "replicate.py")


def _options(order: Order, folder: Path, private: Private) -> Iterator[str]:
    yield from order.options
    for option, file in order.files.items():
        name = f"data/for_the_report/{option}{file.suffix}"
        project.copy_code(file, folder / name, private)
        yield f"--{option}=../{name}"
    if order.judged:
        copy_log(order.judged / LOG, folder / "data/for_the_report" / LOG, private)
        yield "--judge=replay:../data/for_the_report"


def _report(folder: Path, options: list[str]) -> None:
    command = [sys.executable, "-B", "-m", "llm_lab", "report", *options, "--out=../results"]
    done = subprocess.run(command, cwd=folder / "code", capture_output=True, errors="replace")
    if done.returncode:
        raise LabError(done.stderr.strip().removeprefix("Error: "))
    (folder / "results" / TO_CODE).unlink(missing_ok=True)


def _describe(folder: Path, data: Data, options: list[str], private: Private) -> int:
    """Returns how many texts people wrote."""
    results = Results(folder / "data" / name for name in data.names)
    results.save(folder / "analysis", "csv")
    (folder / "codebook.md").write_text(papers.codebook(results), "utf-8")
    readme = papers.readme(results, [*data.downloads.values()], sorted(private.columns), folder)
    (folder / "README.md").write_text(readme, "utf-8")
    texts, count = papers.peoples_text(results)
    if count:
        (folder / papers.TO_CHECK).write_text(texts, "utf-8-sig", newline="")
    checksums = {
        f"{top}/{name}": replicate.checksum(file)
        for top in _CHECKED
        for name, file in files_under(folder / top)
    }
    about = {"studies": [*data.studies.values()], "report": options, "checksums": checksums}
    (folder / "package.json").write_text(json.dumps(about, indent=1) + "\n", "utf-8")
    return count
