"""What a last page shows: amounts in the session's currency, and the completion code."""

from decimal import Decimal
from typing import Any

from llm_bots.checks import Config
from llm_bots.otree_internals.money import bonus, currency_of, fee
from llm_bots.seating import standing
from llm_bots.seating.standing import Ending

#: The settings that hold each ending's completion code. The first that is set is shown.
_CODES: dict[Ending | None, tuple[str, ...]] = {
    "finished": ("llm_code_finished",),
    "declined": ("llm_code_no_consent",),
    "screened_out": ("llm_code_screened_out", "llm_code_unmatched"),
    "left": ("llm_code_left", "llm_code_unmatched"),
    "replaced": ("llm_code_replaced", "llm_code_unmatched"),
    "turned_away": ("llm_code_unmatched",),
}


def money(amount: Decimal, config: Config) -> str:
    return currency_of(config).show(amount)


def keeps_fee(player: Any) -> bool:
    """Whether a loss leaves this person's fee whole, as Prolific cannot pay less than that."""
    return standing.keeps_fee(player.participant)


def completion_code(player: Any) -> str:
    """The code that this person's last page will show, if the session has one for them."""
    record = standing.standing_of(player.participant)
    return code_for(record.ending or "finished", player.session.config) if record else ""


def code_for(ending: Ending | None, config: Config) -> str:
    return next(filter(None, map(config.get, _CODES.get(ending, ()))), "")


def payment_of(player: Any) -> dict[str, Any]:
    """The variables of a payment page: `fee`, `earned` and `total`, in the session's currency."""
    participant, config = player.participant, player.session.config
    earned = standing.after_waiver(bonus(participant), participant)
    return {
        "fee": money(fee(config), config),
        "earned": money(earned, config),
        "total": money(fee(config) + earned, config),
        "has_completion_code": bool(completion_code(player)),
    }
