"""The pages, in the order of `config.schedule`."""

from typing import Any

from otree.api import cu

import llm_bots
from ultimatum import rules
from ultimatum.config import has_agents
from ultimatum.models import C, Group, Player
from ultimatum.quiz import QUESTIONS

Vars = dict[str, Any]


def shared_vars(player: Player) -> Vars:
    config = player.session.config
    value, currency = config["real_world_currency_per_point"], config["currency"]
    return {
        "paired": not has_agents(config),
        "rounds": config.get("rounds", 1),
        "strangers": config.get("matching") == "strangers",
        "strategy_method": config.get("strategy_method", False),
        "chat_seconds": config.get("chat_seconds", 0),
        "framing": config["coin_framing"],
        "coin_value": llm_bots.format_money(value, currency, prose=True),
        "pie_value": llm_bots.format_money(value * C.PIE, currency, prose=True),
        "has_fee": config["participation_fee"] > 0,
        "fee": llm_bots.format_money(config["participation_fee"], currency, prose=True),
        "partner": about_partner(player),
    }


def about_partner(player: Player) -> str:
    if not is_paired(player):
        return llm_bots.telling(
            player, "The participant who was paired with you is not taking part."
        )
    if not has_agents(player.session.config):
        return llm_bots.who_you_face(player, player.get_others_in_group())
    if llm_bots.disclosure_for(player) == "nothing":
        return ""
    if player.is_proposer():
        return "Your offer is recorded. No other participant answers it."
    return "This offer was drawn at random from a list. No other participant is waiting."


def who_made(player: Player, page: str, what: str) -> str:
    """A sentence if the partner's decision was made by another than now holds their place."""
    others = [] if has_agents(player.session.config) else player.get_others_in_group()
    return "".join(llm_bots.who_made(player, other, page, f"This {what}") for other in others)


def takes_part(player: Player) -> bool:
    return player.takes_part()


def is_paired(player: Player) -> bool:
    return player.group.is_complete()


class Reading(llm_bots.ReadingPage):
    is_displayed = staticmethod(takes_part)
    vars_for_template = staticmethod(shared_vars)


class Deciding(llm_bots.TimedPage):
    form_model: Any = "group"
    vars_for_template = staticmethod(shared_vars)


class Consent(llm_bots.ConsentPage):
    vars_for_template = staticmethod(llm_bots.payment_of)


class WaitForConsent(llm_bots.WaitPage):
    body_text: Any = "The study goes on when the other participant is ready."
    is_displayed = staticmethod(takes_part)


class Instructions(Reading):
    pass


class Quiz(Reading, llm_bots.QuizPage):
    @staticmethod
    def questions(player: Player) -> dict[str, llm_bots.Question]:
        return QUESTIONS


class QuizResults(Reading):
    vars_for_template = staticmethod(Quiz.results)


class WaitForChat(llm_bots.WaitPage):
    body_text: Any = "The chat opens when the other participant is ready."
    is_displayed = staticmethod(is_paired)


class Chat(Reading):
    timer_setting = "chat_seconds"
    is_displayed = staticmethod(is_paired)


class Offer(Deciding):
    form_fields = ["offer"]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return player.is_proposer() and is_paired(player)


class WaitForOffer(llm_bots.WaitPage):
    body_text: Any = "The Proposer is deciding on an offer."

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not player.is_proposer() and is_paired(player)


class Respond(Deciding):
    form_fields = ["accepted"]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not player.is_proposer() and player.group.field_maybe_none("offer") is not None

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        kept = C.PIE - player.group.offer
        return shared_vars(player) | {"kept": kept, "made_by": who_made(player, "Offer", "offer")}

    @staticmethod
    def before_next_page(player: Player, timeout_happened: bool) -> None:
        if has_agents(player.session.config) and not timeout_happened:
            player.payoff = cu(rules.payoffs(player.group.offer, player.group.accepted).responder)


class Threshold(Deciding):
    form_fields = ["min_accept"]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not player.is_proposer() and is_paired(player)


class WaitForPartner(llm_bots.WaitPage):
    body_text: Any = "The other participant is deciding."
    is_displayed = staticmethod(takes_part)

    @staticmethod
    def after_all_players_arrive(group: Group) -> None:
        group.set_payoffs()


class Results(Reading):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        missed = player.group.missed()
        you_missed, partner_missed = missed if player.is_proposer() else missed[::-1]
        response = "Threshold" if player.session.config["strategy_method"] else "Respond"
        own, other = ("Offer", response) if player.is_proposer() else (response, "Offer")
        return shared_vars(player) | {
            "stand_in": llm_bots.decided_for(player, own),
            "made_by": who_made(player, other, "offer" if other == "Offer" else "response"),
            "you_missed": you_missed,
            "partner_missed": partner_missed,
            "coins": int(player.payoff),
            "partner_coins": int(player.get_others_in_group()[0].payoff),
        }


class Payment(llm_bots.Page):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        coins = [int(each.payoff) for each in player.in_all_rounds()]
        shown = shared_vars(player) | llm_bots.payment_of(player)
        return shown | {"coins_by_round": coins, "coins": sum(coins)}


page_sequence = [
    Consent,
    WaitForConsent,
    Instructions,
    Quiz,
    QuizResults,
    WaitForChat,
    Chat,
    Offer,
    WaitForOffer,
    Respond,
    Threshold,
    WaitForPartner,
    Results,
    Payment,
]
