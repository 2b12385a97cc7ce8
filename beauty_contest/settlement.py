"""Works out outcomes and payments. Everything is assigned, so a second run changes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from otree.api import cu

import llm_bots
from beauty_contest import attendance, design, matching, opponents, reflection, rules
from beauty_contest.config import num_paid_contests, pennies, smallest_coin
from beauty_contest.design import Step, Task
from beauty_contest.records import choice_of, is_subject, known_numbers, plain, step_of, tokens_of
from llm_bots import baselines
from llm_bots.checks import Config

#: In a larger group, each member's row would hold too long a list.
MAX_LISTED_CHOICES = 30


@dataclass(frozen=True)
class _Entry:
    choice: float
    kind: str
    #: Whose outcome this contest decides. A borrowed number or an opponent's has nobody.
    player: Any = None


def deal_tokens(subsession: Any) -> None:
    """Once Task 1 is over: a token for each other subject who made a choice in the contest."""
    for step in design.steps_of(subsession.session.config, Task.PREDICTIONS):
        entries = _entries(_subjects(subsession, _predicted_step(subsession.session.config, step)))
        own_kind = {entry.player.participant_id: [_told_as(entry)] for entry in entries}
        kinds = Counter(kind for [kind] in own_kind.values())
        for player in _subjects(subsession, step):
            others = kinds - Counter(own_kind.get(player.participant_id, ()))
            player.num_tokens = others.total()
            player.opponents = attendance.label(others)
            player.told = llm_bots.who_they_are(player, others)
            notes = attendance.notes(player)
            notes["most_tokens"] = max(notes.get("most_tokens", 0), others.total())
            notes[f"predicted_{step.round_number}"] = list(others)


def _told_as(entry: _Entry) -> str:
    """Nobody is told which people have handed a decision to a helper."""
    is_helped = llm_bots.seat_of(entry.player.participant).has_help
    made = llm_bots.decision_of(entry.player, "Contest") if is_helped else None
    return "human" if made and made.seat == "human" else entry.kind


def settle_group(group: Any) -> None:
    """With feedback, after each round."""
    if entries := _entries(group.get_players()):
        _decide(group.session.config, step_of(group), entries, group.id_in_subsession)


def settle_session(subsession: Any) -> None:
    config = subsession.session.config
    participants = subsession.session.get_participants()  # held, so that each is loaded once
    rounds = {step: subsession.in_round(step.round_number) for step in design.steps(config)}
    by_participant: dict[int, list[Any]] = {participant.id: [] for participant in participants}
    for step, played in rounds.items():
        players = played.get_players()
        subjects = [player for player in players if is_subject(player)]
        for subject in subjects:
            by_participant[subject.participant_id].append(subject)
        if step.task == Task.CONTESTS and not config["feedback"]:
            _settle_contest(config, step, subjects)
        elif step.task == Task.PREDICTIONS:
            choosers = _subjects(subsession, _predicted_step(config, step))
            _settle_predictions(config, step, subjects, choosers)
        elif step.task == Task.MODELS:
            _settle_against_models(config, step, subjects, players[len(subjects) :])
        elif step.task == Task.KNOWN:
            for entry in _entries(subjects):
                known = [_Entry(number, "baseline") for number in known_numbers(entry.player)]
                _decide(config, step, [entry, *known], entry.player.id_in_subsession)
        elif step.task == Task.REFLECTION:
            _mark_answers(config, subjects)
    for own_rounds in filter(None, by_participant.values()):
        _pay(config, own_rounds)


def _subjects(subsession: Any, step: Step) -> list[Any]:
    return list(filter(is_subject, subsession.in_round(step.round_number).get_players()))


def _predicted_step(config: Config, prediction: Step) -> Step:
    played = design.steps_of(config, Task.CONTESTS)
    return next(step for step in played if step.contest == prediction.contest)


def _decided_by(player: Any) -> str:
    """A seat may have changed hands since, or a fallback may have chosen."""
    made = llm_bots.decision_of(player, "Contest")
    return made.decided_by if made else llm_bots.seat_of(player.participant).kind


def _entries(players: Sequence[Any]) -> list[_Entry]:
    """A missing choice is no entry: it enters no average and no prediction score."""
    return [
        _Entry(choice, _decided_by(player), player)
        for player in players
        if (choice := choice_of(player)) is not None
    ]


def _settle_contest(config: Config, step: Step, subjects: list[Any]) -> None:
    draws = llm_bots.rng(config["seed"], "beauty matches", step.contest.name, step.repetition)
    matches = matching.draw_matches(_entries(subjects), step.contest.size or len(subjects), draws)
    for number, match in enumerate(matches, start=1):
        borrowed = [_Entry(entry.choice, entry.kind) for entry in match.borrowed]
        _decide(config, step, [*match.members, *borrowed], number, len(borrowed))


def _settle_against_models(
    config: Config, step: Step, subjects: list[Any], extras: list[Any]
) -> None:
    given = [_answer_of(extra) for extra in extras]
    for number, subject in enumerate(subjects):
        if given:
            faced = opponents.seats_faced(config, number, step.contest.fixed_size)
            subject.opponent_answers = opponents.to_json(given[faced])
        others = [
            _Entry(answer.choice, baselines.kind_of(answer.model))
            for answer in opponents.from_json(subject.opponent_answers)
            if answer.choice is not None
        ]
        for entry in _entries([subject]):
            _decide(config, step, [entry, *others], number + 1)


def _answer_of(extra: Any) -> opponents.Answer:
    made = llm_bots.decision_of(extra, "OpponentContest")
    model = llm_bots.seat_of(extra.participant).model
    return opponents.Answer(model, choice_of(extra), made.reasoning if made else "")


def _decide(
    config: Config, step: Step, entries: list[_Entry], group: int, num_borrowed: int = 0
) -> None:
    result = rules.outcome([entry.choice for entry in entries], step.contest.p)
    place_in_session = (int(step.task), step.contest.name, step.repetition, group)
    draws = llm_bots.rng(config["seed"], "beauty odd pennies", *place_in_session)
    coin = smallest_coin(config)
    coins = rules.split_prize(pennies(config["prize"]) // coin, result.winners, draws)
    shares = {winner: count * coin for winner, count in coins.items()}
    kinds = Counter(entry.kind for entry in entries)
    winning = " ".join(map(plain, sorted({entries[place].choice for place in result.winners})))
    for place, entry in enumerate(entries):
        if (player := entry.player) is None:
            continue
        player.contest_group, player.num_borrowed = group, num_borrowed
        player.num_choices, player.winnings = len(entries), shares.get(place, 0)
        for kind, word in zip(
            attendance.KINDS, ("people", "models", "rules", "agents"), strict=True
        ):
            setattr(player, f"num_{word}_faced", kinds[kind] - (kind == entry.kind))
        if len(entries) == 1:
            continue  # owed the prize, but there was no contest to win
        player.average, player.target = float(result.average), float(result.target)
        player.won, player.num_winners = place in shares, len(shares)
        player.winning_choices = winning
        if len(entries) <= MAX_LISTED_CHOICES + 1:
            others = [other.choice for other in entries if other is not entry]
            player.other_choices = " ".join(map(plain, others))


def _settle_predictions(
    config: Config, step: Step, subjects: list[Any], choosers: list[Any]
) -> None:
    choices = [choice_of(chooser) for chooser in choosers]
    everyone = rules.count_in_bins(choice for choice in choices if choice is not None)
    for number, (player, own) in enumerate(zip(subjects, choices, strict=True), start=1):
        if (tokens := tokens_of(player)) is None:
            continue
        actual = list(everyone)
        if own is not None:
            actual[rules.bin_of(own)] -= 1
        draws = llm_bots.rng(config["seed"], "beauty lottery", step.contest.name, number)
        player.actual_counts = " ".join(map(str, actual))
        player.score = rules.prediction_score(tokens, actual)
        player.lottery_number = draws.randint(1, player.num_tokens)
        player.won = rules.wins_lottery(player.score, player.lottery_number)
        player.winnings = pennies(config["prediction_prize"]) if player.won else 0


def _mark_answers(config: Config, subjects: list[Any]) -> None:
    for player in subjects:
        if (answer := player.field_maybe_none("answer")) is not None:
            player.correct = answer == reflection.QUESTIONS[player.scenario].answer
            player.winnings = pennies(config["reflection_prize"]) if player.correct else 0


def own_bonus(rounds: Sequence[Any]) -> Decimal:
    """What a replaced person's own rounds pay. Before the draw, only its certain prizes."""
    config = rounds[0].session.config
    is_certain = config["feedback"] and config["paid_contests"] == "all"
    won = 0
    for player in rounds:
        paid = player.field_maybe_none("paid")
        if paid or (paid is None and is_certain and player.task == Task.CONTESTS):
            won += player.field_maybe_none("winnings") or 0
    return Decimal(won) / 100


def _pay(config: Config, rounds: list[Any]) -> None:
    """The draw ignores what was missed, so that skipping a decision can never pay."""
    of_task = {task: [player for player in rounds if player.task == task] for task in Task}
    subject = rounds[0].id_in_subsession
    paid_contests, paid_prediction = rules.draw_paid(
        [player.scenario for player in of_task[Task.CONTESTS]],
        num_paid_contests(config),
        [p.scenario for p in of_task[Task.PREDICTIONS] if p.field_maybe_none("num_tokens") != 0],
        llm_bots.rng(config["seed"], "beauty paid contests", subject),
    )
    paid = [*of_task[Task.MODELS], *of_task[Task.REFLECTION]]
    paid += [of_task[Task.CONTESTS][place] for place in paid_contests]
    paid += [player for player in of_task[Task.PREDICTIONS] if player.scenario == paid_prediction]
    if known := of_task[Task.KNOWN]:
        paid.append(llm_bots.rng(config["seed"], "beauty paid known", subject).choice(known))
    paid_rounds = {player.round_number for player in paid}
    for player in rounds:
        player.paid = player.round_number in paid_rounds
        player.payoff = cu((player.field_maybe_none("winnings") or 0) if player.paid else 0)
