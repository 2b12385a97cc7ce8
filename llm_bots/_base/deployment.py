"""Checks that a server which strangers can reach has its secrets and its database set."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from llm_bots.errors import LabError

_URL_FORM = "postgres://USER:PASSWORD@HOST:PORT/NAME"
_SHORTEST_SECRET = 12


def is_production() -> bool:
    return os.environ.get("OTREE_PRODUCTION", "") not in ("", "0") or is_heroku()


def is_heroku() -> bool:
    return "DYNO" in os.environ


def production_problems(settings: Any) -> list[str]:
    """List what must still be set before the lab runs in production with these settings."""
    problems = []
    if len(settings.SECRET_KEY or "") < _SHORTEST_SECRET:
        problems.append(
            f"Set OTREE_SECRET_KEY (SECRET_KEY in settings.py) to {_SHORTEST_SECRET} or more "
            "random characters."
        )
    if not settings.ADMIN_PASSWORD:
        problems.append("Set OTREE_ADMIN_PASSWORD.")
    if settings.AUTH_LEVEL != "STUDY":
        problems.append("Set OTREE_AUTH_LEVEL=STUDY, or anyone can read the data and spend money.")
    if is_heroku() and settings.DEBUG:
        problems.append("Set OTREE_PRODUCTION=1, or participants see oTree's debug panel.")
    if is_heroku() and not os.environ.get("DATABASE_URL", "").startswith("postgres"):
        problems.append("Set DATABASE_URL by adding Heroku Postgres: SQLite is wiped at a restart.")
    return problems


def require_safe_production(settings: Any) -> None:
    if is_production() and (problems := production_problems(settings)):
        raise LabError("\n  ".join(["The lab will not start in production like this.", *problems]))


def require_database_url_form() -> None:
    url = os.environ.get("DATABASE_URL")
    if url is None or url.startswith("sqlite:"):
        return
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme.startswith("postgres") and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise LabError(f"DATABASE_URL must have the form {_URL_FORM}, or be unset for SQLite.")


def database_url_problem(drivers_words: str) -> str:
    """Explain a failed connection in one line, without the address, which has the password."""
    cause = re.sub(r"\s+", " ", drivers_words).strip()
    return f"No connection by DATABASE_URL, whose form is {_URL_FORM}: {cause}"
