"""Declares the pages. `is_scheduled` says which rounds have a page, and `is_displayed` who sees it.

A task's pages name it as their `task`. The order of the tasks is the setting `tasks`.
"""

import math
from collections.abc import Sequence
from typing import Any

import llm_bots
from beauty_contest import attendance, opponents, outcomes, quiz, rounds, rules, wording
from beauty_contest.attendance import notes
from beauty_contest.models import C, Player, set_payoffs
from beauty_contest.rounds import Task
from beauty_contest.wording import Vars
from llm_bots import Phrase, gettext, is_person
from llm_bots.checks import Config


def with_people(config: Config, round_number: int) -> bool:
    return str(config["llm_seats"]).strip().lower() != "all"


def at_the_end(config: Config, round_number: int) -> bool:
    return round_number == C.NUM_ROUNDS


def with_feedback(config: Config, round_number: int) -> bool:
    return config["feedback"] and Contest.is_scheduled(config, round_number)


class Reading(llm_bots.ReadingPage):
    form_model: Any = "player"
    times_machines = False
    shared_vars = staticmethod(wording.shared_vars)
    #: The task in whose rounds it is, or `None` for every round.
    task: Task | None = None
    #: True keeps it to the first of those rounds.
    opens_task = False

    @classmethod
    def is_scheduled(cls, config: Config, round_number: int) -> bool:
        step = rounds.steps(config)[round_number - 1]
        return cls.task in (None, step.task) and (step.opens_task or not cls.opens_task)

    @staticmethod
    def after_submitting(player: Player, timeout_happened: bool) -> None:
        notes(player)["may_be_absent"] = timeout_happened and is_person(player)


class Deciding(Reading):
    is_decision = True
    timer_setting = "decision_seconds"

    @staticmethod
    def after_submitting(player: Player, timeout_happened: bool) -> None:
        Reading.after_submitting(player, timeout_happened)
        if not timeout_happened:
            notes(player)["has_decided"] = True

    @staticmethod
    def affected_by_missing(player: Player) -> Sequence[Any]:
        """Flags the group only with feedback, as otherwise nobody learns of it in time."""
        shares_feedback = with_feedback(player.session.config, player.round_number)
        return list(player.group.get_players()) if shares_feedback else []


class ChoosingANumber(Deciding):
    form_fields = ["choice"]

    @staticmethod
    def shared_vars(player: Player) -> Vars:
        wording.open_contest(player)
        return wording.shared_vars(player) | wording.contest_vars(player, player.group_size)

    @staticmethod
    def after_submitting(player: Player, timeout_happened: bool) -> None:
        Deciding.after_submitting(player, timeout_happened)
        if not timeout_happened and player.field_maybe_none("opened_at") is not None:
            player.seconds_taken = round(llm_bots.session_time(player) - player.opened_at, 1)


class Quizzing(Reading):
    """Gives one attempt at a quiz. It stands in `page_sequence` once for each attempt."""

    opens_task = True

    @classmethod
    def is_scheduled(cls, config: Config, round_number: int) -> bool:
        return config["quiz"] and super().is_scheduled(config, round_number)

    @classmethod
    def is_ahead(cls, player: Player) -> bool:
        return player.session.config["quiz"] and cls in page_sequence

    @staticmethod
    def is_displayed(player: Player) -> bool:
        has_a_task = player.task == Task.CONTESTS or player.most_tokens() > 0
        return has_a_task and player.field_maybe_none("quiz_passed") is None

    @staticmethod
    def right_answers(player: Player) -> dict[str, object]:
        raise NotImplementedError

    @classmethod
    def after_submitting(cls, player: Player, timeout_happened: bool) -> None:
        Reading.after_submitting(player, timeout_happened)
        answers = cls.right_answers(player)
        is_right = all(player.field_maybe_none(name) == right for name, right in answers.items())
        player.quiz_attempts += 1
        if is_right or player.quiz_attempts == C.QUIZ_ATTEMPTS:
            player.quiz_passed = is_right
            if not is_right and attendance.quiz_excludes(player):
                attendance.leave(player, attendance.FAILED_QUIZ)
        else:
            for name in answers:  # or the next attempt would come filled in
                setattr(player, name, None)


