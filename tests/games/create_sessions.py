"""Creates a session of each config that is named, and prints its pages or why it was refused."""

import json
import sys

from llm_bots import SettingError
from llm_bots._setup.installation import load_project_in_memory

load_project_in_memory()

from llm_bots.otree_internals import database  # noqa: E402
from llm_bots.otree_internals.hooks import creation, schedules  # noqa: E402
from llm_bots.seating.plan import plan_session  # noqa: E402


def outcome(name):
    try:
        plan = plan_session(creation.config_named(name), 8)
        database.transaction(lambda: creation.create(plan))
    except SettingError as error:
        return str(error)
    return " ".join(page.__name__ for page in schedules.pages_of(plan.config))


print(json.dumps({name: outcome(name) for name in sys.argv[1:]}))
