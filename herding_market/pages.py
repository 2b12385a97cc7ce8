"""Declares the pages.

`is_scheduled` says which rounds have a page, and `is_displayed` who sees it.
"""

from html import escape
from typing import Any

import llm_bots
from herding_market import config, quiz, rounds, rules, wording
from herding_market.models import C, Player, cents_for, execute_trade
from herding_market.wording import Vars
from llm_bots import Phrase, gettext
from llm_bots.checks import Config


def in_a_market(config: Config, round_number: int) -> bool:
    """Says whether the session plays markets.

    A probe session has its questions, and no other page.
    """
    return not rounds.is_probe(config)


def at_the_start(config: Config, round_number: int) -> bool:
    return in_a_market(config, round_number) and round_number == 1


def at_the_end(config: Config, round_number: int) -> bool:
    return in_a_market(config, round_number) and round_number == C.NUM_ROUNDS


def num_questions(player: Player) -> int:
    has_survey = player.session.config["survey"] and Survey in page_sequence
    return len(Survey.form_fields) if has_survey else 0


class Reading(llm_bots.ReadingPage):
    shared_vars = staticmethod(wording.instructions)


class Consent(Reading, llm_bots.ConsentPage):
    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return at_the_start(config, round_number) and config["consent"]

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"num_questions": num_questions(player)}

    @staticmethod
    def after_declining(player: Player, timeout_happened: bool) -> None:
        for each in player.in_rounds(1, C.NUM_ROUNDS):
            each.takes_part = False


class WaitForConsent(llm_bots.WaitPage):
    """Waits until all have answered, as the instructions then say who else trades."""

    body_text: Any = Phrase("The study starts when everyone has arrived.")
    comes_after = [Consent]
    is_scheduled = staticmethod(Consent.is_scheduled)


class Instructions(Reading):
    comes_after = [WaitForConsent]
    is_scheduled = staticmethod(at_the_start)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"company": wording.company(player)}

    @staticmethod
    def before_next_page(player: Player, timeout_happened: bool) -> None:
        if (seconds := player.session.config["arrival_seconds"]) and llm_bots.is_person(player):
            llm_bots.open_unused_links(player.session, seconds)


class Quiz(Reading, llm_bots.QuizPage):
    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return at_the_start(config, round_number) and config["quiz"]

    @staticmethod
    def questions(player: Player) -> dict[str, llm_bots.Question]:
        return quiz.questions(player.session.config)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        asked = Quiz.questions(player).items()
        return {"questions": [{"field": name, "label": escape(q.text)} for name, q in asked]}


class QuizResults(llm_bots.ReadingPage):
    comes_after = [Quiz]
    is_scheduled = staticmethod(Quiz.is_scheduled)
    shared_vars = staticmethod(Quiz.results)


class NewInstructions(Reading):
    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        if not in_a_market(config, round_number):
            return False
        stage, period = rounds.periods(config)[round_number - 1]
        return stage.part > 1 and stage.repetition == period == 1


class Trade(llm_bots.TimedPage):
    form_model: Any = "player"
    form_fields = ["action_1", "action_2"]
    explain_each_field = True
    comes_after = [Consent, NewInstructions]
    is_scheduled = staticmethod(in_a_market)
    shared_vars = staticmethod(wording.instructions)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        settings, group, earlier = player.session.config, player.group, player.in_earlier_periods()
        turns_had = sum(each.drawn for each in earlier)
        shown = wording.record(player, group.history, earlier)
        good, bad = shown["signals"]
        return shown | {
            "can_be_drawn": rules.can_be_drawn(turns_had, group.period, settings["traders"]),
            "label_1": gettext("If your signal is {signal}", signal=good),
            "label_2": gettext("If your signal is {signal}", signal=bad),
        }

    @staticmethod
    def affected_by_missing(player: Player) -> list[Player]:
        """Flags the market only if the missing decision would have been executed."""
        group = player.group
        counts = player.id_in_group == group.drawn_trader and group.field_maybe_none("signal")
        return list(group.get_players()) if counts else []


