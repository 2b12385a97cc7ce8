"""Plays a pre-test's session and asks its models. After a stop, it goes on from the folder."""

import asyncio
import json
from pathlib import Path

from llm_bots.checks import Config
from llm_bots.errors import LabError
from llm_bots.journal import calls, seats
from llm_bots.offline import unattended
from llm_bots.offline.pretest import PretestRemark, interview
from llm_bots.otree_internals.database import transaction
from llm_bots.otree_internals.hooks import scratch
from llm_bots.otree_internals.sessions import change_config, config_of, session_codes
from llm_bots.seat.to_the_end import play_to_the_end
from llm_bots.seating import preflight
from llm_bots.settings.shared import Asking, clean
from llm_lab.tools.pretest import remarks as report

_CAPS = ("llm_budget_usd", "llm_max_calls")


def run(settings: Config, size: int, out: Path) -> None:
    """Keeps the session's database in the folder until every question has been asked."""
    database, begun = out / "unfinished.sqlite3", out / "unfinished.json"
    design = json.dumps([size, {k: v for k, v in settings.items() if k not in _CAPS}], default=str)
    if (out / "llm_calls.jsonl").exists() and not database.exists():
        raise LabError(f"--out {out} holds an earlier run. Name a new folder.")
    unattended.make_folder(out, "--out")
    scratch.use_database(database)
    remarks: list[PretestRemark] = []
    try:
        if codes := transaction(session_codes):
            if not begun.exists() or begun.read_text("utf-8") != design:
                raise LabError(f"--out {out} holds a run with other settings. Name a new folder.")
            _play_on(code := codes[0], settings)
        else:
            begun.write_text(design, "utf-8")
            code = unattended.play_seats(settings, size)
        print("Asking each model about each page.", flush=True)
        try:
            asyncio.run(interview(code, remarks))
        finally:
            report.write(out, settings["name"], remarks)
            print(report.summary(remarks))
            print(unattended.summary("In all", code))
    finally:
        unattended.export(out)
        scratch.use_database(None)  # Windows cannot delete a file that is open
    if any(remark.missing_reason in ("budget", "call_cap") for remark in remarks):
        print("A cap has left some questions unasked. Raise it, and run this again to go on.")
    else:
        database.unlink()
        begun.unlink()
    print(f"Read {out / report.PAGE}")


def _play_on(code: str, settings: Config) -> None:
    def ready() -> None:
        config = config_of(code) | {key: settings[key] for key in _CAPS}
        clean(config)
        preflight.check_prices(calls.store.values("model"), Asking.from_config(config).budget_usd)
        change_config(code, {key: config[key] for key in _CAPS})
        calls.store.mark_interrupted()
        scratch.restart_timers()
        for seat in seats.in_state("ready"):
            # An open page cannot be stored.
            if config["llm_scripts"] == "run":
                raise LabError("A session in the browser cannot go on. Name a new --out folder.")
            # In a new stint, the failures so far count against no limit.
            seats.update(seat.participant_code, stint=seat.stint + 1)

    transaction(ready)
    asyncio.run(play_to_the_end())
