"""Declares the game's settings, and checks them."""

from collections.abc import Mapping
from pathlib import Path

from llm_bots import Declarations, PerSession, SettingError, check_payoffs, checks
from llm_bots.checks import Config
from ultimatum import draws, rules
from ultimatum.rules import PIE

DECLARED = Declarations(Path(__file__).with_name("declarations.toml"))
#: oTree's setting, which follows `coin_value`.
RATE = "real_world_currency_per_point"

PAIRED: Config = {
    "app_sequence": ["ultimatum"],
    "num_demo_participants": 2,
    **DECLARED.defaults("In pairs", "Stakes"),
    "missing_pay": min(DECLARED.settings["missing_pay"].default, PIE // 2),
    RATE: DECLARED.settings["coin_value"].default,
}

AGENTS: Config = {
    "app_sequence": ["ultimatum"],
    "num_demo_participants": 20,
    **DECLARED.defaults("Independent agents", "Stakes"),
    "coin_value": 100.0,
    RATE: 100.0,
    "participation_fee": 0.00,
    "llm_seats": "all",
    "llm_method": "direct",
    "llm_partner_info": "nothing",
}

NUM_ROUNDS = PerSession(lambda config: 1 if has_agents(config) else config["rounds"])

#: The constants of `C` that cannot be changed there, each with its value and its real place.
SET_ELSEWHERE = {
    "NUM_ROUNDS": (NUM_ROUNDS, "the setting rounds, in settings.py"),
    "PLAYERS_PER_GROUP": (None, "creating_session, which forms pairs or seats agents alone"),
    "PIE": (PIE, "PIE in ultimatum/rules.py"),
    "IF_REJECTED": (rules.IF_REJECTED, "IF_REJECTED in ultimatum/rules.py"),
}
INSTRUCTIONS = "ultimatum/templates/ultimatum/rules.html and ultimatum/quiz.py"


def has_agents(config: Config) -> bool:
    """Says whether the session has independent agents, who decide alone, and no pairs."""
    return "agents" in config


def prepare(config: Config, num_participants: int) -> None:
    """Check and complete a new session's config."""
    usual = AGENTS if has_agents(config) else PAIRED
    # A config that is not built on one of ours has oTree's default rate.
    usual_rate = usual[RATE] if usual.keys() <= config.keys() else 1
    rate = config.get(RATE, usual_rate)
    DECLARED.check(config, usual)
    check_payoffs(rules.payoffs, rules.PROMISED, INSTRUCTIONS)
    check_payoffs(rules.payoffs_after_missing, rules.PROMISED_AFTER_MISSING, INSTRUCTIONS)
    checks.addition_flag(config, "maximise")
    if rate not in (usual_rate, config["coin_value"]):
        raise SettingError.about(RATE, rate, "A point is a coin. Set coin_value instead.")
    config[RATE] = config["coin_value"]
    _check_examples(config)
    if has_agents(config):
        _prepare_agents(config)
    else:
        _prepare_pairs(config, num_participants)


def _check_examples(config: Config) -> None:
    has_examples = config["llm_method"] in ("few_shot", "chain_of_thought")
    if has_examples and not config["llm_examples"] and rules.IN_SHORT != rules.PUBLISHED:
        problem = (
            "The examples in ultimatum/prompts/examples.csv speak of 100 coins and of nothing "
            "after a rejection, but rules.py has changed. Rewrite them, and name that file here."
        )
        raise SettingError.about("llm_examples", "", problem)


def _prepare_pairs(config: Config, num_participants: int) -> None:
    if num_participants % 2:
        problem = "The game is played in pairs. Allowed: an even number."
        raise SettingError.about("num_participants", num_participants, problem)
    if config["matching"] == "strangers" and num_participants < 4:
        problem = "One pair cannot be redrawn. Use partners, or 4 or more participants."
        raise SettingError.about("matching", "strangers", problem)


def _prepare_agents(config: Config) -> None:
    if str(config["llm_seats"]).strip().lower() != "all":
        problem = "Independent agents have no partner and are not paid. Allowed: all."
        raise SettingError.about("llm_seats", config["llm_seats"], problem)
    draws.load_weights(str(config["offer_distribution"]))


def check_example(page: str, answer: Mapping[str, str]) -> str | None:
    """Says what is wrong with a row of the examples file, if anything."""
    field = {"Offer": "offer", "Respond": "accepted", "Threshold": "min_accept"}.get(page)
    if field is None:
        return None
    if set(answer) != {field}:
        return f"an example for {page} needs an answer in the column {field}, and in no other."
    if page == "Respond":
        is_valid = answer[field].lower() in ("accept", "reject")
        return None if is_valid else f"accepted {answer[field]!r} must be Accept or Reject."
    try:
        checks.whole_number({field: answer[field]}, field, 0, PIE)
    except SettingError:
        return f"{field} {answer[field]!r} must be a whole number from 0 to {PIE}."
    return None
