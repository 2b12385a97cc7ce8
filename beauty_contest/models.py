"""What a session stores. Each round holds one decision: see `design.steps`."""

from typing import TYPE_CHECKING, Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, models, widgets

import llm_bots
from beauty_contest import (
    asking,
    baselines,
    config,
    console,
    creation,
    design,
    opponents,
    quiz,
    rules,
    settlement,
)
from beauty_contest.export import custom_export as custom_export

doc = "Choose the number closest to p times the average, against people, models or both."

llm_bots.register_game(
    "beauty_contest",
    prepare=config.prepare,
    schedule=design.schedule,
    extra_seats=opponents.extra_seats,
    own_bonus=settlement.own_bonus,
    declarations=config.DECLARED,
    progress=console.progress,
    charts=console.charts,
    partners=asking.partners,
    # Without feedback, nobody learns of another's choice before their last one.
    group_of=lambda player: (
        player.field_maybe_none("contest_group") if player.session.config["feedback"] else None
    ),
)
baselines.register()


class C(BaseConstants):
    NAME_IN_URL = "numbers"
    PLAYERS_PER_GROUP = None  # see creation.py
    NUM_ROUNDS = 1  # each session has its own: see design.schedule
    HIGHEST = rules.HIGHEST
    QUIZ_ATTEMPTS = design.QUIZ_ATTEMPTS


class Subsession(BaseSubsession):
    def creating_session(self) -> None:
        creation.set_up_round(self)


class Group(BaseGroup):
    """With feedback, those who compete. Otherwise all subjects, who are matched at the end."""

    # Its members by the kind of seat that they began in, less the machines that have left.
    num_human = models.IntegerField(initial=0)
    num_llm = models.IntegerField(initial=0)
    num_baseline = models.IntegerField(initial=0)
    num_agent = models.IntegerField(initial=0)


def _tokens(number: int) -> Any:
    return models.IntegerField(min=0, label=rules.bin_label(number - 1))


def _optional_choice(label: str, choices: list[str]) -> Any:
    options = [*choices, "Prefer not to say"]
    return models.StringField(label=label, choices=options, widget=widgets.RadioSelect, blank=True)


class Player(BasePlayer):
    task = models.IntegerField()
    scenario = models.StringField()
    consents = models.BooleanField(
        label="Do you agree to take part?",
        choices=[[True, "Yes, I agree to take part"], [False, "No, I do not want to take part"]],
        widget=widgets.RadioSelect,
    )
    left_because = models.StringField()

    # A task's quiz is in its first round. The answers are those of the last attempt.
    quiz_winner = models.StringField(
        label="Who wins?", choices=list(quiz.NAMES), widget=widgets.RadioSelect
    )
    quiz_score = models.IntegerField(min=0, label="What is your score?")
    quiz_wins = models.BooleanField(label="Do you win the bonus?", widget=widgets.RadioSelect)
    quiz_attempts = models.IntegerField(initial=0)
    quiz_passed = models.BooleanField()

    opened_at = models.FloatField()
    # As the page last stated them before the decision.
    group_size = models.IntegerField()
    opponents = models.StringField()
    told = models.LongStringField()

    choice = models.FloatField(min=0, max=C.HIGHEST)
    seconds_taken = models.FloatField()
    motive = models.LongStringField(label="Why did you choose this number?")
    opponent_answers = models.LongStringField()

    contest_group = models.IntegerField()
    num_choices = models.IntegerField()
    num_borrowed = models.IntegerField()
    num_people_faced = models.IntegerField()
    num_models_faced = models.IntegerField()
    num_rules_faced = models.IntegerField()
    num_agents_faced = models.IntegerField()
    other_choices = models.LongStringField()
    winning_choices = models.StringField()
    average = models.FloatField()
    target = models.FloatField()
    num_winners = models.IntegerField()
    won = models.BooleanField()

    num_tokens = models.IntegerField()
    tokens_1, tokens_2, tokens_3, tokens_4, tokens_5 = map(_tokens, range(1, 6))
    tokens_6, tokens_7, tokens_8, tokens_9, tokens_10 = map(_tokens, range(6, 11))
    tokens_11, tokens_12, tokens_13, tokens_14, tokens_15 = map(_tokens, range(11, 16))
    tokens_16, tokens_17, tokens_18, tokens_19, tokens_20 = map(_tokens, range(16, 21))
    predicted_zeros = models.IntegerField(min=0, label="How many of them chose exactly 0?")
    actual_counts = models.StringField()
    score = models.IntegerField()
    lottery_number = models.IntegerField()

    answer = models.IntegerField(min=None, label="Your answer")
    correct = models.BooleanField()

    # In pennies. It becomes the round's payoff if the decision is one of those paid.
    winnings = models.IntegerField()
    paid = models.BooleanField()

    age = models.IntegerField(label="How old are you?", min=16, max=120, blank=True)
    gender = _optional_choice("What is your gender?", ["Female", "Male", "Another gender"])
    degree = _optional_choice(
        "Which degree are you studying for?",
        ["Undergraduate", "Taught postgraduate", "PhD", "None of these"],
    )
    field_of_study = models.StringField(label="What is your field of study?", blank=True)
    studied_economics = _optional_choice(
        "Have you taken a university course in economics or game theory?", ["Yes", "No"]
    )
    studied_mathematics = _optional_choice(
        "Have you taken a university course in mathematics?", ["Yes", "No"]
    )
    knew_the_game = _optional_choice(
        "Before today, had you come across these contests, or any like them?", ["Yes", "No"]
    )

    if TYPE_CHECKING:

        @property
        def group(self) -> Group: ...  # type: ignore[override]

    def predicted_zeros_max(self) -> int:
        return int(self.tokens_1)

    def choice_error_message(self, value: float) -> str | None:
        decimals = self.session.config["decimals"]
        if (rules.exact(value) * 10**decimals).denominator == 1:
            return None
        return f"Use at most {decimals} decimal places." if decimals else "Choose a whole number."

    def quiz_score_error_message(self, value: int) -> str | None:
        return _too_many_digits(value)

    def answer_error_message(self, value: int) -> str | None:
        return _too_many_digits(value)

    def motive_error_message(self, value: str) -> str | None:
        return "Write at most 10,000 characters." if len(value) > 10_000 else None


def _too_many_digits(value: int) -> str | None:
    """The database has a limit, but to print a range beside a question would be a hint."""
    return "Use at most nine digits." if abs(value) >= 10**9 else None
