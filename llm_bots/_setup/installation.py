"""Switches llm_bots on in an oTree project."""

from functools import cache

from llm_bots._base.deployment import require_database_url_form
from llm_bots._base.environment import load_env
from llm_bots._base.long_lived import import_for_good
from llm_bots.errors import LabError
from llm_bots.otree_internals import require_supported_version, standalone


@cache
def install() -> None:
    """Switch llm_bots on. Call this in `project.py`, which oTree imports before the apps."""
    try:
        load_env()
        require_database_url_form()
        require_supported_version()
        import_for_good("llm_bots._setup.wiring").before_apps_load()
    except ModuleNotFoundError as error:
        # oTree would take this one for a missing project.py, and carry on without a word.
        raise SystemExit(f"llm_bots needs {error.name}: pip install -r requirements.txt") from None
    except LabError as error:
        raise SystemExit(f"Error: {error}") from None


def load_project_in_memory() -> None:
    """Load the project in the working directory with llm_bots on, on a throwaway database."""
    standalone.load_in_memory(install)
