"""Asks the twins, keeps their calls in the folder, and writes the pairs."""

import asyncio
import json
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from llm_bots import checks
from llm_bots._base.csv_files import as_csv
from llm_bots._base.environment import named_model
from llm_bots.answer import Answer
from llm_bots.calls.budget import Budget, OverBudget
from llm_bots.calls.caller import for_each
from llm_bots.calls.file import CallFile
from llm_bots.errors import LabError, SettingError
from llm_bots.export import logs
from llm_bots.language import Language, speaking
from llm_bots.prompt.library import Library
from llm_bots.prompt.texts import Texts, load_wrapper
from llm_bots.providers import Models
from llm_bots.results.twins import SETTINGS, UNSEEN_OPTIONS
from llm_bots.seating import preflight
from llm_bots.seating.page_check import check_pages_seen
from llm_bots.settings.agents import is_language_model
from llm_bots.settings.shared import Asking, clean
from llm_lab.study.progress import counted
from llm_lab.tools.twin import agreement, naive
from llm_lab.tools.twin.asking import Faced, ask_twin
from llm_lab.tools.twin.reading import decisions_in, rows_in
from llm_lab.tools.twin.traits import TRAITS, read_traits, with_traits

#: The key under which a package names the word that it put in place of private text.
STRUCK = "struck"
_AT_ONCE = 50
_NOT_FOR_TWINS = ("llm_persona", "llm_wording", "llm_additions", "llm_examples", "llm_prompts")
_CAPS = {
    "budget": "The budget is used up. Run it again with a larger --budget to go on.",
    "call_cap": "The log to be replayed lacks a reply. Finish that run first.",
}


def run(
    source: Path, out: Path, model: str, settings: dict[str, Any], traits: str, *, asks: bool
) -> None:
    model, replayed, struck = model or named_model(), [], ""
    if not (out / SETTINGS).is_file() and (unused := settings.keys() & _NOT_FOR_TWINS):
        raise LabError(
            f"--set {min(unused)}: A twin is not asked with it. Describe each person with "
            "--traits, and put other wording in the project's _prompts folder."
        )
    if model.startswith("replay:"):
        folder = Path(model.removeprefix("replay:"))
        if not (folder / SETTINGS).is_file():
            raise LabError(f"{folder} has no {SETTINGS}. Name a folder that llm-lab twin wrote.")
        settings = _settings_in(folder)
        model, replayed = str(settings.pop("model")), list(rows_in(folder, "llm_calls"))
        struck = str(settings.pop(STRUCK, ""))
        if not replayed:
            raise LabError(f"{folder} has no call in llm_calls.jsonl. Finish that run first.")
    if not model or "," in model or not is_language_model(model):
        raise SettingError.about("--model", model, "Name one language model.")
    begun = _settings_in(out) if (out / SETTINGS).is_file() else {}
    settings = {"llm_field_names": begun.get("llm_field_names", False)} | settings
    config = {"seed": 1, **settings, "app_sequence": []}
    clean(config)
    asking, faced = Asking.from_config(config), decisions_in(source, model)
    if traits and not replayed:
        allowed = checks.names(settings.get("llm_allow_columns", ""))
        settings[TRAITS] = read_traits(traits, source, faced, allowed)
    for key in (*UNSEEN_OPTIONS, TRAITS) if begun else ():
        if begun.get(key) != settings.get(key):
            raise LabError(f"The twins in {out} differ from these in {key}. Name a new folder.")
    if TRAITS in settings:
        faced = with_traits(faced, settings[TRAITS], forgets=asking.memory == 0)
    if out.exists() and not (out / SETTINGS).exists() and (out.is_file() or any(out.iterdir())):
        raise LabError(f"{out} is in use, and was left as it is. Name a new or empty folder.")
    if not (replayed or (out / SETTINGS).exists()):
        check_pages_seen(((s.app, s.page) for one in faced for s in one.screens), config)
    if not replayed:
        _confirm(faced, model, asks=asks)
        preflight.check_prices([model], asking.budget_usd)
    out.mkdir(parents=True, exist_ok=True)
    if not (out / SETTINGS).exists():
        about = {"model": model, STRUCK: struck} if struck else {"model": model}
        (out / SETTINGS).write_text(json.dumps(settings | about), "utf-8")
    with closing(CallFile(out / "calls.sqlite3")) as log:
        if not log.count():
            log.take_in(_with_explain(row, asking) for row in replayed)
        try:
            rows = asyncio.run(_ask(faced, asking, log, struck, is_replay=bool(replayed)))
        except OverBudget as cap:
            raise LabError(_CAPS[str(cap)]) from None
        finally:
            log.export(out / "llm_calls.jsonl", logs.CALL_COLUMNS)
    pairs = naive.with_naive(pd.DataFrame(rows, dtype=object), asking.seed)
    _write_pairs(out, pairs, [*agreement.left_out(pairs), *_unknowns(faced)])


