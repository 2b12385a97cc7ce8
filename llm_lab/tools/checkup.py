"""Runs the checks of `llm-lab doctor`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import sqlalchemy

from llm_bots import LabError, checks
from llm_bots._base import deployment, environment, requirements
from llm_bots.checks import Config
from llm_bots.journal import migrations, seats
from llm_bots.journal.seats import Seat
from llm_bots.offline.preview import plan_for_models
from llm_bots.offline.unattended import configs_to_play
from llm_bots.otree_internals import database, startup
from llm_bots.otree_internals.hooks import creation
from llm_bots.providers.limits import limits_of
from llm_bots.providers.registry import resolve
from llm_bots.seat import seeing
from llm_bots.seating import preflight
from llm_bots.seating.plan import plan_session
from llm_bots.settings.agents import is_language_model
from llm_bots.settings.games import is_plain
from llm_bots.settings.shared import DEFAULTS, Asking, clean
from llm_lab.study.cost.prompt_sizes import PromptSize, Tokens, measure


@dataclass(frozen=True)
class Finding:
    """One line of the doctor's report."""

    verdict: Literal["ok", "note", "WARNING", "PROBLEM"]
    text: str


def findings(
    name: str | None, participants: int | None, online: bool, call: bool = False
) -> Iterator[Finding]:
    online = online or deployment.is_production()
    seeing.logger.disabled = True  # its warnings are findings here
    for check in (_database(), _deployment(online), _session(name, participants, online, call)):
        try:
            yield from check
        except LabError as error:
            yield Finding("PROBLEM", str(error))
    yield from (Finding("WARNING", warning) for warning in seeing.warnings())
    yield from (Finding("note", note) for note in seeing.unread_pages())
    if pages := ", ".join(seeing.pages_with_scripts):
        memory = "It takes up to 1.5 GB of memory, so a 512 MB dyno has no room for it."
        yield Finding("note", f"These pages are played in Chromium: {pages}. {memory}")


def _database() -> Iterator[Finding]:
    url = os.environ.get("DATABASE_URL", "sqlite:///db.sqlite3")
    options = {"connect_timeout": 10} if url.startswith("postgres") else {}
    engine = sqlalchemy.create_engine(url, connect_args=options)
    try:
        with engine.connect() as connection:
            has_journal = engine.dialect.has_table(connection, "llm_bots_format")
            query = "SELECT max(version) FROM llm_bots_format"
            migrations.require_readable(connection.execute(query).scalar() if has_journal else None)
    except sqlalchemy.exc.DBAPIError as error:
        if engine.name == "sqlite":
            raise LabError(f"db.sqlite3 cannot be read: {error.orig}. Restore a copy.") from None
        raise LabError(deployment.database_url_problem(str(error.orig))) from None
    yield Finding("ok", f"The database ({engine.name}) answers.")


def _deployment(online: bool) -> Iterator[Finding]:
    if not online:
        yield Finding("note", "Checked for this computer. Add --online for a public server.")
        return
    problems = deployment.production_problems(startup.settings())
    problems += [
        f"Remove {name}: beside requirements.txt, it fails Heroku's build."
        for name in ("uv.lock", "poetry.lock")
        if Path(name).exists()
    ]
    yield from (Finding("PROBLEM", problem) for problem in problems)
    if not problems:
        yield Finding("ok", "The admin is closed, with a password and a secret key.")
    if requirements.lack_the_lab():
        yield Finding("PROBLEM", requirements.LACKS_THE_LAB)
    if Path("Procfile").is_file() and not Path(".python-version").is_file():
        fix = "Write 3.11, 3.12 or 3.13 in .python-version, or Heroku picks an untested Python."
        yield Finding("note", fix)


