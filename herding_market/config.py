"""Declares the game's settings, and checks them."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from herding_market import rounds, rules
from llm_bots import Declarations, PerSession, SettingError, check_payoffs, checks, translated
from llm_bots.checks import Config

DECLARED = Declarations(Path(__file__).with_name("declarations.toml"))

MARKET: Config = {
    "app_sequence": ["herding_market"],
    "num_demo_participants": 8,
    # oTree's points are whole numbers, so a point is a penny and lire have fields of their own.
    "real_world_currency_per_point": 0.01,
    **DECLARED.defaults("The market", "Money", "The protocol"),
}

LAB_PROTOCOL: Config = MARKET | {
    "treatment": "I,II",
    "consent": True,
    "quiz": True,
    "practice_periods": 2,
    "survey": True,
    "decision_seconds": 180,
    "reading_seconds": 900,
}

AI_LABORATORY: Config = MARKET | {"llm_seats": "all", "llm_partner_info": "nothing"}

PROBES: Config = AI_LABORATORY | {
    "num_demo_participants": 1,
    **DECLARED.defaults("Probes"),
    "llm_method": "direct",
    "llm_memory": "none",
}

NUM_ROUNDS = PerSession(rounds.count)

#: The constants of `C` that cannot be changed there, each with its value and its real place.
SET_ELSEWHERE = {
    "NUM_ROUNDS": (
        NUM_ROUNDS,
        "the settings periods, markets_per_treatment, treatment and practice_periods, "
        "in settings.py",
    ),
    "PLAYERS_PER_GROUP": (None, "the setting traders, in settings.py"),
    "LOW": (rules.LOW, "LOW in herding_market/rules.py"),
    "MIDDLE": (rules.MIDDLE, "LOW and HIGH in herding_market/rules.py"),
    "HIGH": (rules.HIGH, "HIGH in herding_market/rules.py"),
}
INSTRUCTIONS = "herding_market/templates/herding_market/rules.html"

MAX_COLOURS = 50
MAX_LABEL = 30


def market_of(config: Config, treatment: str) -> rules.Market:
    # Through text, so that 0.7 is seven tenths and not the float nearest to it.
    rho, mu, precision = (Fraction(str(config[key])) for key in ("rho", "mu", "precision"))
    return rules.market_for(
        treatment, rho=rho, mu=mu, precision=precision, price_rule=config["price_rule"]
    )


def money_per_lira(config: Config) -> Fraction:
    return Fraction(config["money_per_lira"])


def fee_in_cents(config: Config) -> int:
    return round(Decimal(config["participation_fee"]) * 100)


def prepare(config: Config, num_participants: int) -> None:
    """Check and complete a new session's config."""
    check_payoffs(rules.payoff, rules.PROMISED, INSTRUCTIONS)
    DECLARED.check(config, PROBES if rounds.is_probe(config) else MARKET)
    checks.point_is_a_cent(config, instead="money_per_lira")
    checks.addition_flag(config, "guidance")
    _check_market(config)
    _check_signals(config)
    if rounds.is_probe(config):
        _check_probes(config)
    elif num_participants % config["traders"]:
        problem = f"A market has traders={config['traders']}. Allowed: a multiple of that."
        raise SettingError.about("num_participants", num_participants, problem)


def _check_market(config: Config) -> None:
    if not (0 <= rules.LOW < rules.HIGH and rules.LOW + rules.HIGH == 2 * rules.MIDDLE):
        raise SettingError(
            "In herding_market/rules.py, LOW and HIGH must be whole numbers from 0, in that order, "
            "with a whole number MIDDLE halfway between them."
        )
    for key in ("rho", "mu"):
        if config[key] not in (MARKET[key], 1) and "II" not in rounds.treatments(config):
            problem = f"It is 1 in Treatments I and III. Allowed: any {key} with treatment=II."
            raise SettingError.about(key, config[key], problem)


def _check_signals(config: Config) -> None:
    for key in ("good_signal", "bad_signal"):
        config[key] = _label(key, config[key])
    check_signals_differ(config)


def check_signals_differ(config: Config) -> None:
    good, bad = (translated(config[key]).casefold() for key in ("good_signal", "bad_signal"))
    if good == bad:
        problem = "Allowed: a label that differs from good_signal, also in the session's language."
        raise SettingError.about("bad_signal", config["bad_signal"], problem)


def _check_probes(config: Config) -> None:
    colours = [_label("colours", colour) for colour in checks.names(config["colours"])]
    if not 1 <= len(colours) <= MAX_COLOURS:
        problem = f"Allowed: 1 to {MAX_COLOURS} colours, with commas."
        raise SettingError.about("colours", config["colours"], problem)
    if str(config["llm_seats"]).strip().lower() != "all":
        problem = "The probes are questions for models. Allowed: all."
        raise SettingError.about("llm_seats", config["llm_seats"], problem)


def _label(key: str, given: object) -> str:
    label = " ".join(str(given).split())
    if not (1 <= len(label) <= MAX_LABEL and label.isprintable()):
        raise SettingError.about(key, given, f"Allowed: text of 1 to {MAX_LABEL} characters.")
    return label


def check_example(page: str, answer: Mapping[str, str]) -> str | None:
    """Says what is wrong with a row of the examples file, if anything."""
    if page != "Trade":
        return None
    if set(answer) != {"action_1", "action_2"}:
        return "an example for Trade needs the columns action_1 and action_2, and no other."
    for field, action in answer.items():
        if action.lower() not in ("buy", "sell", "no trade"):
            return f"{field} {action!r} must be Buy, Sell or No trade."
    return None
