"""Task 2: predicting the others' choices."""

from typing import Any

import llm_bots
from beauty_contest import (
    asking,
    design,
    rules,
    settlement,
    wording,
)
from beauty_contest.attendance import takes_part
from beauty_contest.design import Task
from beauty_contest.models import Player, Subsession
from beauty_contest.pages.base import (
    Deciding,
    Reading,
    Waiting,
    mark_attempt,
    note_timeout,
    quiz_is_open,
)
from beauty_contest.records import (
    TOKEN_FIELDS,
    step_of,
)
from beauty_contest.wording import Vars, shared_vars


class WaitForChoices(Waiting):
    wait_for_all_groups = True
    body_text: Any = "The next task begins when the other participants have made their choices."

    @staticmethod
    def after_all_players_arrive(subsession: Subsession) -> None:
        settlement.deal_tokens(subsession)


class PredictionInstructions(Reading):
    @staticmethod
    def is_displayed(player: Player) -> bool:
        return takes_part(player) and asking.most_tokens(player) > 0

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return shared_vars(player) | wording.prediction_task_vars(player)


class ScoringInstructions(PredictionInstructions):
    pass


class PredictionQuiz(Reading):
    form_fields = ["quiz_score", "quiz_wins"]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return quiz_is_open(player) and asking.most_tokens(player) > 0

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        asked = asking.prediction_questions(player)
        labels = map(rules.bin_label, asked.bins)
        return PredictionInstructions.vars_for_template(player) | {
            "attempt": player.quiz_attempts + 1,
            "asked": asked,
            "ranges": list(zip(labels, asked.predicted, asked.actual, strict=True)),
        }

    @staticmethod
    def before_next_page(player: Player, timeout_happened: bool) -> None:
        note_timeout(player, timeout_happened)
        asked, fields = asking.prediction_questions(player), PredictionQuiz.form_fields
        given = [player.field_maybe_none(name) for name in fields]
        mark_attempt(player, fields, given == [asked.score, asked.wins])


class Prediction(Deciding):
    form_fields = TOKEN_FIELDS

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return takes_part(player) and player.num_tokens > 0

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        contest = step_of(player).contest
        played = design.steps_of(player.session.config, Task.CONTESTS)
        earlier = player.in_round(next(s.round_number for s in played if s.contest == contest))
        size = earlier.field_maybe_none("group_size") or contest.size_among(player.num_tokens + 1)
        player.group_size = size
        llm_bots.telling(player, player.told)
        return (
            PredictionInstructions.vars_for_template(player)
            | wording.contest_vars(player, size)
            | {"choosers": wording.counted(player.num_tokens, "other participant")}
        )

    @staticmethod
    def error_message(player: Player, values: Vars) -> str | None:
        placed = sum(values.values())
        if placed != player.num_tokens:
            return f"The tokens must add up to {player.num_tokens}. Yours add up to {placed}."
        return None


class Zeros(Deciding):
    form_fields = ["predicted_zeros"]
    is_decision = False

    @staticmethod
    def is_displayed(player: Player) -> bool:
        has_predicted = takes_part(player) and bool(player.field_maybe_none("tokens_1"))
        return has_predicted and not llm_bots.decided_for(player, "Prediction")

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return shared_vars(player) | {"lowest": wording.counted(player.tokens_1, "participant")}
