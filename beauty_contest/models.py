"""Declares what a session stores, sets it up, and works out what it pays.

Each round holds one decision: see rounds.py.
"""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from random import Random
from typing import TYPE_CHECKING, Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, cu, models, widgets

import llm_bots
from beauty_contest import (
    attendance,
    baselines,
    config,
    console,
    draws,
    opponents,
    outcomes,
    quiz,
    rounds,
    rules,
)
from beauty_contest.export import custom_export as custom_export
from beauty_contest.rounds import Task
from llm_bots import Phrase, gettext, ngettext

doc = "Choose the number closest to p times the average, against people, models or both."

# The roles, which the export shows. An opponent is one of Task 3's extra seats.
SUBJECT, OPPONENT = "subject", "opponent"


class C(BaseConstants):
    NAME_IN_URL = "numbers"
    PLAYERS_PER_GROUP = None  # each contest has its own: see the setting `contests`
    NUM_ROUNDS = config.NUM_ROUNDS  # the decisions of all the session's tasks
    HIGHEST = rules.HIGHEST
    QUIZ_ATTEMPTS = 3


class Subsession(BaseSubsession):
    def set_group_matrix(self, matrix: Any) -> None:  # group_randomly comes here too
        raise llm_bots.SettingError(
            "The instructions say how groups are drawn, so beauty_contest cannot be regrouped like "
            "this. Set matching=strangers, or change groups_of_round in beauty_contest/draws.py."
        )


class Group(BaseGroup):
    """Holds those who compete, or without feedback all subjects, to be matched at the end."""

    # Its members by the kind of seat that they began in, less the machines that have left.
    num_human = models.IntegerField(initial=0)
    num_llm = models.IntegerField(initial=0)
    num_baseline = models.IntegerField(initial=0)
    num_agent = models.IntegerField(initial=0)


def token_field(number: int) -> Any:
    return models.IntegerField(min=0, label=rules.bin_label(number - 1))


def optional_choice(label: str, choices: list[str]) -> Any:
    options = [*choices, Phrase("Prefer not to say")]
    return models.StringField(label=label, choices=options, widget=widgets.RadioSelect, blank=True)


YES_OR_NO: list[str] = [Phrase("Yes"), Phrase("No")]