class Waiting(llm_bots.WaitPage):
    template_name: Any = "beauty_contest/Waiting.html"

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"left_because": attendance.left_because(player)}


# Before and between the tasks


class Consent(llm_bots.ConsentPage):
    form_fields = ["consents"]
    timer_setting = "reading_seconds"
    shared_vars = staticmethod(wording.shared_vars)

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return round_number == 1 and with_people(config, round_number)

    @staticmethod
    def after_declining(player: Player, timeout_happened: bool) -> None:
        attendance.leave(player, attendance.NO_CONSENT if timeout_happened else attendance.DECLINED)


class Welcome(Reading):
    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return round_number == 1


class StillThere(Reading):
    """Follows a page that ran out of time, so that the others wait for a leaver only once."""

    timer_setting = "presence_seconds"
    waits_for_the_absent = True
    goes_with_previous_page = True
    is_scheduled = staticmethod(with_people)

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return bool(notes(player).get("may_be_absent"))

    @staticmethod
    def before_next_page(player: Player, timeout_happened: bool) -> None:
        notes(player)["may_be_absent"] = False
        if timeout_happened:
            attendance.leave(player, attendance.ABSENT)


# Task 1: contests against the other participants


class ContestInstructions(Reading):
    task, opens_task = Task.CONTESTS, True

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return wording.contest_task_vars(player) | {"has_quiz": ContestQuiz.is_ahead(player)}


class ContestQuiz(Quizzing):
    task = Task.CONTESTS
    form_fields = ["quiz_winner"]

    @staticmethod
    def right_answers(player: Player) -> dict[str, object]:
        return {"quiz_winner": player.contest_question().winner}

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return wording.contest_task_vars(player) | {
            "attempt": player.quiz_attempts + 1,
            "choices": list(zip(quiz.NAMES, player.contest_question().choices, strict=True)),
            "p": str(quiz.P),
        }


def seconds_to_wait(player: Player) -> int:
    """Gives what is left of Task 1's minimum time. A machine has none."""
    if player.field_maybe_none("opened_at") is None:
        return 0
    waited = llm_bots.session_time(player) - player.opened_at
    return max(0, math.ceil(int(player.session.config["min_seconds"]) - waited))


class Contest(ChoosingANumber):
    task = Task.CONTESTS

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return wording.contest_task_vars(player) | {"seconds_to_wait": seconds_to_wait(player)}

    @staticmethod
    def error_message(player: Player, values: Vars) -> str | None:
        if player.field_maybe_none("group_size") is None:
            wording.open_contest(player)
        if seconds := seconds_to_wait(player):
            return gettext(
                "Please take your time. You can go on in {time}.", time=wording.duration(seconds)
            )
        return None


class WaitForGroup(Waiting):
    body_text: Any = Phrase("The others in your group are choosing their numbers.")
    comes_after = [Contest]
    is_scheduled = staticmethod(with_feedback)
    after_all_players_arrive = staticmethod(outcomes.settle_group)


class Feedback(Reading):
    timer_setting = "decision_seconds"
    comes_after = [WaitForGroup]
    is_scheduled = staticmethod(with_feedback)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"facts": wording.feedback_facts(player)}


# Task 2: predicting the others' choices


class WaitForChoices(Waiting):
    wait_for_all_groups = True
    body_text: Any = Phrase(
        "The next task begins when the other participants have made their choices."
    )
    after_all_players_arrive: Any = staticmethod(outcomes.deal_tokens)

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        return PredictionInstructions.is_scheduled(config, round_number)


class PredictionInstructions(Reading):
    task, opens_task = Task.PREDICTIONS, True
    comes_after = [WaitForChoices]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return player.most_tokens() > 0

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return wording.prediction_task_vars(player) | {"has_quiz": PredictionQuiz.is_ahead(player)}


