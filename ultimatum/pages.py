"""Declares the pages.

`is_scheduled` says which rounds have a page, and `is_displayed` who sees it.
"""

from typing import Any

from otree.api import cu

import llm_bots
from llm_bots import Phrase
from llm_bots.checks import Config
from ultimatum import rules, wording
from ultimatum.config import has_agents
from ultimatum.models import QUIZ, C, Player, set_payoffs


def in_pairs(config: Config, round_number: int) -> bool:
    """Says whether the session is played in pairs. Independent agents see only their decision."""
    return not has_agents(config)


def at_the_start(config: Config, round_number: int) -> bool:
    return in_pairs(config, round_number) and round_number == 1


def with_chat(config: Config, round_number: int) -> bool:
    return in_pairs(config, round_number) and bool(config.get("chat_seconds"))


def with_strategy_method(config: Config, round_number: int) -> bool:
    return in_pairs(config, round_number) and bool(config["strategy_method"])


def is_paired(player: Player) -> bool:
    return player.group.is_complete()


def is_paired_responder(player: Player) -> bool:
    return not player.is_proposer() and is_paired(player)


class Reading(llm_bots.ReadingPage):
    shared_vars = staticmethod(wording.shared_vars)


class Deciding(llm_bots.TimedPage):
    form_model: Any = "group"
    shared_vars = staticmethod(wording.shared_vars)


class Consent(llm_bots.ConsentPage):
    shared_vars = staticmethod(llm_bots.payment_of)

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return at_the_start(config, round_number) and bool(config.get("consent"))


class WaitForConsent(llm_bots.WaitPage):
    body_text: Any = Phrase("The study goes on when the other participant is ready.")
    comes_after = [Consent]

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        # A stranger may still be reading the form when their round begins.
        is_due = round_number == 1 or config["matching"] == "strangers"
        return is_due and Consent.is_scheduled(config, 1)


class Instructions(Reading):
    is_scheduled = staticmethod(at_the_start)


class Quiz(Reading, llm_bots.QuizPage):
    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return at_the_start(config, round_number) and config["quiz"]

    @staticmethod
    def questions(player: Player) -> dict[str, llm_bots.Question]:
        return QUIZ


class QuizResults(llm_bots.ReadingPage):
    comes_after = [Quiz]
    is_scheduled = staticmethod(Quiz.is_scheduled)
    shared_vars = staticmethod(Quiz.results)


class WaitForChat(llm_bots.WaitPage):
    body_text: Any = Phrase("The chat opens when the other participant is ready.")
    is_scheduled = staticmethod(with_chat)
    is_displayed = staticmethod(is_paired)


class Chat(Reading):
    timer_setting = "chat_seconds"
    is_scheduled = staticmethod(with_chat)
    is_displayed = staticmethod(is_paired)


class Offer(Deciding):
    form_fields = ["offer"]
    comes_after = [WaitForConsent, Chat]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return player.is_proposer() and is_paired(player)


class WaitForOffer(llm_bots.WaitPage):
    body_text: Any = Phrase("The {role} is deciding on an offer.", role=C.PROPOSER_ROLE)
    comes_after = [Offer]
    is_displayed = staticmethod(is_paired_responder)

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return in_pairs(config, round_number) and not config["strategy_method"]


class Respond(Deciding):
    form_fields = ["accepted"]
    comes_after = [WaitForOffer]

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return not with_strategy_method(config, round_number)

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not player.is_proposer() and player.group.field_maybe_none("offer") is not None

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        kept = rules.payoffs(player.group.offer, accepted=True).proposer
        return {"kept": kept, "made_by": wording.who_made(player)}

    @staticmethod
    def before_next_page(player: Player, timeout_happened: bool) -> None:
        if has_agents(player.session.config) and not timeout_happened:
            player.payoff += cu(rules.payoffs(player.group.offer, player.group.accepted).responder)


class Threshold(Deciding):
    form_fields = ["min_accept"]
    is_scheduled = staticmethod(with_strategy_method)
    is_displayed = staticmethod(is_paired_responder)


class WaitForPartner(llm_bots.WaitPage):
    body_text: Any = Phrase("The other participant is deciding.")
    comes_after = [Offer, Respond, Threshold]
    is_scheduled = staticmethod(in_pairs)
    after_all_players_arrive = staticmethod(set_payoffs)


class Results(Reading):
    comes_after = [WaitForPartner]
    is_scheduled = staticmethod(in_pairs)

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        missed = player.group.missed()
        you_missed, partner_missed = missed if player.is_proposer() else missed[::-1]
        return {
            "stand_in": llm_bots.decided_for(player, player.decision_page()),
            "made_by": wording.who_made(player),
            "you_missed": you_missed,
            "partner_missed": partner_missed,
            "coins": int(player.payoff),
            "partner_coins": int(player.get_others_in_group()[0].payoff),
        }


class Payment(llm_bots.PaymentPage):
    comes_after = [WaitForPartner]
    is_for_everyone = True

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return in_pairs(config, round_number) and round_number == C.NUM_ROUNDS

    @staticmethod
    def vars_for_template(player: Player) -> dict[str, Any]:
        coins = [int(each.payoff) for each in player.in_all_rounds()]
        return wording.stakes(player) | {"coins_by_round": coins, "coins": sum(coins)}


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
