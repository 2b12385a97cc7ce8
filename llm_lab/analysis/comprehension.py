"""Counts who passed each quiz, and at which attempt."""

import pandas as pd

from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.rounds import quizzes
from llm_lab.analysis.distributions import by_who


def comprehension(results: Results, app: str) -> pd.DataFrame:
    """Counts the passes at every quiz that this app's players took, in any app."""
    seats = results.rounds(app).drop_duplicates(KEY[:2])[[*KEY[:2], "who"]].astype(object)
    table = []
    for quiz, taken in quizzes(results.joined).merge(seats).groupby("quiz", sort=False):
        for who, own in by_who(taken).items():
            attempts = own.loc[own["passed"] == 1, "attempts"]
            counts = {
                "seats": len(own),
                "passed": len(attempts),
                "at_first_attempt": (attempts == 1).sum(),
                "at_second": (attempts == 2).sum(),
                "later": (attempts > 2).sum(),
                "attempt_unknown": attempts.isna().sum(),
                "failed": (own["passed"] == 0).sum(),
                "unanswered": own["passed"].isna().sum(),
            }
            table.append({"quiz": quiz, "who": who} | counts)
    frame = pd.DataFrame(table)
    is_known = len(frame) and not frame["attempt_unknown"].any()
    return frame.drop(columns="attempt_unknown") if is_known else frame