class ScoringInstructions(PredictionInstructions):
    pass


class PredictionQuiz(Quizzing):
    task = Task.PREDICTIONS
    form_fields = ["quiz_score", "quiz_wins"]
    comes_after = [WaitForChoices]

    @staticmethod
    def right_answers(player: Player) -> dict[str, object]:
        asked = player.prediction_questions()
        return {"quiz_score": asked.score, "quiz_wins": asked.wins}

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        asked = player.prediction_questions()
        labels = map(rules.bin_label, asked.bins)
        return wording.prediction_task_vars(player) | {
            "attempt": player.quiz_attempts + 1,
            "asked": asked,
            "ranges": list(zip(labels, asked.predicted, asked.actual, strict=True)),
        }


class Prediction(Deciding):
    task = Task.PREDICTIONS
    form_fields = [*rules.TOKEN_FIELDS]
    comes_after = [WaitForChoices]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return bool(player.num_tokens > 0)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        contest = player.step().contest
        played = rounds.predicted_by(player.session.config, player.step())
        earlier = player.in_round(played.round_number)
        size = earlier.field_maybe_none("group_size") or contest.size_among(player.num_tokens + 1)
        player.group_size = size
        llm_bots.telling(player, player.told)
        return {
            **wording.prediction_task_vars(player),
            **wording.contest_vars(player, size),
            "token_fields": rules.TOKEN_FIELDS,
        }

    @staticmethod
    def error_message(player: Player, values: Vars) -> str | None:
        placed = sum(values[name] for name in rules.TOKEN_FIELDS)
        if placed != player.num_tokens:
            return gettext(
                "The tokens must add up to {tokens}. Yours add up to {placed}.",
                tokens=player.num_tokens,
                placed=placed,
            )
        return None


class Zeros(Deciding):
    task = Task.PREDICTIONS
    form_fields = ["predicted_zeros"]
    is_decision = False
    comes_after = [Prediction]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        has_predicted = bool(player.field_maybe_none("tokens_1"))
        return has_predicted and not llm_bots.decided_for(player, "Prediction")


# Task 3: contests against named models


class ModelInstructions(Reading):
    task, opens_task = Task.MODELS, True


class OpponentContest(ChoosingANumber):
    """Asks an extra seat for its number. It is the only page that such a seat sees."""

    task = Task.MODELS
    is_for_everyone = True

    @staticmethod
    def is_displayed(player: Player) -> bool:
        if player.is_subject():
            return False
        return opponents.place_in_set(player) < player.step().contest.fixed_size - 1


class ModelContest(ChoosingANumber):
    task = Task.MODELS
    comes_after = [OpponentContest]

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        config = player.session.config
        return {
            "are_recorded": opponents.are_recorded(config),
            "are_live": config["opponent_answers"] == opponents.LIVE,
        }


class Motive(Deciding):
    task = Task.MODELS
    form_fields = ["motive"]
    is_decision = False
    comes_after = [ModelContest]

    @staticmethod
    def is_displayed(player: Player) -> bool:
        has_motives = llm_bots.seat_of(player.participant).kind != "baseline"
        has_chosen = player.chosen() is not None
        return has_chosen and has_motives and not llm_bots.decided_for(player, "ModelContest")

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"choice": wording.shown(player.choice)}


# Task 4: contests against known numbers


class KnownInstructions(Reading):
    task, opens_task = Task.KNOWN, True


class KnownContest(ChoosingANumber):
    task = Task.KNOWN

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"known": wording.numbers(player.other_choices)}


# Task 5: the reflection questions


def reflection_seconds_left(player: Player) -> float | None:
    """Gives what is left on the one clock for all the questions, which starts at the first."""
    limit = player.session.config["reflection_seconds"]
    if not limit or not is_person(player):
        return None
    now = llm_bots.session_time(player) - llm_bots.seconds_added(player)
    deadline: float = notes(player).setdefault("deadline", now + limit)
    return deadline - now


