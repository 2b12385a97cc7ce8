"""Works out the values and sentences that the templates are given."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import llm_bots
from beauty_contest import attendance, opponents, quiz, rounds, rules
from beauty_contest.config import num_paid_contests
from beauty_contest.models import Player
from beauty_contest.rounds import Task
from llm_bots import baselines
from llm_bots.checks import Config

Vars = dict[str, Any]
Facts = list[tuple[str, str]]

NO_DECISION = "No decision was recorded"
_TASK_NAMES = {
    Task.CONTESTS: "Contests",
    Task.PREDICTIONS: "Predictions",
    Task.MODELS: "Contests against named opponents",
    Task.KNOWN: "Contests against known numbers",
    Task.REFLECTION: "Questions",
}


@dataclass(frozen=True)
class Item:
    """Holds one decision on the payment page."""

    name: str
    facts: Facts
    paid: bool
    payment: str


@dataclass(frozen=True)
class Section:
    """Holds one task on the payment page."""

    number: int
    name: str
    decisions: list[Item]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(seconds: int) -> str:
    is_round = seconds > 60 and seconds % 60 == 0
    return counted(seconds // 60, "minute") if is_round else counted(seconds, "second")


def money(pennies: int, config: Config) -> str:
    return llm_bots.format_money(Decimal(pennies) / 100, config["currency"])


def shared_vars(player: Player) -> Vars:
    config, step = player.session.config, player.step()
    decimals, tasks = config["decimals"], rounds.tasks(config)
    amounts = ("participation_fee", "prize", "prediction_prize", "reflection_prize")
    places = counted(decimals, "decimal place")
    return {
        **{k: llm_bots.format_money(config[k], config["currency"], prose=True) for k in amounts},
        "step": step,
        "num_contests": counted(step.count, "contest"),
        "is_person": llm_bots.is_person(player),
        "num_tasks": counted(len(tasks), "task"),
        "contests_task": tasks.index(Task.CONTESTS) + 1 if Task.CONTESTS in tasks else 0,
        "rounds": config["rounds"] if step.task == Task.CONTESTS else 1,
        "feedback": config["feedback"] and Task.CONTESTS in tasks,
        "quiz_excludes": attendance.quiz_excludes(player),
        "decimals": decimals,
        "a_number": f"a number with at most {places}," if decimals else "a whole number",
        "number_step": rules.plain(10**-decimals),
    }


def contest_task_vars(player: Player) -> Vars:
    config = player.session.config
    paid = num_paid_contests(config)
    return {
        "all_paid": paid == len(rounds.steps_of(config, Task.CONTESTS)),
        "num_paid": paid,
        "strangers": config["matching"] == "strangers",
        "minimum_time": duration(config["min_seconds"]) if config["min_seconds"] else "",
    }


def contest_vars(player: Player, size: int) -> Vars:
    step = player.step()
    noun = "participant" if step.task in (Task.CONTESTS, Task.PREDICTIONS) else "player"
    others = counted(size - 1, f"other {noun}")
    company = f"You are in a <strong>group of {size}</strong>, with {others}."
    if size == 1:
        company = "Everyone else in your group has left, so any number that you choose wins."
    return {
        "p": step.contest.p_text,
        "size": size,
        "others": others,
        "company": llm_bots.telling(player, company),
    }


def prediction_task_vars(player: Player) -> Vars:
    """Gives the numbers of Task 2's examples. With 17 tokens, they are the paper's."""
    tokens = player.most_tokens()
    few = max(1, tokens // 4) if tokens > 1 else 0
    swapped = rules.prediction_score([few, tokens - few], [tokens - few, few])
    return {
        "most_tokens": tokens,
        "few": few,
        "many": tokens - few,
        "swapped_score": swapped,
        "swapped_chance": f"{swapped / tokens:.1%}",
        "bins": [rules.bin_label(index) for index in range(rules.NUM_BINS)],
    }


def open_contest(player: Player) -> None:
    """Record the group size and the opponents as the page states them, and start its clock.

    A reload changes them only if someone has come or gone.
    """
    step, config = player.step(), player.session.config
    if llm_bots.is_person(player) and player.field_maybe_none("opened_at") is None:
        player.opened_at = llm_bots.session_time(player)
    if step.task == Task.CONTESTS:
        others = attendance.others_present(player)
        present = sum(others.values()) + 1
        player.group_size = present if config["feedback"] else step.contest.size_among(present)
        player.opponents = opponents.label(others)
        player.told = llm_bots.who_they_are(player, others)
        return
    player.group_size = step.contest.fixed_size
    if step.task == Task.KNOWN:
        player.opponents = "known"
        player.told = "The computer plays for the others, with numbers that it drew at random."
    elif player.is_subject():
        models = [answer.model for answer in opponents.from_json(player.opponent_answers)]
        player.opponents = opponents.label(Counter(map(baselines.kind_of, models)))
        player.told = f"You play against {_listed(models)}."
    else:
        player.told = _told_to_opponent(player) if config["opponents_told"] == "truth" else ""
    llm_bots.telling(player, player.told)


def _listed(models: list[str]) -> str:
    parts = []
    for words, count in Counter(map(opponents.describe, models)).items():
        if count > 1:
            is_rule = words == opponents.A_RULE
            words = f"{count} computer rules" if is_rule else f"{count} separate copies of {words}"
        parts.append(words)
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _told_to_opponent(extra: Any) -> str:
    faced = opponents.subjects_facing(extra)
    words = {"human": "a person", "llm": "an AI language model", "baseline": opponents.A_RULE}
    words["agent"] = opponents.A_PROGRAM
    kinds = {llm_bots.seat_of(subject.participant).kind for subject in faced}
    subject = " or ".join(words[kind] for kind in words if kind in kinds)
    models = [answer.model for answer in opponents.from_json(faced[0].opponent_answers)]
    del models[opponents.place_in_set(extra)]
    also = f" You also play against {_listed(models)}." if models else ""
    return f"You play against a participant who is {subject} and is told what you are.{also}"


def sections(played: list[Player]) -> list[Section]:
    """Gives a subject's decisions and their outcomes, by task. All of it is text."""
    config = played[0].session.config
    return [
        Section(number, _TASK_NAMES[task], [_item(p) for p in played if p.task == task])
        for number, task in enumerate(rounds.tasks(config), start=1)
    ]


