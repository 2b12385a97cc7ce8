"""Holds the settings that every app gets, and the checks that involve several of them."""

import re
import secrets
from dataclasses import dataclass, fields, replace
from pathlib import Path

from llm_bots import checks, locales
from llm_bots.checks import Config
from llm_bots.errors import SettingError, allowed
from llm_bots.language import Language, language_of
from llm_bots.providers.base import Options
from llm_bots.settings import baselines
from llm_bots.settings.agents import kind_of
from llm_bots.settings.declarations import Declarations

SHARED = Declarations(Path(__file__).with_suffix(".toml"))
DEFAULTS = SHARED.defaults()

#: How long a failing seat is held, unless the user has set that or named who decides instead.
HOLD_SECONDS = 300
#: Unless the user sets a limit, a chat ends after this many turns, and a task only when it is over.
CHAT_TURNS = 10
#: A task that is not over after this many turns or steps has no end, and its decision is missing.
MOST_ASKED = 800
_GUESSED_STEPS = 60
#: The settings that make up a call's `Options`. No prompt shows them.
SENT_BESIDE_PROMPTS = (
    "llm_temperature",
    "llm_effort",
    "llm_thinking_budget",
    "llm_max_tokens",
    "llm_probabilities",
)
_EXPLAINING_METHODS = ("explain", "chain_of_thought")


def add_defaults(config: Config) -> None:
    """Make every setting editable in oTree's create-session form."""
    for key, default in DEFAULTS.items():
        value = config.get(key)
        if value is None:
            config[key] = default
        elif isinstance(default, str) and key != "seed" and isinstance(value, int | float):
            # The form casts to the old value's type: 0.5 typed over a 1 would become 0.
            config[key] = str(value)


def clean(config: Config) -> None:
    """Check the settings in place, and draw the seed if there is none."""
    add_defaults(config)
    for key, value in config.items():
        if key.startswith("llm_") and key not in DEFAULTS:
            raise SettingError.about(key, value, f"No such setting. {allowed(DEFAULTS, key)}")
        if key in DEFAULTS and not isinstance(value, str | int | float):
            raise SettingError.about(key, value, "Give one text, with commas between its items.")
    SHARED.check(config)
    config["llm_memory"] = _clean_memory(config["llm_memory"])
    config["llm_language"] = _clean_language(config["llm_language"])
    _delay_range(config["llm_delay_seconds"] or "0")
    if bool(config["llm_fallback_model"]) != (config["llm_on_failure"] == "fallback"):
        problem = "Name one model here and set llm_on_failure=fallback, or do neither."
        raise SettingError.about("llm_fallback_model", config["llm_fallback_model"], problem)
    if kind_of(config["llm_fallback_model"]) == "agent":
        problem = "An agent cannot be a fallback. Name a language model or a rule."
        raise SettingError.about("llm_fallback_model", config["llm_fallback_model"], problem)
    if config["llm_probabilities"] and config["llm_method"] in _EXPLAINING_METHODS:
        problem = "An answer that follows an explanation depends on it. Set llm_method=direct."
        raise SettingError.about("llm_probabilities", True, problem)
    _check_what_people_are_told(config)
    if config["seed"] == "":
        config["seed"] = secrets.randbelow(10**9)


def _check_what_people_are_told(config: Config) -> None:
    if config["llm_disclosure"] == "end" and not config["llm_allow_withholding"]:
        problem = (
            "Not telling people until the end that they face a model can count as deception. "
            "Prolific then requires its deception prescreener and a debriefing. If your ethics "
            "approval covers it, set llm_allow_withholding=true."
        )
        raise SettingError.about("llm_disclosure", "end", problem)
    if bool(config["llm_charity"]) != (config["llm_earnings_to"] == "charity"):
        problem = "Name the charity here and set llm_earnings_to=charity, or do neither."
        raise SettingError.about("llm_charity", config["llm_charity"], problem)
    if re.search(r"[<>]|&\w+;|&#", config["llm_charity"]):
        # It ends up in sentences that any app may put on its pages as they are.
        raise SettingError.about("llm_charity", config["llm_charity"], "Allowed: a name, not HTML.")


def _delay_range(text: str) -> tuple[int, int]:
    ends = re.fullmatch(r"([0-9]{1,3})(?:\s*-\s*([0-9]{1,3}))?", text.strip())
    if not ends or int(ends[1]) > int(ends[2] or ends[1]):
        raise SettingError.about("llm_delay_seconds", text, "Allowed: seconds, as 5 or 5-20.")
    return int(ends[1]), int(ends[2] or ends[1])


def _clean_language(value: object) -> str:
    if (code := locales.clean_code(str(value).strip() or locales.project_language())) is None:
        problem = "Allowed: a language's code, such as en, de, pt-br or zh-hans."
        raise SettingError.about("llm_language", value, problem)
    return code


