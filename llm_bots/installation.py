"""Switches llm_bots on in an oTree project."""

from functools import cache
from importlib import import_module

from llm_bots.deployment import require_database_url_form
from llm_bots.environment import load_env
from llm_bots.errors import LabError
from llm_bots.long_lived import import_for_good


@cache
def install() -> None:
    """Call this in `project.py`, which oTree imports before the apps."""
    try:
        load_env()
        require_database_url_form()
        import_module("llm_bots.otree_internals").require_supported_version()
        import_for_good("llm_bots.wiring").before_apps_load()
    except ModuleNotFoundError as error:
        # oTree would take this one for a missing project.py, and carry on without a word.
        raise SystemExit(f"llm_bots needs {error.name}: pip install -r requirements.txt") from None
    except LabError as error:
        raise SystemExit(f"Error: {error}") from None
