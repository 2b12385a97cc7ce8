"""Runs `otree test`, in whose sessions every seat is a machine's."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from otree.api import Bot

from llm_bots._base import environment
from llm_bots._base.progress import ProgressBar
from llm_bots.checks import Config
from llm_bots.errors import LabError, SettingError, allowed
from llm_bots.export import logs
from llm_bots.journal import calls, decisions, messages, sessions, spoiled
from llm_bots.otree_internals import database, randomness
from llm_bots.otree_internals.hooks import bots, creation, exports
from llm_bots.seat.engine import Engine
from llm_bots.seat.to_the_end import play_to_the_end
from llm_bots.seating.plan import Allows, any_model, is_named_or_a_rule, plan_session
from llm_bots.settings.games import in_session, is_plain

_HOW_TO_MEND = (
    "Exports leave spoiled values empty, and do not count spoiled decisions. Run it again to ask "
    "afresh, or run it as a study, which asks again only for what was lost. You can also give the "
    "page a rule for a missing decision: see explanation/missing-data.md in the manual."
)


class SeatBot(Bot):
    """Checks what the seats have played, as the `PlayerBot` of a game's `tests.py`."""

    def check_round(self, player: Any) -> None:
        """Checks one player's round. It is called for each, once the session has ended."""


def configs_to_play(name: str | None) -> list[Config]:
    """Gives the named config, or all, with `LLM_MODEL` and `LLM_LAB_SET` applied."""
    names = [name] if name else list(creation.session_configs())
    configs = [creation.config_named(name) for name in names]
    changes = environment.overrides()
    editable = sorted({key for config in configs for key in creation.editable_keys(config)})
    for key in changes.keys() - set(editable):
        raise SettingError.about(
            f"LLM_LAB_SET: {key}", changes[key], f"No such setting. {allowed(editable, key)}"
        )
    for config in configs:
        config["llm_model"] = environment.named_model() or config["llm_model"]
        config |= {
            key: creation.cast(config, key, text) for key, text in changes.items() if key in config
        }
    return configs


def run(name: str | None, num_participants: int | None, export_folder: Path | None) -> None:
    configs = configs_to_play(name)
    if export_folder:
        make_folder(export_folder, "--export")
    # Running every config must not call a model that only one of them names.
    is_asked_for = name is not None or "llm_model" in environment.overrides()
    losses = []
    try:
        for config in configs:
            size = num_participants or creation.usual_size(config)
            if _follows_scripts(config):
                _play_scripts(config, size)
                continue
            code = play_seats(
                config, size, allows=any_model if is_asked_for else is_named_or_a_rule
            )
            if loss := database.transaction(partial(spoiled.loss_in, code)):
                losses.append(f"{config['name']}: {loss}")
    finally:
        # Also after an error or Ctrl+C, as the calls so far are paid for.
        if export_folder:
            export(export_folder)
    if not export_folder:
        print("Nothing was saved. Add --export FOLDER to keep the data and the call log.")
    if losses:
        raise LabError("\n".join([*losses, _HOW_TO_MEND]))


def _follows_scripts(config: Config) -> bool:
    """Tells whether the app's own bots play, as they do until a model or a seat is named."""
    classes = map(bots.bot_class, config["app_sequence"])
    return not _names_machines(config) and all(b and not issubclass(b, SeatBot) for b in classes)


def _names_machines(config: Config) -> bool:
    return bool(config["llm_model"] or config["llm_seats"] != "none")


def seats_machines(arguments: Sequence[str]) -> bool:
    """Tells whether `otree test` with these arguments names a model or a seat."""
    named = [config for name, config in creation.session_configs().items() if name in arguments]
    by_variable = environment.named_model() or {"llm_model", "llm_seats"} & {
        *environment.overrides()
    }
    return bool(by_variable) or any(map(_names_machines, named))


def _play_scripts(config: Config, size: int) -> None:
    for case in range(max(1, *(len(bots.bot_class(a).cases) for a in config["app_sequence"]))):
        print(f"{config['name']}: {size} scripted bots, case {case}")
        bots.play_scripts(creation.create(plan_session(config, size)).id, case)