class ReflectionInstructions(Reading):
    task, opens_task = Task.REFLECTION, True

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        seconds = is_person(player) and player.session.config["reflection_seconds"]
        return {"time_allowed": wording.duration(seconds) if seconds else ""}


class Reflection(Deciding):
    task = Task.REFLECTION
    form_fields = ["answer"]
    timer_text = Phrase("Time left for all the questions:")

    @staticmethod
    def is_displayed(player: Player) -> bool:
        return not notes(player).get("out_of_time")

    @staticmethod
    def get_timeout_seconds(player: Player) -> float | None:
        left = reflection_seconds_left(player)
        return Deciding.get_timeout_seconds(player) if left is None else max(left, 0.1)

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        return {"question": quiz.REFLECTION[player.scenario].text}

    @staticmethod
    def after_submitting(player: Player, timeout_happened: bool) -> None:
        # Running out of time is part of this task, and no sign of absence.
        if not timeout_happened:
            notes(player)["has_decided"] = True
        left = reflection_seconds_left(player)
        if left is not None and (timeout_happened or left <= 0):
            notes(player)["out_of_time"] = True


# After the tasks


class Demographics(Deciding):
    form_fields = [
        *("age", "gender", "degree", "field_of_study"),
        *("studied_economics", "studied_mathematics", "knew_the_game"),
    ]
    is_decision = False
    is_displayed = staticmethod(is_person)

    @staticmethod
    def is_scheduled(config: Config, round_number: int) -> bool:
        is_asked = config["demographics"] and with_people(config, round_number)
        return is_asked and at_the_end(config, round_number)


class WaitForAll(Waiting):
    wait_for_all_groups = True
    body_text: Any = Phrase("Your payment is worked out when the other participants have finished.")
    comes_after = [Contest, Feedback, Prediction, ModelContest, KnownContest, Reflection]
    is_for_everyone = True
    is_scheduled = staticmethod(at_the_end)
    is_displayed = staticmethod(attendance.awaits_results)
    after_all_players_arrive: Any = staticmethod(set_payoffs)


class Payment(llm_bots.PaymentPage):
    comes_after = [WaitForAll]
    is_for_everyone = True
    is_scheduled = staticmethod(at_the_end)
    is_displayed: Any = staticmethod(Player.is_subject)

    @staticmethod
    def points_listed(player: Player) -> int:
        return sum(map(Player.paid_winnings, player.in_all_rounds()))

    @staticmethod
    def vars_for_template(player: Player) -> Vars:
        has_results = attendance.awaits_results(player)
        return {
            "left_because": attendance.left_because(player),
            "sections": wording.sections(player.in_all_rounds()) if has_results else [],
        }


page_sequence = [
    Consent,
    *[Welcome, StillThere],
    # Task 1
    *[ContestInstructions, StillThere],
    *[ContestQuiz, StillThere] * C.QUIZ_ATTEMPTS,
    *[Contest, StillThere],
    WaitForGroup,
    *[Feedback, StillThere],
    # Task 2
    WaitForChoices,
    *[PredictionInstructions, StillThere],
    *[ScoringInstructions, StillThere],
    *[PredictionQuiz, StillThere] * C.QUIZ_ATTEMPTS,
    *[Prediction, StillThere],
    *[Zeros, StillThere],
    # Task 3
    *[ModelInstructions, StillThere],
    OpponentContest,
    *[ModelContest, StillThere],
    *[Motive, StillThere],
    # Task 4
    *[KnownInstructions, StillThere],
    *[KnownContest, StillThere],
    # Task 5
    *[ReflectionInstructions, StillThere],
    Reflection,
    Demographics,
    WaitForAll,
    Payment,
]

_decisions = [Contest, Prediction, ModelContest, KnownContest, Reflection]
if [page for page in page_sequence if page in _decisions] != _decisions:
    raise llm_bots.LabError(
        "Which tasks beauty_contest plays, and in which order, is the setting tasks, in "
        "settings.py. Leave each task's decision page where it was in page_sequence."
    )
