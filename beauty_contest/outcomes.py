"""Works out who has won what. Everything is assigned, so a second run changes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import llm_bots
from beauty_contest import attendance, draws, opponents, quiz, rounds, rules
from beauty_contest.config import pennies, smallest_coin
from beauty_contest.rounds import SessionStep, Task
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
    """Give each subject a token for every other subject who made a choice in the contest."""
    for step in rounds.steps_of(subsession.session.config, Task.PREDICTIONS):
        entries = _entries(
            _subjects(subsession, rounds.predicted_by(subsession.session.config, step))
        )
        own_kind = {entry.player.participant_id: [_told_as(entry)] for entry in entries}
        kinds = Counter(kind for [kind] in own_kind.values())
        for player in _subjects(subsession, step):
            others = kinds - Counter(own_kind.get(player.participant_id, ()))
            player.num_tokens = others.total()
            player.opponents = opponents.label(others)
            player.told = llm_bots.who_they_are(player, others)
            notes = attendance.notes(player)
            notes["most_tokens"] = max(notes.get("most_tokens", 0), others.total())
            notes[f"predicted_{step.round_number}"] = list(others)


def _told_as(entry: _Entry) -> str:
    """Gives the kind of seat that others are told of. Nobody learns who has used a helper."""
    is_helped = llm_bots.seat_of(entry.player.participant).has_help
    made = llm_bots.decision_of(entry.player, "Contest") if is_helped else None
    return "human" if made and made.seat == "human" else entry.kind


def settle_group(group: Any) -> None:
    """Decide a contest with feedback, as soon as its group has chosen."""
    if entries := _entries(group.get_players()):
        step = entries[0].player.step()
        _decide(group.session.config, step, entries, group.id_in_subsession)


def settle_round(subsession: Any, players: list[Any]) -> None:
    """Decide a round that has had no feedback, once the session's tasks are over."""
    config, step = subsession.session.config, players[0].step()
    subjects = [player for player in players if player.is_subject()]
    if step.task == Task.CONTESTS and not config["feedback"]:
        _settle_contest(config, step, subjects)
    elif step.task == Task.PREDICTIONS:
        choosers = _subjects(subsession, rounds.predicted_by(config, step))
        _settle_predictions(config, step, subjects, choosers)
    elif step.task == Task.MODELS:
        _settle_against_models(config, step, subjects, players[len(subjects) :])
    elif step.task == Task.KNOWN:
        for entry in _entries(subjects):
            known = [_Entry(number, "baseline") for number in entry.player.known_numbers()]
            _decide(config, step, [entry, *known], entry.player.id_in_subsession)
    elif step.task == Task.REFLECTION:
        _mark_answers(config, subjects)


def try_contest(p: str, *choices: int) -> tuple[float, list[int]]:
    """Gives the target and the winnings in one of the examples that the instructions promise."""
    [contest] = rounds.parse_contests("contests", f"GallP{p}")
    entries = [_Entry(choice, "human", SimpleNamespace()) for choice in choices]
    config = {"seed": 0, "prize": 3, "currency": "GBP"}
    _decide(config, SessionStep(1, Task.CONTESTS, 1, 1, 1, 1, contest), entries, group=1)
    return entries[0].player.target, [entry.player.winnings for entry in entries]


def try_prediction(group: Any, num_right: int, drawn: int) -> int:
    """Gives the winnings of a prediction in one of the examples that the instructions promise."""
    player = group.get_player_by_id(1)
    player.num_tokens, player.lottery_number = 4, drawn
    config = group.session.config | {"prediction_prize": 3}
    _score_prediction(config, player, [4, 0], [num_right, 4 - num_right])
    return int(player.winnings)


def try_answer(group: Any, is_right: bool) -> int:
    """Gives the winnings of a reflection question in one of those examples."""
    player = group.get_player_by_id(1)
    player.scenario, question = next(iter(quiz.REFLECTION.items()))
    player.answer = question.answer if is_right else question.lure
    _mark_answers(group.session.config | {"reflection_prize": 1}, [player])
    return int(player.winnings)


def _subjects(subsession: Any, step: SessionStep) -> list[Any]:
    players = subsession.in_round(step.round_number).get_players()
    return [player for player in players if player.is_subject()]


