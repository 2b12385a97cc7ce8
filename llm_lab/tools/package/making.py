"""Puts a replication package together. Its results are made from its own, cleaned files."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from llm_bots._base.csv_files import as_csv
from llm_bots.prompt.respondents import TABLES
from llm_bots.results.loading import Results
from llm_bots.results.twins import apart_from_twins
from llm_lab.report.judging import TO_CODE
from llm_lab.study.design.sources import digest, files_under
from llm_lab.study.progress import counted
from llm_lab.tools.package import (
    free_text,
    judged,
    leftovers,
    papers,
    project,
    replicate,
    respondents,
    strike_list,
    twins,
)
from llm_lab.tools.package.data import FOR_THE_REPORT, Data
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.striking import Striker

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
    #: A list of texts to strike from every file.
    strike: Path | None


def make_package(order: Order, out: Path) -> list[str]:
    """Makes the whole package or nothing, and returns what the author must know."""
    listed = strike_list.read_list(order.strike) if order.strike else []
    results, data = _read(order)
    code = project.project_files([*order.included, *respondents.templates(results.found.manifests)])
    code = {name: file for name, file in code.items() if file.resolve() != data.withheld}
    respondents.require_none_identified(results.found.manifests, code.values(), order.included)
    notes = [*results.notes, *_edits(results, code)]
    striker = Striker(listed, free_text.all_typed(results))
    strike_list.protect_data(striker, results)
    notes += strike_list.protect_code(striker, code | data.wordings())
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".package-") as scratch:
        folder = Path(scratch, "package").resolve()
        private = _private(data, code, striker)
        data.copy(folder / "data", private)
        _copy_code(folder, code, private, order.wheel)
        respondents.keep_what_was_read(results.found.manifests, folder, private)
        for source, name in data.twins.items():
            twins.copy(source, results.found, folder / "data" / name, private)
            twins.rebuild(source, folder, name, private)
        data.reworded += leftovers.reworded_studies(folder, data.studies.values(), striker)
        cleaned = Results(folder / "data" / name for name in data.names)
        options = [f"../data/{name}" for name in (*data.names, *data.twins.values())]
        options += _options(order, folder, private, (results, cleaned))
        project.run_in(folder / "code", "report", *options, "--out=../results")
        (folder / "results" / TO_CODE).unlink(missing_ok=True)
        (folder / "code/db.sqlite3").unlink(missing_ok=True)  # a replay leaves an empty one
        num_texts = _describe(folder, cleaned, data, options, private)
        leftovers.require_none_left(folder, striker)
        notes += striker.notes()
        if names := striker.files_under(folder / "code"):
            notes.append(f"Texts were struck from your code too, in {', '.join(names)}.")
        if out.exists():
            out.rmdir()
        folder.rename(out)
    if names := data.left_out():
        notes.append(f"These files hold no decisions, and were left out: {', '.join(names)}.")
    inputs = out.glob("data/*/inputs/**/*")
    if tables := sorted(file.name for file in inputs if file.suffix.lower() in TABLES):
        notes.append(f"The studies read {', '.join(tables)}. Check that you may publish all of it.")
    if private.columns:
        notes.append(f"These columns were emptied: {', '.join(sorted(private.columns))}.")
    if num_texts:
        notes.append(
            f"People wrote {counted(num_texts, 'text')}, which may name someone. Read "
            f"{out / free_text.TO_CHECK} before you share the package, and list what must go in a "
            "file for --strike."
        )
    return notes


def _read(order: Order) -> tuple[Results, Data]:
    paths, folders = apart_from_twins(order.paths)
    results = Results(paths)
    results.require_answers()
    return results, Data(results.found, folders, order.strike.resolve() if order.strike else None)


def _edits(results: Results, code: Mapping[str, Path]) -> Iterator[str]:
    for folder, manifest in results.found.manifests.items():
        then = manifest.get("sources", {})
        if edited := [n for n in then if n in code and digest(code[n].read_bytes()) != then[n]]:
            yield (
                f"These files have changed since the study in {folder.name} was played, so its "
                f"replay may fail: {', '.join(edited)}."
            )


def _private(data: Data, code: Mapping[str, Path], striker: Striker) -> Private:
    private = Private(striker)
    data.show_to(private)
    for file in project.label_files():
        private.note_list(file)
    for file in code.values():
        private.note_code(project.text_of(file) or "")
    return private


def _copy_code(folder: Path, code: Mapping[str, Path], private: Private, wheel: Path) -> None:
    for name, file in code.items():
        project.copy_code(file, folder / "code" / name, private)
    if not (static := folder / "code/_static").exists():
        static.mkdir(parents=True)
        (static / "README.txt").write_text("oTree needs this folder.\n", "utf-8")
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


def _options(
    order: Order, folder: Path, private: Private, results: tuple[Results, Results]
) -> Iterator[str]:
    """Copies the files that options name. `results` are the original and the cleaned ones."""
    yield from order.options
    for option, file in order.files.items():
        name = f"data/{FOR_THE_REPORT}/{option}{file.suffix}"
        project.copy_code(file, folder / name, private)
        if option == "judge-coded":
            judged.rename_passages(folder / name, *results)
        yield f"--{option}=../{name}"
    if order.judged:
        judged.copy_calls(order.judged, folder / "data" / FOR_THE_REPORT, private)
        yield f"--judge=replay:../data/{FOR_THE_REPORT}"


def _describe(
    folder: Path, results: Results, data: Data, options: list[str], private: Private
) -> int:
    """Returns how many texts people wrote."""
    results.save(folder / "analysis", "csv")
    (folder / "codebook.md").write_text(papers.codebook(results), "utf-8")
    readme = papers.readme(results, data, sorted(private.columns), folder)
    (folder / "README.md").write_text(readme, "utf-8")
    if texts := free_text.rows_of(results):
        table = as_csv([free_text.COLUMNS, *texts])
        (folder / free_text.TO_CHECK).write_text(table, "utf-8-sig", newline="")
    checksums = {
        f"{top}/{name}": replicate.checksum(file)
        for top in _CHECKED
        for name, file in files_under(folder / top)
    }
    played = {"studies": [*data.studies.values()], "twins": [*data.twins.values()]}
    about = {**played, "reworded": data.reworded, "report": options, "checksums": checksums}
    (folder / "package.json").write_text(json.dumps(about, indent=1) + "\n", "utf-8")
    return len(texts)
