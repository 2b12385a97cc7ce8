"""Tells the errors that a value can cause from those of the app's own making, or of an outage."""

from sqlalchemy.exc import DataError, StatementError


def is_too_large_to_store(error: BaseException) -> bool:
    """Postgres raises the first of these, and SQLite's driver the second."""
    return isinstance(error, DataError) or isinstance(_cause(error), OverflowError)


def may_come_of_a_value(error: BaseException) -> bool:
    """Such as a division by an answer of 0, or `int()` of a text that is no number."""
    kinds = (ArithmeticError, ValueError, LookupError, TypeError, MemoryError)
    return is_too_large_to_store(error) or isinstance(_cause(error), kinds)


def _cause(error: BaseException) -> BaseException:
    return (error.orig or error) if isinstance(error, StatementError) else error
