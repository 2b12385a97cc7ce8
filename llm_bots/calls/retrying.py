"""Says whether a question is asked again, and after what pause. This is the lab's only policy."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from llm_bots.calls.record import DOUBTFUL, OUTAGE, RATE_LIMIT, UNUSABLE, Call
from llm_bots.providers import CallError

MAX_ADAPTATIONS = 6
#: Waiting for a rate limit uses up no retry, but must end some time.
MOST_CALLS = 999
_MAX_BACKOFF_SECONDS = 30


def error_kinds(calls: Sequence[Call]) -> list[str]:
    return [call.error_kind for call in calls]


def ends_asking(kinds: Sequence[str], retries: int) -> bool:
    """Tells whether a question whose calls had these error kinds must be given up."""
    count = Counter(kinds)
    final = count["overflow"] + count["invalid"] + count["fatal"] + count[OUTAGE]
    return bool(final or count["transient"] > retries or count["adapted"] > MAX_ADAPTATIONS)


def reason_to_stop(calls: Sequence[Call], attempts: int, retries: int) -> str:
    """Says why these calls for one question are the last, or gives nothing if another may follow.

    `attempts` is how many replies a model gets, and `retries` how many passing errors it may have.
    """
    unusable = [call.outcome for call in calls if call.outcome in UNUSABLE]
    if len(unusable) >= attempts:
        return unusable[-1]
    kinds = error_kinds(calls)
    if "overflow" in kinds:
        return "prompt_too_long"
    return "provider_error" if ends_asking(kinds, retries) or len(calls) >= MOST_CALLS else ""


def pause_after(error: CallError, call: Call, calls: Sequence[Call], jitter: Random) -> float:
    """Gives the seconds to wait after this call, which is one of `calls`."""
    # The limiter does the waiting for a rate limit.
    if error.kind != "transient" or call.error_kind in (RATE_LIMIT, DOUBTFUL):
        return 0
    if error.retry_after is not None:
        return error.retry_after
    backoff = min(2.0 ** (error_kinds(calls).count("transient") - 1), _MAX_BACKOFF_SECONDS)
    return backoff * jitter.uniform(0.5, 1)
