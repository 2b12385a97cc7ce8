"""oTree's settings. docs/settings.md explains every key of a session config."""

from os import environ

import llm_bots
from ultimatum import config as ultimatum

llm_bots.load_env()

SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1.00, participation_fee=0.00, doc="")

# With no llm_model, a machine's seat takes LLM_MODEL from .env, or else a baseline rule.
SESSION_CONFIGS = [
    dict(ultimatum.PAIRED, name="ultimatum", display_name="Ultimatum: people"),
    dict(
        ultimatum.PAIRED,
        name="ultimatum_mixed",
        display_name="Ultimatum: people propose, machines respond",
        llm_seats="role:Responder",
    ),
    dict(
        ultimatum.PAIRED,
        name="ultimatum_models",
        display_name="Ultimatum: machines only",
        llm_seats="all",
    ),
    dict(ultimatum.AGENTS, name="ultimatum_agents", display_name="Ultimatum: independent agents"),
]

ROOMS = [dict(name="lab", display_name="The lab")]

LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
USE_POINTS = True

ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = environ.get("OTREE_ADMIN_PASSWORD", "")
AUTH_LEVEL = environ.get("OTREE_AUTH_LEVEL")
# start.py makes a key of its own. Set OTREE_SECRET_KEY on any other server that others can reach.
SECRET_KEY = environ.get("OTREE_SECRET_KEY", "for-this-computer-only")
