"""Works out the values and sentences that the templates are given."""

from typing import Any

import llm_bots
from llm_bots import Phrase, gettext
from ultimatum.config import has_agents
from ultimatum.models import C, Player


def shared_vars(player: Player) -> dict[str, Any]:
    """Gives what the instructions need, and so every page that repeats them."""
    config = player.session.config
    return stakes(player) | {
        "paired": not has_agents(config),
        "strangers": config.get("matching") == "strangers",
        "strategy_method": config.get("strategy_method", False),
        "chat_seconds": config.get("chat_seconds", 0),
        "framing": config["coin_framing"],
        "has_fee": config["participation_fee"] > 0,
        "fee": llm_bots.format_money(config["participation_fee"], config["currency"], prose=True),
        "partner": about_partner(player),
    }


def stakes(player: Player) -> dict[str, Any]:
    config = player.session.config
    value, currency = config["real_world_currency_per_point"], config["currency"]
    return {
        "rounds": C.NUM_ROUNDS,
        "coin_value": llm_bots.format_money(value, currency, prose=True),
        "pie_value": llm_bots.format_money(value * C.PIE, currency, prose=True),
    }


def about_partner(player: Player) -> str:
    """Says who the player faces, as far as the session discloses it."""
    if not player.group.is_complete():
        return llm_bots.telling(
            player, gettext("The participant who was paired with you is not taking part.")
        )
    if not has_agents(player.session.config):
        return llm_bots.who_you_face(player, player.get_others_in_group())
    if llm_bots.disclosure_for(player) == "nothing":
        return ""
    if player.is_proposer():
        return gettext("Your offer is recorded. No other participant answers it.")
    return gettext("This offer was drawn at random from a list. No other participant is waiting.")


def who_made(player: Player) -> str:
    """Gives a sentence if the partner's decision was made by another than now holds their place."""
    if has_agents(player.session.config):
        return ""
    partner: Player = player.get_others_in_group()[0]
    # Translators: these fill {what} in "{what} was made by {who}."
    what = Phrase("This offer") if partner.is_proposer() else Phrase("This response")
    return llm_bots.who_made(player, partner, partner.decision_page(), what)
