"""Tells the errors that a value can cause from those of the app's own making, or of an outage."""

from sqlalchemy.exc import DataError, StatementError


def is_too_large_to_store(error: BaseException) -> bool:
    """Say whether the database refused a value for its size.

    Postgres raises `DataError` for that, and SQLite's driver `OverflowError`.
    """
    return isinstance(error, DataError) or isinstance(_cause(error), OverflowError)


def may_come_of_a_value(error: BaseException) -> bool:
    """Say whether an answer may have caused the error, as a 0 does in a division."""
    kinds = (ArithmeticError, ValueError, LookupError, TypeError, MemoryError)
    return is_too_large_to_store(error) or isinstance(_cause(error), kinds)


def _cause(error: BaseException) -> BaseException:
    return (error.orig or error) if isinstance(error, StatementError) else error