def _settings_in(folder: Path) -> dict[str, Any]:
    """Reads a folder's settings. Version 0.2.0 sent the fields' names, and had no such setting."""
    return {"llm_field_names": True, **json.loads((folder / SETTINGS).read_bytes())}


def _confirm(faced: list[Faced], model: str, *, asks: bool) -> None:
    people = len({one.seat.participant_code for one in faced})
    print(
        f"{model} is to answer {len(faced)} decisions of {people} people.\n"
        "Its provider gets the pages that they saw, and their earlier decisions, with any text\n"
        "that they wrote there. It does not get recruitment ids, or answers to consent forms,\n"
        "quizzes and surveys that are marked as such."
    )
    if traits := dict.fromkeys(name for one in faced for name in one.seat.traits or ()):
        print(f"It does get these traits of each person: {', '.join(traits)}.")
    if asks and not sys.stdin.isatty():
        raise LabError("Nothing was sent. If your ethics approval covers this, add --yes.")
    if asks and input("Send them? [y/N] ").strip().lower() not in ("y", "yes"):
        raise LabError("Nothing was sent.")


def _with_explain(row: dict[str, Any], asking: Asking) -> dict[str, Any]:
    """Adds to a row of an exported log whether its call asked for an explanation."""
    was_refused = "no explanation, after a refusal" in row["changes"]
    return row | {"explain": "once" if asking.explains and not was_refused else "none"}


async def _ask(
    faced: list[Faced], asking: Asking, log: CallFile, struck: str, *, is_replay: bool
) -> list[dict[str, object]]:
    caller, texts = log.caller(Models(), asking.budget_usd), dict[Language, Texts]()
    if is_replay:
        caller.budget = Budget(None, 0, max_calls=0)
    rows: list[dict[str, object]] = []

    async def ask(one: Faced) -> None:
        with speaking(language := one.language):
            if language not in texts:
                texts[language] = Texts(load_wrapper(Library("", [])), language=language.digest)
            answer = await ask_twin(one, asking, texts[language], caller, log, struck)
        rows.extend(_pairs(one, answer, struck))

    try:
        await for_each(faced, ask, _AT_ONCE)
    finally:
        await caller.models.close()
    return rows


def _pairs(one: Faced, answer: Answer | str, struck: str) -> Iterator[dict[str, object]]:
    """Gives a row for each field, with the person's answer and the twin's."""
    seat, screen = one.seat, one.screens[-1]
    place = {"session_code": seat.session_code, "participant_code": seat.participant_code}
    place |= {key: getattr(screen, key) for key in ("app", "round_number", "page", "page_index")}
    place |= {**one.circumstances, "left_out": one.left_out or ""}
    own, twins = json.loads(screen.answer), {}
    why = {"model": seat.model, "reasoning": "", "missing_reason": ""}
    if isinstance(answer, str):
        why["missing_reason"] = answer
    else:
        twins, why["reasoning"] = json.loads(answer.as_json()), answer.explanation
    about = {f"trait_{name}": cell for name, cell in (seat.traits or {}).items()}
    if seat.traits is not None:
        about["persona_text"] = "; ".join(seat.persona_text.splitlines())
    for field in one.fields:
        pair = {"person": own.get(field.name), "twin": twins.get(field.name)}
        if struck and pair["person"] == struck and field.kind != "text":
            pair["person"] = None  # such as a student's number
        yield {**place, "field": field.name, "kind": field.kind, **pair, **why, **about}


def _unknowns(faced: list[Faced]) -> Iterator[str]:
    if count := sum(one.left_out is None for one in faced):
        yield (
            f"For {counted(count, 'decision')}, llm_screens.jsonl is too old to tell demos, "
            "practice, values that nobody chose, partners and help, so all are pooled. Download it "
            "again to tell them apart."
        )


def _write_pairs(out: Path, pairs: pd.DataFrame, notes: list[str]) -> None:
    table = agreement.by_round(pairs)
    for name, frame in {"twins": pairs, "twin_agreement": table}.items():
        cells = frame.astype(object).where(frame.notna(), None)
        text = as_csv([frame.columns, *cells.itertuples(index=False)])
        (out / f"{name}.csv").write_text(text, "utf-8-sig", newline="")
    shown = table.round(2).to_string(index=False, na_rep="")
    print("No choice or number is left to compare." if table.empty else shown)
    print(*notes, f"The pairs are in {out / 'twins.csv'}.", sep="\n")
    if find_spec("matplotlib"):
        _write_report(out, table, notes)


def _write_report(out: Path, table: pd.DataFrame, notes: list[str]) -> None:
    from llm_bots.reporting.parts import Table
    from llm_lab.report.chapters import Chapter
    from llm_lab.report.writing import write_report

    note = (
        "Agreement is the share of equal answers, and bias the mean of prediction less answer. The "
        "naive predictor repeats the person's last answer, or else the others' most common one, "
        "with a draw among those that are nearly as common."
    )
    part = Table("agreement", "Agreement and bias by round", table, " ".join([note, *notes]))
    write_report(out, [Chapter("twins", "Twins", [part])])