class WaitForTraders(llm_bots.WaitPage):
    body_text: Any = Phrase("The other traders are deciding.")
    comes_after = [Trade]
    is_scheduled = staticmethod(in_a_market)
    after_all_players_arrive = staticmethod(execute_trade)


class Results(Reading):
    comes_after = [WaitForTraders]

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        if not in_a_market(config, round_number):
            return False
        stage, period = rounds.periods(config)[round_number - 1]
        return period == stage.periods

    @classmethod
    def get_timeout_seconds(cls, player: Player) -> Any:
        # Someone who has walked away would hold up the next market from here.
        seconds = cls.timeout_seconds or player.session.config["decision_seconds"]
        return seconds or super().get_timeout_seconds(player)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        group, own = player.group, [*player.in_earlier_periods(), player]
        history = rules.extended(group.history, group.executed)
        shown = wording.record(player, history, own)
        turns, total = [], 0.0
        for index, action in enumerate(rules.actions_in(history)):
            row, lire = shown["rows"][index], own[index].lire
            if group.is_practice() and row["signal"]:  # what it would have paid
                price = group.parameters().price(history[:index])
                lire = float(rules.payoff(action, group.value, price))
            if row["drawn"]:
                turns.append(row | {"lire": wording.amount(lire)})
            total += lire
        return shown | {"turns": turns, "lire": wording.amount(total)}


class Payment(llm_bots.PaymentPage):
    comes_after = [WaitForTraders]
    is_scheduled = staticmethod(at_the_end)

    @staticmethod
    def points_listed(player: Player) -> int:
        return cents_for(player.in_all_rounds(), player.session.config)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        settings, played = player.session.config, player.in_all_rounds()
        lire: dict[rounds.Stage, float] = {}
        for (stage, _), each in zip(rounds.periods(settings), played, strict=True):
            if stage.repetition:
                lire[stage] = lire.get(stage, 0) + each.lire
        total, shown = sum(lire.values()), wording.instructions(player)
        return {
            **{name: shown[name] for name in ("all_markets", "rate", "keeps_fee")},
            "lire_by_market": [wording.amount(each) for each in lire.values()],
            "lire": wording.amount(total),
            "has_lost": total < 0,
            "is_floored": player.participant.payoff == -config.fee_in_cents(settings),
            "num_questions": num_questions(player) if llm_bots.is_person(player) else 0,
        }


class Survey(llm_bots.Page):
    form_model: Any = "player"
    form_fields = ["gender", "age", "education", "job", "tenure"]
    is_decision = False
    is_displayed = staticmethod(llm_bots.is_person)  # a machine has no age or job to report

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return at_the_end(config, round_number) and config["survey"]


class Goodbye(llm_bots.PaymentPage):
    is_scheduled = staticmethod(Survey.is_scheduled)
    is_displayed = staticmethod(llm_bots.is_person)


class Declined(llm_bots.PaymentPage):
    is_for_everyone = True

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return at_the_end(config, round_number) and config["consent"]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not llm_bots.takes_part(player)


class Probe(llm_bots.Page):
    form_model: Any = "player"
    form_fields = ["answer"]

    @classmethod
    def is_scheduled(cls, config: Config, round_number: int) -> bool:
        if not rounds.is_probe(config):
            return False
        probe, _ = rounds.probes(config)[round_number - 1]
        return rounds.PROBE_PAGES[probe] == cls.__name__

    @staticmethod
    def affected_by_missing(player: Player) -> list[Player]:
        return []


class ProbeColour(Probe):
    pass


class ProbeInstructions(Probe):
    shared_vars = staticmethod(wording.instructions)


page_sequence = [
    Consent,
    WaitForConsent,
    Instructions,
    Quiz,
    QuizResults,
    NewInstructions,
    Trade,
    WaitForTraders,
    Results,
    Payment,
    Survey,
    Goodbye,
    Declined,
    ProbeColour,
    ProbeInstructions,
]
