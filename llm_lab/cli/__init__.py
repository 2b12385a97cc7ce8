"""Reads the command line. Each command is imported when it runs, since most load oTree."""

import argparse
import io
import sys
from importlib import import_module
from pathlib import Path

from llm_bots import LabError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="llm-lab", description="Run it in your project's folder.")
    commands = top.add_subparsers(dest="command", required=True)
    new = commands.add_parser("new", help="make a lab with the three games, ready for Heroku")
    new.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder, or a lab")
    new.add_argument("--game", metavar="NAME", help="add a small trust game to edit, by this name")
    prompts = commands.add_parser(
        "prompts",
        help="print what a model would be sent; makes no call",
        description="Prints what a model would be sent. LLM_LAB_SET changes the settings.",
    )
    prompts.add_argument("config", help="a session config's name, such as ultimatum")
    prompts.add_argument("--participants", type=int, help="the session's size")
    prompts.add_argument(
        "--seat",
        type=int,
        action="append",
        help="print this participant's prompts; may be repeated (default: one of each role)",
    )
    prompts.add_argument("--json", action="store_true", help="print one JSON object a prompt")
    doctor = commands.add_parser(
        "doctor",
        help="check keys, models, limits, the database and deployment; estimate the cost",
        description="Checks a session before you run it. LLM_LAB_SET changes the settings.",
    )
    doctor.add_argument("config", nargs="?", help="a session config; without it, no cost is given")
    doctor.add_argument("--participants", type=int, help="the session's size")
    doctor.add_argument("--online", action="store_true", help="check as for a public server")
    doctor.add_argument(
        "--call", action="store_true", help="make one short, paid call to each model"
    )
    serve = commands.add_parser("serve", help="start the lab, as python3 start.py does")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument(
        "--network", action="store_true", help="let other computers in, behind an admin password"
    )
    serve.add_argument("--local", action="store_true", help="seat the local model by default")
    _add_pretest(
        commands.add_parser("pretest", help="have models say what is unclear on each page")
    )
    _add_run(commands.add_parser("run", help="play a study into a replication folder"))
    _add_view(commands.add_parser("view", help="read the screens, replies and reasons"))
    _add_report(commands.add_parser("report", help="make the papers' tables and figures"))
    _add_package(commands.add_parser("package", help="make a replication package for a journal"))
    _add_export(commands.add_parser("export", help="write the data as CSV, Stata and Parquet"))
    _add_power(commands.add_parser("power", help="give the groups needed to find an effect"))
    _add_twin(
        commands.add_parser("twin", help="have a model answer the decisions that people faced")
    )
    _add_personas(
        commands.add_parser("personas", help="fit a mix of personas to a sample of people")
    )
    return top


def _add_twin(twin: argparse.ArgumentParser) -> None:
    add = twin.add_argument
    add(
        "source",
        type=Path,
        metavar="PATH",
        help="a session's archive, or a folder of its downloads",
    )
    add(
        "--out", type=Path, required=True, metavar="DIR", help="name it again to go on after a stop"
    )
    add(
        "--model",
        default="",
        help="in place of LLM_MODEL; replay:DIR takes an earlier run's replies",
    )
    add("--set", dest="changes", action="append", default=[], metavar="KEY=VALUE", help="a setting")
    add("--budget", metavar="USD", help="the most that it may spend, over all its starts")
    add("--yes", action="store_true", help="send people's screens without asking first")


def _add_personas(personas: argparse.ArgumentParser) -> None:
    add = personas.add_argument
    add("study", type=Path, help="the folder of a study with several personas")
    add("--people", type=Path, required=True, metavar="FILE", help="a CSV file, one person a row")
    add("--outcome", required=True, metavar="FIELD", help="the form's field, and the file's column")
    add("--out", type=Path, required=True, metavar="FILE", help="the persona file to write")
    add("--seed", type=int, default=1, help="for the choice of who is held out (default: 1)")


def _add_pretest(pretest: argparse.ArgumentParser) -> None:
    add = pretest.add_argument
    add("config", help="a session config's name; LLM_LAB_SET changes its settings")
    add("--out", type=Path, default=Path("pretest"), metavar="DIR", help="default: pretest")
    add("--participants", type=int, help="the session's size; each is a pre-tester")
    add("--model", action="append", default=[], help="in place of LLM_MODEL; may be repeated")
    add("--budget", metavar="USD", help="the most that playing and asking may cost together")


