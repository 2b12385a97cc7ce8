"""The pages, in the order of `timetable.schedule`."""

from html import escape
from typing import Any

import llm_bots
from herding_market import config, context, quiz, rules, timetable, wording
from herding_market.context import Vars
from herding_market.models import Group, Player


def takes_part(player: Player) -> bool:
    return bool(player.takes_part)


def is_a_person_taking_part(player: Player) -> bool:
    """A machine has no consent to give, and no age or job to report."""
    return takes_part(player) and llm_bots.is_person(player)


def instructions(player: Player) -> Vars:
    return context.instructions(player, player.group.treatment)


class Reading(llm_bots.ReadingPage):
    is_displayed = staticmethod(takes_part)


class Consent(llm_bots.ConsentPage):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return instructions(player) | {"has_survey": player.session.config["survey"]}

    @staticmethod
    def after_declining(player: Player, timeout_happened: bool) -> None:
        for each in player.in_rounds(1, len(timetable.rounds(player.session.config))):
            each.takes_part = False


class WaitForConsent(llm_bots.WaitPage):
    """The instructions say who else trades, which is not known until all have answered."""

    body_text: Any = "The study starts when everyone has arrived."
    is_displayed = staticmethod(takes_part)


class Instructions(Reading):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return instructions(player) | {"company": context.company(player)}

    @staticmethod
    def before_next_page(player: Player, timeout_happened: bool) -> None:
        if (seconds := player.session.config["arrival_seconds"]) and llm_bots.is_person(player):
            llm_bots.open_unused_links(player.session, seconds)


class Quiz(Reading, llm_bots.QuizPage):
    @staticmethod
    def questions(player: Player) -> dict[str, llm_bots.Question]:
        return quiz.questions(player.session.config)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        asked = Quiz.questions(player).items()
        labels = [{"field": name, "label": escape(question.text)} for name, question in asked]
        return instructions(player) | {"questions": labels}


class QuizResults(Reading):
    vars_for_template = staticmethod(Quiz.results)


class NewInstructions(Reading):
    vars_for_template = staticmethod(instructions)


class Trade(llm_bots.TimedPage):
    form_model: Any = "player"
    form_fields = ["action_1", "action_2"]
    explain_each_field = True
    is_displayed = staticmethod(takes_part)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        group, earlier = player.group, player.in_earlier_periods()
        shown = instructions(player) | context.record(player, group.history, earlier)
        turns_had = sum(each.drawn for each in earlier)
        return shown | {
            "can_be_drawn": rules.can_be_drawn(turns_had, group.period, shown["traders"]),
            "label_1": f"If your signal is {shown['good']}",
            "label_2": f"If your signal is {shown['bad']}",
        }

    @staticmethod
    def affected_by_missing(player: Player) -> list[Player]:
        """Only a decision that would have been executed changes what the others see."""
        group = player.group
        counts = player.id_in_group == group.drawn_trader and group.field_maybe_none("signal")
        return list(group.get_players()) if counts else []


class WaitForTraders(llm_bots.WaitPage):
    body_text: Any = "The other traders are deciding."
    is_displayed = staticmethod(takes_part)

    @staticmethod
    def after_all_players_arrive(group: Group) -> None:
        group.execute()


class Results(Reading):
    @staticmethod
    def get_timeout_seconds(player: Player) -> int | None:
        # Someone who has walked away would hold up the next market from here.
        settings = player.session.config
        return settings["decision_seconds"] or settings["reading_seconds"] or None

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        group, own = player.group, [*player.in_earlier_periods(), player]
        history = rules.extended(group.history, group.executed)
        shown = instructions(player) | context.record(player, history, own)
        turns, total = [], 0.0
        for index, action in enumerate(rules.actions_in(history)):
            row = shown["rows"][index]
            if row["drawn"]:
                price = group.parameters().price(history[:index])
                lire = float(rules.payoff(action, group.value, price)) if row["signal"] else 0
                turns.append(row | {"lire": wording.amount(lire)})
                total += lire
        return shown | {"turns": turns, "lire": wording.amount(total)}


class Payment(llm_bots.Page):
    is_last = True  # unless it has a button to the survey
    is_displayed = staticmethod(takes_part)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        settings = player.session.config
        lire: dict[timetable.Stage, float] = {}
        for (stage, _), each in zip(
            timetable.rounds(settings), player.in_all_rounds(), strict=True
        ):
            if stage.repetition:
                lire[stage] = lire.get(stage, 0) + each.lire
        total = sum(lire.values())
        return (
            instructions(player)
            | llm_bots.payment_of(player)
            | {
                "lire_by_market": [wording.amount(each) for each in lire.values()],
                "lire": wording.amount(total),
                "has_lost": total < 0,
                "is_floored": player.participant.payoff == -config.fee_in_cents(settings),
                "survey_follows": settings["survey"] and is_a_person_taking_part(player),
            }
        )


class Survey(llm_bots.Page):
    form_model: Any = "player"
    form_fields = ["gender", "age", "education", "job", "tenure"]
    is_decision = False
    is_displayed = staticmethod(is_a_person_taking_part)


class Goodbye(llm_bots.Page):
    is_last = True
    is_displayed = staticmethod(is_a_person_taking_part)
    vars_for_template = staticmethod(llm_bots.payment_of)


class Declined(llm_bots.Page):
    vars_for_template = staticmethod(llm_bots.payment_of)

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not takes_part(player)


class Probe(llm_bots.Page):
    form_model: Any = "player"
    form_fields = ["answer"]

    @staticmethod
    def affected_by_missing(player: Player) -> list[Player]:
        return []


class ProbeColour(Probe):
    pass


class ProbeInstructions(Probe):
    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return context.instructions(player, player.probe_topic)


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
