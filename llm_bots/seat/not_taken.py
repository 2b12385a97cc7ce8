"""Sends back an answer on which the database or the app's code has failed, as if invalid.

A person would get an error page, go back, and answer otherwise.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from llm_bots.journal import calls
from llm_bots.journal.decisions import Note
from llm_bots.language import Phrase, translated
from llm_bots.otree_internals.outages import is_too_large_to_store, may_come_of_a_value
from llm_bots.seat.deciding import Rejected
from llm_bots.seat.occupant import Occupant
from llm_bots.seat.reading import Reading

logger = logging.getLogger("llm_bots")

# The error's own text could show the model what no participant sees.
_TOO_LARGE = Phrase("The page could not take this answer: something in it is too large.")
_FAILED = Phrase("The page could not take this answer.")


class NotTaken(Exception):
    """Takes the place of the error, so that all of the work is undone."""


@contextmanager
def blaming_the_answer(*, if_any: object) -> Iterator[None]:
    """Raises `NotTaken` for an error that may come of an answer, if there is one."""
    try:
        yield
    except Exception as error:
        if if_any and may_come_of_a_value(error):
            raise NotTaken from error
        raise


async def send_back(
    occupant: Occupant, reading: Reading, note: Note | None, error: BaseException
) -> Rejected:
    error = (error.__cause__ or error) if isinstance(error, NotTaken) else error
    shown, number = reading.shown, occupant.seat.id_in_session
    cause = repr(error)[:300]
    logger.warning("%s.%s failed on the answer of P%s: %a", shown.app, shown.page, number, cause)
    words = translated(_TOO_LARGE if is_too_large_to_store(error) else _FAILED)
    if note and (call := note.call):
        call.outcome, call.error = "rejected", words
        call.changes = [*call.changes, f"the page failed with {type(error).__name__}"]
        await occupant.under_lock(partial(calls.save, call, "outcome", "error", "changes"))
    return Rejected(replace(reading.view, errors=(words,)))