def _add_run(run: argparse.ArgumentParser) -> None:
    add = run.add_argument
    add("study", type=Path, help="a study file, such as studies/ultimatum.toml")
    add("--out", type=Path, metavar="DIR", help="the folder; name it again to go on after a stop")
    add(
        "--model",
        action="append",
        default=[],
        help="in place of the study's models; may be repeated; replay:DIR plays a run again",
    )
    add("--pilot", action="store_true", help="play the study's small size")
    add("--dry-run", action="store_true", help="estimate calls, tokens, cost and time; no call")
    add("--from-pilot", type=Path, metavar="DIR", help="base --dry-run on this run's token counts")
    add(
        "--set",
        dest="changes",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, or keep one level of a factor; may be repeated",
    )
    add("--budget", metavar="USD", help="the most that the whole study may spend")
    add("--workers", metavar="N", help="sessions at a time (default: one for each core)")
    add(
        "--ray",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="play on the Ray cluster at this address (default: a new one on this computer)",
    )
    add("--batch", action="store_true", help="use OpenAI's or Anthropic's batch API, at half price")
    add("--batch-size", metavar="N", help="the same, with at most so many calls out for a model")
    flags = {
        "--accept-changes": "go on although settings, prompts or project.py have changed",
        "--accept-missing": "call the study complete although decisions are missing or spoiled",
        "--ask-again": "in a complete study, ask again for what is missing or spoiled",
    }
    for flag, meaning in flags.items():
        add(flag, action="store_true", help=meaning)


def _add_view(view: argparse.ArgumentParser) -> None:
    add = view.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="study folders or downloads")
    add("--port", type=int, default=0, help="default: a free one")
    add("--no-browser", action="store_true", help="only print the address")


def _add_report(report: argparse.ArgumentParser) -> None:
    _add_analysis(report)
    add = report.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the report's folder")
    add("--judge", metavar="MODEL", help="the model that labels reasons, free text and chat")
    add("--judge-budget", default="1", metavar="USD", help="its cap for this folder (default: 1)")
    add("--judge-sample", metavar="N", help="label at most so many passages of each kind")


def _add_package(package: argparse.ArgumentParser) -> None:
    _add_analysis(package)
    add = package.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--judge", metavar="replay:REPORT", help="use the labels that this report's judge gave")
    add(
        "--include",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a further file or folder of the project; may be repeated",
    )


def _add_analysis(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="study folders or downloads")
    _add_question(command)
    add("--benchmarks", type=Path, metavar="FILE", help="human data or figures of your own")
    add("--judge-questions", type=Path, metavar="FILE", help="your questions to the judge, as TOML")
    add(
        "--judge-coded", type=Path, metavar="FILE", help="your own codes, to compare the judge with"
    )
    add("--seed", default="1", help="for the bootstrap, the topics and the judge (default: 1)")


def _add_question(command: argparse.ArgumentParser) -> None:
    """Each takes the place of that key under [analysis] in a study file."""
    meanings = {"outcome": "a field to explain", "treatment": "a column whose levels are compared"}
    for name, meaning in meanings.items():
        command.add_argument(
            *(f"--{name}", f"--{name}s"),
            dest=f"{name}s",
            action="append",
            default=[],
            metavar="NAME",
            help=f"{meaning}; repeat it, or use commas",
        )
    command.add_argument(
        "--cluster", default="", metavar="NAME", help="a column, in place of all who ever meet"
    )


def _add_power(power: argparse.ArgumentParser) -> None:
    add = power.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="a pilot, downloads or human data")
    add("--effect", required=True, metavar="SIZE", help="the difference, in the outcome's units")
    _add_question(power)
    add("--power", default="0.8", help="the chance of finding it (default: 0.8)")
    add("--alpha", default="0.05", help="the level of the test (default: 0.05)")


def _add_export(export: argparse.ArgumentParser) -> None:
    add = export.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="study folders or downloads")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the files")
    add(
        "--format",
        dest="formats",
        action="append",
        default=[],
        help="csv, dta or parquet; may be repeated (default: all three)",
    )


def main() -> None:
    arguments = vars(parser().parse_args())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows redirects output in a code page that cannot hold every page's text.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        import_module(f"llm_lab.cli.{arguments.pop('command')}").run(**arguments)
    except LabError as error:
        sys.exit(f"Error: {error}")
