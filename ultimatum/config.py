"""The game's settings, their checks, and the pages that they lead to."""

from collections.abc import Mapping
from pathlib import Path

from llm_bots import Declarations, SettingError, checks
from llm_bots.checks import Config
from ultimatum import offers
from ultimatum.rules import PIE

DECLARED = Declarations(Path(__file__).with_name("declarations.toml"))

PAIRED: Config = {
    "app_sequence": ["ultimatum"],
    "num_demo_participants": 2,
    **DECLARED.defaults("In pairs", "Stakes"),
}

AGENTS: Config = {
    "app_sequence": ["ultimatum"],
    "num_demo_participants": 20,
    **DECLARED.defaults("Independent agents", "Stakes"),
    "coin_value": 100.0,
    "participation_fee": 0.00,
    "llm_seats": "all",
    "llm_method": "direct",
    "llm_partner_info": "nothing",
}


def has_agents(config: Config) -> bool:
    """Independent agents decide alone; otherwise participants play in pairs."""
    return "agents" in config


def prepare(config: Config, num_participants: int) -> None:
    DECLARED.check(config, AGENTS if has_agents(config) else PAIRED)
    checks.addition_flag(config, "maximise")
    value, rate = config["coin_value"], config.get("real_world_currency_per_point", 1)
    if rate not in (1, value):
        raise SettingError.about("real_world_currency_per_point", rate, "Set coin_value instead.")
    config["real_world_currency_per_point"] = value
    if has_agents(config):
        _prepare_agents(config)
    else:
        _prepare_pairs(config, num_participants)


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
    offers.load_weights(str(config["offer_distribution"]))


def schedule(config: Config) -> list[list[str]]:
    if has_agents(config):
        return [["Offer", "Respond"]]
    if config["strategy_method"]:
        play = ["Offer", "Threshold", "WaitForPartner", "Results"]
    else:
        play = ["Offer", "WaitForOffer", "Respond", "WaitForPartner", "Results"]
    if config.get("chat_seconds"):
        play = ["WaitForChat", "Chat", *play]
    rounds = [list(play) for _ in range(config["rounds"])]
    rounds[0][:0] = ["Instructions", "Quiz", "QuizResults"] if config["quiz"] else ["Instructions"]
    if config.get("consent"):
        # A stranger may still be reading the form when their round begins.
        for pages in rounds if config["matching"] == "strangers" else rounds[:1]:
            pages.insert(0, "WaitForConsent")
        rounds[0].insert(0, "Consent")
    rounds[-1].append("Payment")
    return rounds


def check_example(page: str, answer: Mapping[str, str]) -> str | None:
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
