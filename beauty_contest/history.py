"""A subject's decisions and outcomes, for the feedback and payment pages. All of it is text."""

from dataclasses import dataclass
from typing import Any

import llm_bots
from beauty_contest import design, opponents, reflection, rules
from beauty_contest.design import Task
from beauty_contest.records import DECISION_PAGES, choice_of, plain, step_of, tokens_of
from beauty_contest.wording import counted, money

NO_DECISION = "No decision was recorded"

Facts = list[tuple[str, str]]

_TASK_NAMES = {
    Task.CONTESTS: "Contests",
    Task.PREDICTIONS: "Predictions",
    Task.MODELS: "Contests against named opponents",
    Task.KNOWN: "Contests against known numbers",
    Task.REFLECTION: "Questions",
}


@dataclass(frozen=True)
class Item:
    name: str
    facts: Facts
    paid: bool
    payment: str


@dataclass(frozen=True)
class Section:
    number: int
    name: str
    decisions: list[Item]


def sections(rounds: list[Any]) -> list[Section]:
    config = rounds[0].session.config
    return [
        Section(number, _TASK_NAMES[task], [_item(p) for p in rounds if p.task == task])
        for number, task in enumerate(design.tasks(config), start=1)
    ]


def _item(player: Any) -> Item:
    step, config = step_of(player), player.session.config
    if step.task == Task.REFLECTION:
        name, facts = f"question {step.position}", _reflection_facts(player)
    elif step.task == Task.PREDICTIONS:
        name, facts = f"prediction {step.position}", _prediction_facts(player)
    else:
        name, facts = f"contest {step.position}", contest_facts(player)
        if step.task == Task.CONTESTS and config["rounds"] > 1:
            name += f", round {step.repetition}"
    return Item(name, facts, player.paid, money(int(player.payoff), config))


def _decision(player: Any, what: str, value: str | None) -> Facts:
    """What was decided in this round, and by whom if not by the subject."""
    author = llm_bots.decided_for(player, DECISION_PAGES[player.task])
    if author is None or value is None:
        return [(f"Your {what}", NO_DECISION if value is None else value)]
    facts = [(what.capitalize(), value), ("Chosen in your place by", author.who)]
    return facts + [("Its reason", author.reason)] * bool(author.reason)


def contest_facts(player: Any) -> Facts:
    step, choice = step_of(player), choice_of(player)
    facts = _decision(player, "number", None if choice is None else plain(choice))
    if step.task == Task.MODELS:
        facts += _opponent_facts(player)
    elif others := player.field_maybe_none("other_choices"):
        facts.append(("The other numbers", ", ".join(others.split())))
    if choice is None:
        return facts
    prize = money(player.winnings, player.session.config)
    if player.num_choices == 1:
        return [*facts, ("Result", f"Nobody else chose a number, so the prize is yours: {prize}")]
    if not player.won:
        result = "You did not win"
    elif player.num_winners == 1:
        result = f"You won: {prize}"
    else:
        result = f"You tied with {counted(player.num_winners - 1, 'other')}: {prize}"
    return [*facts, *_outcome_facts(player), ("Result", result)]


def feedback_facts(player: Any) -> Facts:
    """Someone who missed the round still learns its outcome, as the instructions promise."""
    facts = contest_facts(player)
    if choice_of(player) is None:
        for member in player.group.get_players():
            if member.field_maybe_none("target") is not None:
                return facts + _outcome_facts(member)
    return facts


def _outcome_facts(player: Any) -> Facts:
    p, places = step_of(player).contest.p_text, player.session.config["decimals"] + 2
    return [
        (f"Average of the {player.num_choices} numbers", plain(round(player.average, places))),
        (f"Target: {p} × the average", plain(round(player.target, places))),
        ("Closest to the target", " and ".join(player.winning_choices.split())),
    ]


def _opponent_facts(player: Any) -> Facts:
    facts = []
    for answer in opponents.from_json(player.opponent_answers):
        number = NO_DECISION if answer.choice is None else plain(answer.choice)
        facts.append((f"Number of {opponents.describe(answer.model)}", number))
        if answer.reasoning:
            facts.append(("Its explanation", answer.reasoning))
    return facts


def _prediction_facts(player: Any) -> Facts:
    config, tokens = player.session.config, tokens_of(player)
    played = {step.contest: step.position for step in design.steps_of(config, Task.CONTESTS)}
    task = design.tasks(config).index(Task.CONTESTS) + 1
    facts = [("About", f"Task {task}, contest {played[step_of(player).contest]}")]
    if tokens is None:
        return facts + _decision(player, "tokens", None)
    facts += _decision(player, "tokens", _in_bins(tokens))
    if (zeros := player.field_maybe_none("predicted_zeros")) is not None:
        facts.append(("Zeros that you expected", str(zeros)))
    bonus = money(player.winnings, config)
    return [
        *facts,
        ("The real choices", _in_bins(list(map(int, player.actual_counts.split())))),
        ("Your score", f"{player.score} of {player.num_tokens}"),
        ("The random number", str(player.lottery_number)),
        ("Result", f"You won the bonus: {bonus}" if player.won else "You did not win the bonus"),
    ]


def _in_bins(counts: list[int]) -> str:
    return ", ".join(f"{n} in {rules.bin_label(index)}" for index, n in enumerate(counts) if n)


def _reflection_facts(player: Any) -> Facts:
    question, answer = reflection.QUESTIONS[player.scenario], player.field_maybe_none("answer")
    return [
        ("Question", question.text),
        *_decision(player, "answer", None if answer is None else str(answer)),
        ("The right answer", str(question.answer)),
    ]
