"""The session settings that every app gets, and their allowed values."""

import secrets
from dataclasses import dataclass

from llm_bots import checks
from llm_bots.checks import Config
from llm_bots.errors import SettingError, allowed
from llm_bots.providers.base import Options

DEFAULTS: Config = {
    "llm_seats": "none",
    "llm_model": "",
    "llm_disclosure": "seats",
    "llm_partner_info": "same",
    "llm_method": "explain",
    "llm_examples": "",
    "llm_memory": "full",
    "llm_persona": "none",
    "llm_shuffle_options": False,
    "llm_additions": "",
    "llm_prompts": "",
    "llm_temperature": "",
    "llm_effort": "",
    "llm_thinking_budget": "",
    "llm_max_tokens": 4096,
    "llm_attempts": 3,
    "llm_retries": 5,
    "llm_call_seconds": 180,
    "llm_budget_usd": "",
    "seed": "",
}

METHODS = ("direct", "explain", "few_shot", "chain_of_thought")
DISCLOSURES = ("seats", "possible")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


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
    checks.one_of(config, "llm_disclosure", DISCLOSURES)
    checks.one_of(config, "llm_partner_info", ("same", *DISCLOSURES, "nothing"))
    checks.one_of(config, "llm_method", METHODS)
    checks.flag(config, "llm_shuffle_options")
    checks.whole_number(config, "llm_max_tokens", 1, 200_000)
    checks.whole_number(config, "llm_attempts", 1, 20)
    checks.whole_number(config, "llm_retries", 0, 50)
    checks.number(config, "llm_call_seconds", 0.1, 3600)
    config["llm_memory"] = _clean_memory(config["llm_memory"])
    if _is_set(config, "llm_temperature"):
        checks.number(config, "llm_temperature", 0, 2)
    if _is_set(config, "llm_effort"):
        checks.one_of(config, "llm_effort", EFFORTS)
    if _is_set(config, "llm_thinking_budget"):
        checks.whole_number(config, "llm_thinking_budget", 1, 200_000)
    if _is_set(config, "llm_budget_usd"):
        checks.number(config, "llm_budget_usd", 0, 1_000_000)
    if not _is_set(config, "seed"):
        config["seed"] = secrets.randbelow(10**9)
    # Fifteen digits survive a spreadsheet.
    checks.whole_number(config, "seed", 0, 10**15 - 1)


def _is_set(config: Config, key: str) -> bool:
    if checks.is_unset(config[key]):
        config[key] = ""
    return bool(config[key] != "")


def _clean_memory(value: object) -> str:
    text = str(value).strip().lower()
    if text in ("none", "full"):
        return text
    count = text.removeprefix("last:").strip()
    if count.isascii() and count.isdigit() and len(count) < 6:
        return f"last:{int(count)}" if int(count) else "none"
    raise SettingError.about("llm_memory", value, "Allowed: full, none, or last:N, as in last:3.")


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
    seed: int

    @classmethod
    def from_config(cls, config: Config) -> "Asking":
        """Read a config that has been through `clean`."""
        given = DEFAULTS | config
        given = {key: None if value == "" else value for key, value in given.items()}
        memory = given["llm_memory"]
        return cls(
            options=Options(
                max_tokens=given["llm_max_tokens"],
                temperature=given["llm_temperature"],
                effort=given["llm_effort"],
                thinking_budget=given["llm_thinking_budget"],
            ),
            method=given["llm_method"],
            memory=None if memory == "full" else 0 if memory == "none" else int(memory[5:]),
            shuffle_options=given["llm_shuffle_options"],
            attempts=given["llm_attempts"],
            retries=given["llm_retries"],
            call_seconds=given["llm_call_seconds"],
            budget_usd=given["llm_budget_usd"],
            seed=given["seed"],
        )

    @property
    def explains(self) -> bool:
        return self.method in ("explain", "chain_of_thought")

    @property
    def shows_examples(self) -> bool:
        return self.method in ("few_shot", "chain_of_thought")
