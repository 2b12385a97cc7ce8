"""Declares the game's settings, and checks them."""

from decimal import Decimal
from pathlib import Path

from beauty_contest import opponents, rounds, rules
from beauty_contest.rounds import CONTEST_KEYS, Task
from llm_bots import Declarations, PerSession, SettingError, baselines, checks, decimals_of
from llm_bots.checks import Config
from llm_bots.errors import allowed

PENNY = 0.01
DECLARED = Declarations(Path(__file__).with_name("declarations.toml"))
SETTINGS = DECLARED.defaults()

PAPER: Config = {
    "app_sequence": ["beauty_contest"],
    "num_demo_participants": 18,
    "real_world_currency_per_point": PENNY,
    **SETTINGS,
}

REPEATED: Config = PAPER | {
    "num_demo_participants": 6,
    "tasks": "1",
    "contests": "GallP2/3",
    "rounds": 4,
    "feedback": True,
    "paid_contests": "all",
    "min_seconds": 0,
}

NUM_ROUNDS = PerSession(lambda config: len(rounds.steps(config)))

#: The constants of `C` that cannot be changed there, each with its value and its real place.
SET_ELSEWHERE = {
    "NUM_ROUNDS": (NUM_ROUNDS, "the settings rounds, contests and tasks, in settings.py"),
    "PLAYERS_PER_GROUP": (None, "the setting contests, in settings.py: G3P2/3 has groups of 3"),
    "HIGHEST": (rules.HIGHEST, "HIGHEST in beauty_contest/rules.py"),
}
INSTRUCTIONS = (
    "scenario.html, contest_instructions.html and ContestQuiz.html in beauty_contest/templates, "
    "and the results in beauty_contest/wording.py"
)


def pennies(amount: float | Decimal) -> int:
    return round(float(amount) / PENNY)


def smallest_coin(config: Config) -> int:
    """Gives the least that can be paid, in pennies.

    A currency without cents has 100 to its unit.
    """
    return 1 if decimals_of(config["currency"]) else 100


def num_paid_contests(config: Config) -> int:
    played = len(rounds.steps_of(config, Task.CONTESTS))
    return played if config["paid_contests"] == "all" else min(played, int(config["paid_contests"]))


def prepare(config: Config, num_participants: int) -> None:
    """Check and complete a new session's config."""
    DECLARED.check(config)
    if num_participants < 2:
        raise SettingError.about("num_participants", num_participants, "Allowed: 2 or more.")
    _prepare_tasks(config)
    _prepare_contests(config)
    _prepare_money(config)
    _prepare_clocks(config)
    _prepare_opponents(config)
    if Task.PREDICTIONS in rounds.tasks(config):
        _check_predictions(config)
    _check_seats(config)


def _prepare_tasks(config: Config) -> None:
    names = checks.names(config["tasks"])
    if not names or len(set(names)) < len(names) or not set(names) <= set("12345"):
        problem = "Allowed: any of 1 to 5, each once, in the order of play, such as 3,1,2,4,5."
        raise SettingError.about("tasks", config["tasks"], problem)
    if "2" in names and "1" not in names[: names.index("2")]:
        problem = "Task 2 predicts the choices of Task 1. Allowed: orders with 1 before 2."
        raise SettingError.about("tasks", config["tasks"], problem)
    config["tasks"] = ",".join(names)


def _prepare_contests(config: Config) -> None:
    for task, key in CONTEST_KEYS.items():
        if task not in rounds.tasks(config):
            config[key] = ""
            continue
        listed = rounds.parse_contests(key, config[key])
        if task in (Task.MODELS, Task.KNOWN) and any(each.size is None for each in listed):
            problem = "These opponents are not the session's participants. Allowed: G2, G3, …"
            raise SettingError.about(key, config[key], problem)
        config[key] = ",".join(contest.name for contest in listed)