def _decided_by(player: Any) -> str:
    """Says who made the choice: the seat's holder, an earlier holder or a fallback."""
    made = llm_bots.decision_of(player, "Contest")
    return made.decided_by if made else llm_bots.seat_of(player.participant).kind


def _entries(players: Sequence[Any]) -> list[_Entry]:
    """Gives the choices that were made. A missing one enters no average and no prediction score."""
    return [
        _Entry(choice, _decided_by(player), player)
        for player in players
        if (choice := player.chosen()) is not None
    ]


def _settle_contest(config: Config, step: SessionStep, subjects: list[Any]) -> None:
    rng = llm_bots.rng(config["seed"], "beauty matches", step.contest.name, step.repetition)
    matches = draws.draw_matches(_entries(subjects), step.contest.size or len(subjects), rng)
    for number, match in enumerate(matches, start=1):
        borrowed = [_Entry(entry.choice, entry.kind) for entry in match.borrowed]
        _decide(config, step, [*match.members, *borrowed], number, len(borrowed))


def _settle_against_models(
    config: Config, step: SessionStep, subjects: list[Any], extras: list[Any]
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


def _answer_of(extra: Any) -> opponents.OpponentAnswer:
    made = llm_bots.decision_of(extra, "OpponentContest")
    model = llm_bots.seat_of(extra.participant).model
    return opponents.OpponentAnswer(model, extra.chosen(), made.reasoning if made else "")


def _decide(
    config: Config, step: SessionStep, entries: list[_Entry], group: int, num_borrowed: int = 0
) -> None:
    result = rules.outcome([entry.choice for entry in entries], step.contest.p)
    place_in_session = (int(step.task), step.contest.name, step.repetition, group)
    rng = llm_bots.rng(config["seed"], "beauty odd pennies", *place_in_session)
    coin = smallest_coin(config)
    coins = rules.split_prize(pennies(config["prize"]) // coin, result.winners, rng)
    shares = {winner: count * coin for winner, count in coins.items()}
    kinds = Counter(entry.kind for entry in entries)
    winning = " ".join(
        map(rules.plain, sorted({entries[place].choice for place in result.winners}))
    )
    for place, entry in enumerate(entries):
        if (player := entry.player) is None:
            continue
        player.contest_group, player.num_borrowed = group, num_borrowed
        player.num_choices, player.winnings = len(entries), shares.get(place, 0)
        for kind, word in opponents.KINDS.items():
            setattr(player, f"num_{word}_faced", kinds[kind] - (kind == entry.kind))
        if len(entries) == 1:
            continue  # owed the prize, but there was no contest to win
        player.average, player.target = float(result.average), float(result.target)
        player.won, player.num_winners = place in shares, len(shares)
        player.winning_choices = winning
        if len(entries) <= MAX_LISTED_CHOICES + 1:
            others = [other.choice for other in entries if other is not entry]
            player.other_choices = " ".join(map(rules.plain, others))


def _settle_predictions(
    config: Config, step: SessionStep, subjects: list[Any], choosers: list[Any]
) -> None:
    choices = [chooser.chosen() for chooser in choosers]
    everyone = rules.count_in_bins(choice for choice in choices if choice is not None)
    for number, (player, own) in enumerate(zip(subjects, choices, strict=True), start=1):
        if (tokens := player.tokens()) is None:
            continue
        actual = list(everyone)
        if own is not None:
            actual[rules.bin_of(own)] -= 1
        rng = llm_bots.rng(config["seed"], "beauty lottery", step.contest.name, number)
        player.lottery_number = rng.randint(1, player.num_tokens)
        _score_prediction(config, player, tokens, actual)


def _score_prediction(config: Config, player: Any, tokens: list[int], actual: list[int]) -> None:
    player.actual_counts = " ".join(map(str, actual))
    player.score = rules.prediction_score(tokens, actual)
    player.won = rules.wins_lottery(player.score, player.lottery_number)
    player.winnings = pennies(config["prediction_prize"]) if player.won else 0


def _mark_answers(config: Config, subjects: list[Any]) -> None:
    for player in subjects:
        if (answer := player.field_maybe_none("answer")) is not None:
            player.correct = answer == quiz.REFLECTION[player.scenario].answer
            player.winnings = pennies(config["reflection_prize"]) if player.correct else 0
