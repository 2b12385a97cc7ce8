"""The labels of our games' fields, so that a test can answer by name under the default keys."""

GAMES = ("ultimatum", "herding_market", "beauty_contest")
_BINS = ["0–5", *(f"{5 * n + 1}–{5 * n + 5}" for n in range(1, 20))]

FIELD_BY_LABEL = {
    "How many coins do you offer the Responder?": "offer",
    "Do you accept or reject this offer?": "accepted",
    "What is the smallest offer that you accept, in coins?": "min_accept",
    "If your signal is white": "action_1",
    "If your signal is blue": "action_2",
    "Your number": "choice",
    "Your answer": "answer",
    "Who wins?": "quiz_winner",
    "What is your score?": "quiz_score",
    "Do you win the bonus?": "quiz_wins",
    **{label: f"tokens_{number}" for number, label in enumerate(_BINS, start=1)},
}