class Player(BasePlayer):
    task = models.IntegerField()
    scenario = models.StringField()
    consents = models.BooleanField(
        label=Phrase("Do you agree to take part?"),
        choices=[
            [True, Phrase("Yes, I agree to take part")],
            [False, Phrase("No, I do not want to take part")],
        ],
        widget=widgets.RadioSelect,
    )
    left_because = models.StringField()

    # A task's quiz is in its first round. The answers are those of the last attempt.
    quiz_winner = models.StringField(
        label=Phrase("Who wins?"), choices=list(quiz.NAMES), widget=widgets.RadioSelect
    )
    quiz_score = models.IntegerField(min=0, label=Phrase("What is your score?"))
    quiz_wins = models.BooleanField(
        label=Phrase("Do you win the bonus?"), widget=widgets.RadioSelect
    )
    quiz_attempts = models.IntegerField(initial=0)
    quiz_passed = models.BooleanField()

    opened_at = models.FloatField()
    # As the page last stated them before the decision.
    group_size = models.IntegerField()
    opponents = models.StringField()
    told = models.LongStringField()

    choice = models.FloatField(min=0, max=C.HIGHEST)
    seconds_taken = models.FloatField()
    motive = models.LongStringField(label=Phrase("Why did you choose this number?"))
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
    tokens_1, tokens_2, tokens_3, tokens_4, tokens_5 = map(token_field, range(1, 6))
    tokens_6, tokens_7, tokens_8, tokens_9, tokens_10 = map(token_field, range(6, 11))
    tokens_11, tokens_12, tokens_13, tokens_14, tokens_15 = map(token_field, range(11, 16))
    tokens_16, tokens_17, tokens_18, tokens_19, tokens_20 = map(token_field, range(16, 21))
    predicted_zeros = models.IntegerField(min=0, label=Phrase("How many of them chose exactly 0?"))
    actual_counts = models.StringField()
    score = models.IntegerField()
    lottery_number = models.IntegerField()

    answer = models.IntegerField(min=None, label=Phrase("Your answer"))
    correct = models.BooleanField()

    # In pennies. It is added to the round's payoff if the decision is one of those paid.
    winnings = models.IntegerField()
    paid = models.BooleanField()

    age = models.IntegerField(label=Phrase("How old are you?"), min=16, max=120, blank=True)
    gender = optional_choice(
        Phrase("What is your gender?"), [Phrase("Female"), Phrase("Male"), Phrase("Another gender")]
    )
    degree = optional_choice(
        Phrase("Which degree are you studying for?"),
        [
            Phrase("Undergraduate"),
            Phrase("Taught postgraduate"),
            Phrase("PhD"),
            Phrase("None of these"),
        ],
    )
    field_of_study = models.StringField(label=Phrase("What is your field of study?"), blank=True)
    studied_economics = optional_choice(
        Phrase("Have you taken a university course in economics or game theory?"), YES_OR_NO
    )
    studied_mathematics = optional_choice(
        Phrase("Have you taken a university course in mathematics?"), YES_OR_NO
    )
    knew_the_game = optional_choice(
        Phrase("Before today, had you come across these contests, or any like them?"), YES_OR_NO
    )

    if TYPE_CHECKING:

        @property
        def id_in_subsession(self) -> int: ...

        @property
        def participant_id(self) -> int: ...

        @property
        def group(self) -> Group: ...  # type: ignore[override]

    def step(self) -> rounds.SessionStep:
        return rounds.steps(self.session.config)[int(self.round_number) - 1]

    def decision_page(self) -> str:
        return rounds.DECISION_PAGES[Task(self.task)]

    def is_subject(self) -> bool:
        return bool(self.role == SUBJECT)

    def chosen(self) -> float | None:
        """Gives the number that the player chose, or `None` if they chose none."""
        choice: float | None = self.field_maybe_none("choice")
        return choice

    def tokens(self) -> list[int] | None:
        tokens = [self.field_maybe_none(name) for name in rules.TOKEN_FIELDS]
        return None if None in tokens else tokens

    def paid_winnings(self) -> int:
        """Gives what this round's decision pays, in pennies."""
        return int(self.field_maybe_none("winnings") or 0) if self.field_maybe_none("paid") else 0

    def most_tokens(self) -> int:
        """Gives the number that Task 2's examples and quiz use."""
        return int(attendance.notes(self).get("most_tokens", 0))

    def known_numbers(self) -> list[int]:
        return [int(number) for number in self.other_choices.split()]

    def contest_question(self) -> quiz.ContestQuestion:
        return quiz.contest_question(self._quiz_rng())

    def prediction_questions(self) -> quiz.PredictionQuestions:
        return quiz.prediction_questions(self.most_tokens(), self._quiz_rng())

    def _quiz_rng(self) -> Random:
        occasion = (self.task, self.id_in_subsession, self.quiz_attempts)
        return llm_bots.rng(self.session.config["seed"], "beauty quiz", *occasion)


def predicted_zeros_max(player: Player) -> int:
    return int(player.tokens_1)


def choice_error_message(player: Player, value: float) -> str | None:
    decimals = player.session.config["decimals"]
    if (rules.exact(value) * 10**decimals).denominator == 1:
        return None
    if not decimals:
        return gettext("Choose a whole number.")
    return ngettext(
        "Use at most {count} decimal places.", "Use at most {count} decimal places.", decimals
    )


def answer_error_message(player: Player, value: int) -> str | None:
    # The database has a limit, but to print a range beside a question would be a hint.
    return gettext("Use at most nine digits.") if abs(value) >= 10**9 else None


quiz_score_error_message = answer_error_message


def motive_error_message(player: Player, value: str) -> str | None:
    return gettext("Write at most 10,000 characters.") if len(value) > 10_000 else None