def _session(
    name: str | None, participants: int | None, online: bool, call: bool
) -> Iterator[Finding]:
    if name is None:
        clean(config := dict(DEFAULTS))
        yield from _models(checks.names(environment.named_model()), config, online, call)
        yield from _read_own_apps()
        yield Finding("note", "Name a session config to check its settings and estimate its cost.")
        return
    # As on a server, a config's own model comes before LLM_MODEL.
    [config] = configs_to_play(name)
    if "llm_model" not in environment.overrides():
        config["llm_model"] = creation.config_named(name)["llm_model"]
    own_model = config["llm_model"]
    size = participants or creation.usual_size(config)
    plan = plan_session(config, size, check_models=False)
    try:
        sizes = measure(plan_for_models(name, size))
    except LabError:
        raise
    except Exception as error:  # the app's own, which must not hide the warnings
        raise LabError(
            f"{name} could not be played to its end: {error!r}. A warning below may say why, "
            f"and `llm-lab prompts {name}` shows where."
        ) from error
    seated = database.transaction(lambda: seats.of_session(creation.create(plan).code))
    machines = sum(seat.kind != "human" for seat in seated)
    people = "1 person" if len(seated) - machines == 1 else f"{len(seated) - machines} people"
    others = "1 machine" if machines == 1 else f"{machines} machines"
    yield Finding("ok", f"{name}: {people} and {others}.")
    config = plan.config
    keys = ("llm_model", "llm_fallback_model", "llm_help_model")
    named = [model for key in keys for model in checks.names(config[key])]
    if not machines:
        named += checks.names(own_model or environment.named_model())
        yield Finding("note", 'For a cost, seat some, as with LLM_LAB_SET="llm_seats=all".')
    yield from _models(
        [*named, *(seat.model for seat in seated if seat.model)], config, online, call
    )
    yield from _costs(seated, sizes, Asking.from_config(config))
    if config["llm_online"] and not (config["llm_code_finished"] and config["llm_code_unmatched"]):
        yield Finding("note", "Prolific needs llm_code_finished and llm_code_unmatched.")


def _read_own_apps() -> Iterator[Finding]:
    """Play each app that was not written for seats once, to learn what they cannot see."""
    read: set[str] = set()
    for name, config in creation.session_configs().items():
        if unread := {app for app in config["app_sequence"] if is_plain(app)} - read:
            read |= unread
            try:
                measure(plan_for_models(name, None))
            except Exception as error:  # the app's own, which must not hide the other findings
                yield Finding("WARNING", f"{name} could not be played to its end: {error!r}")


def _models(names: Sequence[str], config: Config, online: bool, call: bool) -> Iterator[Finding]:
    called = [name for name in dict.fromkeys(names) if is_language_model(name)]
    if not called:
        yield Finding("note", "No language model is named, so rules take the machines' seats.")
    for name in called:
        if online and name.startswith("local:"):
            yield Finding("note", f"{name} needs gigabytes of memory, which a small dyno lacks.")
        try:
            trials = preflight.check_models([name], Asking.from_config(config), always_call=call)
        except LabError as error:
            yield Finding("PROBLEM", str(error))
            continue
        provider, profile = resolve(name)
        slots, rate = limits_of(profile, provider.max_concurrent)
        limits = f"{slots} calls at once, {rate or 'as many as it allows'} a minute"
        tried = " Add --call to try a real call, which alone shows an empty account."
        if trials:
            last = trials[-1]
            cost = "" if last.cost_usd is None else f", for ${last.cost_usd:.4f}"
            tried = f" A short trial call was answered in {last.latency_seconds:.1f} s{cost}."
            tried += "".join(f" It needed {change}." for change in last.changes)
        yield Finding("ok", f"{name} passes its checks. Limits: {limits}.{tried}")


def _costs(
    seated: Sequence[Seat], all_sizes: Sequence[PromptSize], asking: Asking
) -> Iterator[Finding]:
    model_in = {seat.id_in_session: seat.model for seat in seated if seat.kind == "llm"}
    totals = {model: Tokens() for model in model_in.values()}
    for size in all_sizes:
        if size.seat in model_in:
            totals[model_in[size.seat]].add(size, asking.options.max_tokens)
    lowest = 0.0
    for model, tokens in totals.items():
        calls = f"{model}: {tokens.calls:.0f} calls"
        if costs := tokens.cost_usd(model):
            low, high = costs
            lowest += low
            yield Finding("ok", f"{calls}, ${low:.4f} to ${high:.2f} if every reply fills its cap.")
        else:
            yield Finding("note", f"{calls}, at a price that is unknown.")
    if asking.budget_usd is not None and asking.budget_usd < lowest:
        problem = f"llm_budget_usd={asking.budget_usd} is below the lowest estimate. Raise it."
        yield Finding("PROBLEM", problem)