def _item(player: Player) -> Item:
    step, config = player.step(), player.session.config
    if step.task == Task.REFLECTION:
        name, facts = f"question {step.position}", _reflection_facts(player)
    elif step.task == Task.PREDICTIONS:
        name, facts = f"prediction {step.position}", _prediction_facts(player)
    else:
        name, facts = f"contest {step.position}", contest_facts(player)
        if step.task == Task.CONTESTS and config["rounds"] > 1:
            name += f", round {step.repetition}"
    return Item(name, facts, player.paid, money(player.paid_winnings(), config))


def _decision(player: Player, what: str, value: str | None) -> Facts:
    """Gives what was decided in this round, and by whom if not by the subject."""
    author = llm_bots.decided_for(player, player.decision_page())
    if author is None or value is None:
        return [(f"Your {what}", NO_DECISION if value is None else value)]
    facts = [(what.capitalize(), value), ("Chosen in your place by", author.who)]
    return [*facts, ("Its reason", author.reason)] if author.reason else facts


def contest_facts(player: Player) -> Facts:
    step, choice = player.step(), player.chosen()
    facts = _decision(player, "number", None if choice is None else rules.plain(choice))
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


def feedback_facts(player: Player) -> Facts:
    """Gives the round's result.

    Someone who missed it learns it too, as the instructions promise.
    """
    facts = contest_facts(player)
    if player.chosen() is None:
        members: list[Player] = player.group.get_players()
        for member in members:
            if member.field_maybe_none("target") is not None:
                return facts + _outcome_facts(member)
    return facts


def _outcome_facts(player: Player) -> Facts:
    p, places = player.step().contest.p_text, player.session.config["decimals"] + 2
    return [
        (
            f"Average of the {player.num_choices} numbers",
            rules.plain(round(player.average, places)),
        ),
        (f"Target: {p} × the average", rules.plain(round(player.target, places))),
        ("Closest to the target", " and ".join(player.winning_choices.split())),
    ]


def _opponent_facts(player: Player) -> Facts:
    facts = []
    for answer in opponents.from_json(player.opponent_answers):
        number = NO_DECISION if answer.choice is None else rules.plain(answer.choice)
        facts.append((f"Number of {opponents.describe(answer.model)}", number))
        if answer.reasoning:
            facts.append(("Its explanation", answer.reasoning))
    return facts


def _prediction_facts(player: Player) -> Facts:
    config, tokens = player.session.config, player.tokens()
    played = {step.contest: step.position for step in rounds.steps_of(config, Task.CONTESTS)}
    task = rounds.tasks(config).index(Task.CONTESTS) + 1
    facts = [("About", f"Task {task}, contest {played[player.step().contest]}")]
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


def _reflection_facts(player: Player) -> Facts:
    question, answer = quiz.REFLECTION[player.scenario], player.field_maybe_none("answer")
    return [
        ("Question", question.text),
        *_decision(player, "answer", None if answer is None else str(answer)),
        ("The right answer", str(question.answer)),
    ]