def creating_session(subsession: Subsession) -> None:
    subsession.session.vars["beauty_contest_rules"] = rules.IN_SHORT
    settings = subsession.session.config
    step = rounds.steps(settings)[subsession.round_number - 1]
    players: list[Player] = subsession.get_players()
    count = opponents.count_subjects(settings, len(players))
    subjects, extras = players[:count], players[count:]
    groups = draws.groups_of_round(settings, step, subjects)
    roles = [[SUBJECT] * len(members) for members in groups]
    if extras:
        llm_bots.set_groups(subsession, [*groups, extras], [*roles, [OPPONENT] * len(extras)])
    else:
        llm_bots.set_groups(subsession, groups, roles)
    players = subsession.get_players()  # loads them again at once, rather than one by one
    for player in players:
        player.task = int(step.task)
        if step.played:
            player.scenario = step.played.name
    if step.task == Task.CONTESTS:
        for members in groups:
            kinds = Counter(llm_bots.seat_of(member.participant).kind for member in members)
            for kind, number in kinds.items():
                setattr(members[0].group, f"num_{kind}", number)
    elif step.task == Task.MODELS:
        opponents.assign(settings, step, subjects, extras)
    elif step.task == Task.KNOWN:
        for number, subject in enumerate(subjects, start=1):
            rng = llm_bots.rng(settings["seed"], "beauty known numbers", step.contest.name, number)
            known = [rng.randint(0, C.HIGHEST) for _ in range(step.contest.fixed_size - 1)]
            subject.other_choices = " ".join(map(str, known))
    elif step.task == Task.REFLECTION:
        for number, subject in enumerate(subjects, start=1):
            rng = llm_bots.rng(settings["seed"], "beauty reflection order", number)
            subject.scenario = rng.sample(list(quiz.REFLECTION), step.count)[step.position - 1]
    check_promises(players[0].group)


def check_promises(group: Group) -> None:
    """Refuse the session if a task pays otherwise than its instructions say."""
    check = llm_bots.check_payoffs
    check(outcomes.try_contest, rules.PROMISED, config.INSTRUCTIONS)
    check(outcomes.try_prediction, rules.PROMISED_PREDICTIONS, "scoring_instructions.html", group)
    check(outcomes.try_answer, rules.PROMISED_ANSWERS, "ReflectionInstructions.html", group)
    check(try_payment, rules.PROMISED_PAYMENTS, "Payment.html and each task's instructions", group)


def set_payoffs(subsession: Subsession) -> None:
    """Decide every round, and pay each subject the winnings of the decisions that are drawn."""
    participants = subsession.session.get_participants()  # held, so that each is loaded once
    by_participant: dict[int, list[Player]] = {each.id: [] for each in participants}
    played: list[Subsession] = subsession.in_all_rounds()
    for each in played:
        players: list[Player] = each.get_players()
        outcomes.settle_round(each, players)
        for player in filter(Player.is_subject, players):
            by_participant[player.participant_id].append(player)
    for own in filter(None, by_participant.values()):
        paid = draws.paid_rounds(subsession.session.config, own)
        for player in own:
            player.paid = player.round_number in paid
            set_payoff(player)


def set_payoff(player: Player) -> None:
    player.payoff += cu(player.paid_winnings())


def try_payment(group: Group, winnings: int, paid: bool) -> int:
    """Gives what `set_payoff` pays in one of the examples that the instructions promise."""
    player: Player = group.get_player_by_id(1)
    player.winnings, player.paid = winnings, paid
    set_payoff(player)
    return int(player.payoff)


def own_bonus(own: Sequence[Player]) -> Decimal:
    """Gives what a replaced person's own rounds pay. Before the draw, only its certain prizes."""
    settings = own[0].session.config
    is_certain = settings["feedback"] and settings["paid_contests"] == "all"
    won = 0
    for player in own:
        paid = player.field_maybe_none("paid")
        if paid or (paid is None and is_certain and player.task == Task.CONTESTS):
            won += player.field_maybe_none("winnings") or 0
    return Decimal(won) / 100


llm_bots.register_game(
    "beauty_contest",
    prepare=config.prepare,
    extra_seats=opponents.extra_seats,
    own_bonus=own_bonus,
    declarations=config.DECLARED,
    progress=console.progress,
    charts=console.charts,
    partners=attendance.partners,
    # Without feedback, nobody learns of another's choice before their last one.
    group_of=lambda player: (
        player.field_maybe_none("contest_group") if player.session.config["feedback"] else None
    ),
    takes_part=attendance.takes_part,
    set_elsewhere=config.SET_ELSEWHERE,
)
baselines.register()