def _prepare_money(config: Config) -> None:
    checks.point_is_a_cent(config, instead="the prizes")
    places = decimals_of(config["currency"])
    whole = "whole pennies, such as 2.50" if places else f"whole {config['currency']}"
    for key in ("prize", "prediction_prize", "reflection_prize"):
        if config[key] != round(config[key], places):
            raise SettingError.about(key, config[key], f"Allowed: {whole}.")
    paid = str(config["paid_contests"]).strip().lower()
    played = len(rounds.steps_of(config, Task.CONTESTS))
    if played and paid not in ("all", *map(str, range(1, played + 1))):
        problem = f"Allowed: all, or 1 to {played}, the number of choices in Task 1."
        raise SettingError.about("paid_contests", config["paid_contests"], problem)
    config["paid_contests"] = paid if played else "all"


def _prepare_clocks(config: Config) -> None:
    if config["llm_virtual_time"] == "auto":
        config["llm_virtual_time"] = "scripts"  # Task 5's one clock is for people only
    if 0 < config["decision_seconds"] <= config["min_seconds"]:
        problem = f"Allowed: more than min_seconds ({config['min_seconds']}), or 0 for no limit."
        raise SettingError.about("decision_seconds", config["decision_seconds"], problem)


def _prepare_opponents(config: Config) -> None:
    named = config["opponent_models"]
    models = checks.names(named)
    known = baselines.available(config["app_sequence"])
    for model in models:
        if baselines.is_baseline(model) and model not in known:
            problem = f"No such rule. {allowed(known, model)}"
            raise SettingError.about("opponent_models", named, problem)
    config["opponent_models"] = ",".join(models)
    source = str(config["opponent_answers"]).strip()
    is_keyword = source.lower() in (opponents.ONCE, opponents.LIVE, opponents.PAPER)
    config["opponent_answers"] = source.lower() if is_keyword else source
    if Task.MODELS not in rounds.tasks(config):
        return
    if opponents.are_recorded(config):
        if models:
            problem = "Recorded answers name their own models. Allowed: empty."
            raise SettingError.about("opponent_models", named, problem)
        opponents.load_recorded(config)
    elif len(models) > (seats := opponents.seats_per_subject(config)):
        problem = f"The largest of model_contests has {seats} opponents. Allowed: up to {seats}."
        raise SettingError.about("opponent_models", named, problem)


def _check_predictions(config: Config) -> None:
    if (rules.HIGHEST, rules.BIN_WIDTH, rules.NUM_BINS) != (100, 5, 20):
        problem = (
            "Task 2's pages and fields are for 20 ranges of 5, up to 100. "
            "Allowed with other numbers in beauty_contest/rules.py: tasks without 2."
        )
        raise SettingError.about("tasks", config["tasks"], problem)
    if config["feedback"] or config["rounds"] > 1:
        problem = "Task 2 is for one-shot play. Allowed with feedback or rounds: tasks without 2."
        raise SettingError.about("tasks", config["tasks"], problem)
    played = checks.names(config["contests"])
    for name in checks.names(config["predicted_contests"]):
        if name not in played:
            problem = f"{name} is not among contests. {allowed(played)}"
            raise SettingError.about("predicted_contests", config["predicted_contests"], problem)
    if num_paid_contests(config) == len(played):
        problem = (
            "A choice and a prediction are never paid for the same contest. "
            f"Allowed with Task 2: fewer than the number of contests, {len(played)}."
        )
        raise SettingError.about("paid_contests", config["paid_contests"], problem)


def _check_seats(config: Config) -> None:
    sizes = {step.contest.size for step in rounds.steps_of(config, Task.CONTESTS)}
    has_fixed_groups = config["feedback"] and config["matching"] == "partners" and len(sizes) == 1
    if str(config["llm_seats"]).strip().lower().startswith("per-group") and not has_fixed_groups:
        problem = (
            "Groups stay together only with feedback, matching=partners and one group size. "
            "Allowed otherwise: none, all, participants (2-8,11) or share:0.5."
        )
        raise SettingError.about("llm_seats", config["llm_seats"], problem)