def _clean_memory(value: object) -> str:
    text = str(value).strip().lower()
    if text in ("none", "full"):
        return text
    count = text.removeprefix("last:").strip()
    if count.isascii() and count.isdigit() and len(count) < 6:
        return f"last:{int(count)}" if int(count) else "none"
    raise SettingError.about("llm_memory", value, "Allowed: full, none, or last:N, as in last:3.")


def is_balanced(config: Config) -> bool:
    """Say whether models are dealt in balance. A session without the setting has them as listed."""
    return config.get("llm_dealing") == "balanced"


def has_completion_code(config: Config) -> bool:
    """Say whether the session gives a completion code for any way in which a part can end."""
    return any(config[key] for key in config if key.startswith("llm_code_"))


def recruits_online(config: Config) -> bool:
    """Say whether the session has a lobby or a completion code, and so may go unwatched."""
    return bool(config.get("llm_online")) or has_completion_code(config)


def wait_limit(config: Config) -> int:
    """Return the seconds until a page with no timer is turned for a waiting recruit, or 0."""
    # A session from before the setting has promised its people no limit.
    applies = recruits_online(config) and not config.get("llm_replace_after")
    return config.get("llm_wait_seconds", 0) if applies else 0


def has_virtual_time(config: Config) -> bool:
    is_wanted = config.get("llm_scripts") == "run" or config.get("llm_virtual_time") == "always"
    return is_wanted and config.get("llm_seats") == "all"


@dataclass(frozen=True)
class Asking:
    """How the models of one session are asked."""

    options: Options
    method: str
    #: How many past decisions a prompt holds; `None` is all of them.
    memory: int | None
    shuffle_options: bool
    attempts: int
    retries: int
    call_seconds: float
    budget_usd: float | None
    max_calls: int | None
    on_failure: str
    #: The model or rule that `on_failure` turns to.
    fallback_model: str | None
    #: The least and most seconds that a person's partner spends on a page.
    delay: tuple[int, int]
    seed: int
    sends_images: bool
    #: Limits for a chat or a live page, where `None` leaves the turns to the lab. The speed is in
    #: characters a second.
    max_turns: int | None
    idle_seconds: int
    typing_speed: int
    #: How long a live seat waits for a provider, an account or a cap before `on_failure` applies.
    hold_seconds: int = 0
    #: How long it waits before oTree is left to put in a value, which no fallback can then prevent.
    last_hold_seconds: int = 0
    shuffle_scales: bool = False
    sends_field_names: bool = False
    runs_scripts: bool = False
    has_virtual_time: bool = False
    #: The most steps on a scripted page that has no turns. `None` leaves it to the lab.
    max_steps: int | None = None
    script_rules: int = 2
    accepted_gaps: tuple[str, ...] = ()
    language: Language | None = None

    @classmethod
    def from_config(cls, config: Config) -> "Asking":
        """Read a config that has been through `clean`."""
        given = DEFAULTS | config
        given = {key: None if value == "" else value for key, value in given.items()}
        memory, hold = given["llm_memory"], given["llm_hold_seconds"]
        last_hold = HOLD_SECONDS if hold is None else hold
        if hold is None:
            hold = 0 if given["llm_on_failure"] in ("fallback", "baseline") else HOLD_SECONDS
        if given["llm_on_failure"] == "baseline":
            given["llm_fallback_model"] = baselines.default_for(given["app_sequence"])
        options = {key.removeprefix("llm_"): given[key] for key in SENT_BESIDE_PROMPTS}
        worked_out: Config = dict(
            options=Options(**options),
            memory=None if memory == "full" else 0 if memory == "none" else int(memory[5:]),
            delay=_delay_range(given["llm_delay_seconds"] or "0"),
            seed=given["seed"],
            sends_images=given["llm_images"],
            hold_seconds=hold,
            last_hold_seconds=last_hold,
            # A session that lacks the setting was begun by a release that sent them.
            sends_field_names=config.get("llm_field_names", True),
            runs_scripts=given["llm_scripts"] != "off",
            has_virtual_time=has_virtual_time(given),
            accepted_gaps=tuple(checks.names(config.get("llm_accept_gaps", "all"))),
            language=language_of(config),
        )
        # Any other field holds the setting of its name, as `retries` holds `llm_retries`.
        others = (each.name for each in fields(cls) if each.name not in worked_out)
        return cls(**worked_out, **{name: given[f"llm_{name}"] for name in others})

    def for_guessing(self) -> "Asking":
        """Return these settings with low limits, for a rule whose random presses end no task."""
        turns = CHAT_TURNS if self.max_turns is None else self.max_turns
        return replace(self, max_turns=turns, max_steps=self.max_steps or _GUESSED_STEPS)

    @property
    def explains(self) -> bool:
        return self.method in _EXPLAINING_METHODS

    @property
    def shows_examples(self) -> bool:
        return self.method in ("few_shot", "chain_of_thought")
