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
from llm_bots import Phrase, baselines, gettext, ngettext, number_text, pgettext, translated
from llm_bots.checks import Config

Vars = dict[str, Any]
Facts = list[tuple[str, str]]

NO_DECISION = Phrase("No decision was recorded")
_TASK_NAMES = {
    Task.CONTESTS: Phrase("Contests"),
    Task.PREDICTIONS: Phrase("Predictions"),
    Task.MODELS: Phrase("Contests against named opponents"),
    Task.KNOWN: Phrase("Contests against known numbers"),
    Task.REFLECTION: Phrase("Questions"),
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


def duration(seconds: int) -> str:
    if seconds > 60 and seconds % 60 == 0:
        return ngettext("{count} minute", "{count} minutes", seconds // 60)
    return ngettext("{count} second", "{count} seconds", seconds)


def shown(number: float) -> str:
    return number_text(rules.plain(number))


def numbers(stored: str) -> str:
    """Lists stored numbers, with semicolons where a comma marks the decimals."""
    return ("; " if "," in number_text(0.5) else ", ").join(number_text(stored).split())


def joined(parts: list[str]) -> str:
    *first, last = parts
    return gettext("{first} and {last}", first=", ".join(first), last=last) if first else last


def money(pennies: int, config: Config) -> str:
    return llm_bots.format_money(Decimal(pennies) / 100, config["currency"])


def shared_vars(player: Player) -> Vars:
    config, step = player.session.config, player.step()
    decimals, tasks = config["decimals"], rounds.tasks(config)
    amounts = ("participation_fee", "prize", "prediction_prize", "reflection_prize")
    return {
        **{k: llm_bots.format_money(config[k], config["currency"], prose=True) for k in amounts},
        "step": step,
        "is_person": llm_bots.is_person(player),
        "num_tasks": len(tasks),
        "contests_task": tasks.index(Task.CONTESTS) + 1 if Task.CONTESTS in tasks else 0,
        "rounds": config["rounds"] if step.task == Task.CONTESTS else 1,
        "feedback": config["feedback"] and Task.CONTESTS in tasks,
        "quiz_excludes": attendance.quiz_excludes(player),
        "decimals": decimals,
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
    if size == 1:
        company = gettext(
            "Everyone else in your group has left, so any number that you choose wins."
        )
    elif step.task in (Task.CONTESTS, Task.PREDICTIONS):
        company = ngettext(
            "You are in a <strong>group of {size}</strong>, with {count} other participant.",
            "You are in a <strong>group of {size}</strong>, with {count} other participants.",
            size - 1,
            size=size,
        )
    else:
        company = ngettext(
            "You are in a <strong>group of {size}</strong>, with {count} other player.",
            "You are in a <strong>group of {size}</strong>, with {count} other players.",
            size - 1,
            size=size,
        )
    return {
        "p": number_text(step.contest.p_text),
        "size": size,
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
        "swapped_chance": gettext("{number}%", number=round(swapped / tokens * 100, 1)),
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
        player.told = gettext(
            "The computer plays for the others, with numbers that it drew at random."
        )
    elif player.is_subject():
        models = [answer.model for answer in opponents.from_json(player.opponent_answers)]
        player.opponents = opponents.label(Counter(map(baselines.kind_of, models)))
        player.told = gettext("You play against {opponents}.", opponents=_listed(models))
    else:
        player.told = _told_to_opponent(player) if config["opponents_told"] == "truth" else ""
    llm_bots.telling(player, player.told)


def _opponent(model: str, count: int = 1) -> str:
    """Names a model without its provider, which is a protocol and not always its maker."""
    name = model.partition(":")[2] or model
    if baselines.is_baseline(model):
        # Translators: an opponent's name fills {opponents} and {opponent} as it is.
        one = pgettext("opponent", "a computer rule")
        many = ngettext("{count} computer rules", "{count} computer rules", count)
    elif baselines.kind_of(model) == "agent":
        one = pgettext("opponent", "a computer program that may use AI")
        many = ngettext(
            "{count} separate copies of a computer program that may use AI",
            "{count} separate copies of a computer program that may use AI",
            count,
        )
    else:
        one = pgettext("opponent", "the AI language model {name}", name=name)
        many = ngettext(
            "{count} separate copies of the AI language model {name}",
            "{count} separate copies of the AI language model {name}",
            count,
            name=name,
        )
    return one if count == 1 else many


def _listed(models: list[str]) -> str:
    alike: dict[str, list[str]] = {}
    for model in models:
        alike.setdefault(_opponent(model), []).append(model)
    return joined([_opponent(same[0], len(same)) for same in alike.values()])


def _told_to_opponent(extra: Any) -> str:
    faced = opponents.subjects_facing(extra)
    kinds = {llm_bots.seat_of(subject.participant).kind for subject in faced}
    names = {
        "human": pgettext("who is", "a person"),
        "llm": pgettext("who is", "an AI language model"),
        "baseline": pgettext("who is", "a computer rule"),
        "agent": pgettext("who is", "a computer program that may use AI"),
    }
    who, *others = (name for kind, name in names.items() if kind in kinds)
    for other in others:
        who = gettext("{one} or {other}", one=who, other=other)
    told = gettext("You play against a participant who is {who} and is told what you are.", who=who)
    models = [answer.model for answer in opponents.from_json(faced[0].opponent_answers)]
    del models[opponents.place_in_set(extra)]
    if models:
        told += " " + gettext("You also play against {opponents}.", opponents=_listed(models))
    return told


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
        name, facts = gettext("question {n}", n=step.position), _reflection_facts(player)
    elif step.task == Task.PREDICTIONS:
        name, facts = gettext("prediction {n}", n=step.position), _prediction_facts(player)
    elif step.task == Task.CONTESTS and config["rounds"] > 1:
        name = gettext("contest {n}, round {round}", n=step.position, round=step.repetition)
        facts = contest_facts(player)
    else:
        name, facts = gettext("contest {n}", n=step.position), contest_facts(player)
    return Item(name, facts, player.paid, money(player.paid_winnings(), config))


def _decision(player: Player, own: str, by_another: str, value: str | None) -> Facts:
    """Gives what was decided in this round, under the label that fits who decided it."""
    author = llm_bots.decided_for(player, player.decision_page())
    if author is None or value is None:
        return [(own, translated(NO_DECISION) if value is None else value)]
    facts = [(by_another, value), (gettext("Chosen in your place by"), author.who)]
    return [*facts, (gettext("Its reason"), author.reason)] if author.reason else facts


def contest_facts(player: Player) -> Facts:
    step, choice = player.step(), player.chosen()
    number = None if choice is None else shown(choice)
    facts = _decision(player, gettext("Your number"), gettext("Number"), number)
    if step.task == Task.MODELS:
        facts += _opponent_facts(player)
    elif others := player.field_maybe_none("other_choices"):
        facts.append((gettext("The other numbers"), numbers(others)))
    if choice is None:
        return facts
    prize = money(player.winnings, player.session.config)
    if player.num_choices == 1:
        result = gettext("Nobody else chose a number, so the prize is yours: {prize}", prize=prize)
        return [*facts, (gettext("Result"), result)]
    if not player.won:
        result = gettext("You did not win")
    elif player.num_winners == 1:
        result = gettext("You won: {prize}", prize=prize)
    else:
        result = ngettext(
            "You tied with {count} other: {prize}",
            "You tied with {count} others: {prize}",
            player.num_winners - 1,
            prize=prize,
        )
    return [*facts, *_outcome_facts(player), (gettext("Result"), result)]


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
    average = ngettext(
        "Average of the {count} numbers", "Average of the {count} numbers", player.num_choices
    )
    target = gettext("Target: {p} × the average", p=number_text(p))
    return [
        (average, shown(round(player.average, places))),
        (target, shown(round(player.target, places))),
        (gettext("Closest to the target"), joined(number_text(player.winning_choices).split())),
    ]


def _opponent_facts(player: Player) -> Facts:
    facts = []
    for answer in opponents.from_json(player.opponent_answers):
        number = translated(NO_DECISION) if answer.choice is None else shown(answer.choice)
        facts.append((gettext("Number of {opponent}", opponent=_opponent(answer.model)), number))
        if answer.reasoning:
            facts.append((gettext("Its explanation"), answer.reasoning))
    return facts


def _prediction_facts(player: Player) -> Facts:
    config, tokens = player.session.config, player.tokens()
    played = rounds.predicted_by(config, player.step())
    about = gettext("Task {task}, contest {n}", task=played.task_position, n=played.position)
    placed = None if tokens is None else _in_bins(tokens)
    facts = [(pgettext("what is predicted", "About"), about)]
    facts += _decision(player, gettext("Your tokens"), gettext("Tokens"), placed)
    if tokens is None:
        return facts
    if (zeros := player.field_maybe_none("predicted_zeros")) is not None:
        facts.append((gettext("Zeros that you expected"), str(zeros)))
    won = gettext("You won the bonus: {bonus}", bonus=money(player.winnings, config))
    return [
        *facts,
        (gettext("The real choices"), _in_bins(list(map(int, player.actual_counts.split())))),
        (
            gettext("Your score"),
            gettext("{score} of {most}", score=player.score, most=player.num_tokens),
        ),
        (gettext("The random number"), str(player.lottery_number)),
        (gettext("Result"), won if player.won else gettext("You did not win the bonus")),
    ]


def _in_bins(counts: list[int]) -> str:
    return ", ".join(
        gettext("{n} in {range}", n=n, range=rules.bin_label(index))
        for index, n in enumerate(counts)
        if n
    )


def _reflection_facts(player: Player) -> Facts:
    question, answer = quiz.REFLECTION[player.scenario], player.field_maybe_none("answer")
    given = None if answer is None else str(answer)
    return [
        (gettext("Question"), translated(question.text)),
        *_decision(player, gettext("Your answer"), gettext("Answer"), given),
        (gettext("The right answer"), str(question.answer)),
    ]