def play_seats(config: Config, size: int, *, allows: Allows = any_model) -> str:
    """Gives the session's code."""
    plan = plan_session(config | {"llm_seats": "all"}, size, allows=allows)
    with randomness.seeded_creation(plan.config["seed"]):
        code: str = database.transaction(lambda: creation.create(plan).code)
    players = ", ".join(dict.fromkeys([*plan.seating.models, *plan.seating.extra_models]))
    print(
        f"{config['name']}: {plan.num_seats} seats, {players}, seed {plan.config['seed']}",
        flush=True,
    )
    try:
        with closing(ProgressBar()) as bar:
            asyncio.run(play_to_the_end(partial(_show_progress, bar, plan.num_seats)))
    finally:
        print(summary(config["name"], code), flush=True)
    with in_session(plan.config):
        database.transaction(lambda: _check_rounds(code, config["app_sequence"]))
    return code


def _show_progress(bar: ProgressBar, num_seats: int, engine: Engine) -> None:
    def state() -> tuple[float, str]:
        done = num_seats - len(engine.playing)
        slowest = min(loop.page_index for loop in engine.playing.values())
        parts = [f"{done} of {num_seats} seats finished", f"the slowest on page {slowest}"]
        return done / num_seats, ", ".join([*parts, *engine.rates()])

    if engine.playing:
        bar.show(state)


def summary(name: str, session_code: str) -> str:
    return f"{name}: {'; '.join(database.transaction(lambda: _totals(session_code)))}"


def _totals(session_code: str) -> list[str]:
    forms = decisions.of_session(session_code)
    made = [form for form in forms if form.is_decision]
    reasons = Counter(form.missing_reason for form in made if form.decided_by == "missing")
    why = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    parts = [f"{len(made)} decisions, {reasons.total()} missing" + (f" ({why})" if why else "")]
    if others := [form for form in forms if not form.is_decision]:
        unanswered = sum(form.decided_by == "missing" for form in others)
        parts.append(f"{len(others)} other forms, {unanswered} unanswered")
    if turns := [sent for sent in messages.of_session(session_code) if sent.turn]:
        said = sum(sent.kind != "nothing" for sent in turns)
        wrong = Counter(
            sent.missing_reason or "error in live_method"
            for sent in turns
            if sent.missing_reason or sent.error
        )
        parts.append(", ".join([f"{said} messages", *(f"{n} {why}" for why, n in wrong.items())]))
    total = calls.totals(session_code)
    parts.append(
        f"{total['calls']} calls, {total['input_tokens']} input and "
        f"{total['output_tokens']} output tokens"
    )
    if total["calls"]:
        unpriced = total["calls"] - total["priced"]
        known = f"${total['cost_usd']:.4f}" + (
            f" and {unpriced} calls unpriced" if unpriced else ""
        )
        parts.append(known if total["priced"] else "cost unknown")
    if error := calls.last_error(session_code):
        parts.append(f"last error: {error[:300]!a}")
    return parts


def _check_rounds(session_code: str, apps: Sequence[str]) -> None:
    for app in apps:
        # Scripted bots are of no use here, and their file may not even import.
        is_ours = not is_plain(app) or SeatBot.__name__ in bots.source_of_tests(app)
        bot_class: Any = bots.bot_class(app) if is_ours else None
        if bot_class and issubclass(bot_class, SeatBot):
            for bot in bots.bots_of(session_code, app):
                bot.check_round(bot.player)


def make_folder(folder: Path, option: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"{option} {folder}: {error.strerror}. Name another folder.") from None


def export(folder: Path) -> None:
    async def write_logs() -> None:
        for name, chunks in logs.FILES.items():
            with (folder / name).open("w", newline="", encoding="utf-8") as file:
                async for chunk in chunks(None):
                    file.write(chunk)

    if not database.transaction(sessions.prompt_hashes):
        return
    asyncio.run(write_logs())
    database.transaction(lambda: exports.write_all(folder))
    print(f"Exported to {folder}")
