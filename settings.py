"""oTree's settings. docs/reference/settings.md explains every key of a session config."""

from os import environ

import llm_bots
from beauty_contest import config as beauty_contest
from herding_market import config as herding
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
    dict(
        ultimatum.PAIRED,
        name="ultimatum_chat",
        display_name="Ultimatum: people chat with a machine, then propose",
        llm_seats="role:Responder",
        chat_seconds=120,
    ),
    dict(ultimatum.AGENTS, name="ultimatum_agents", display_name="Ultimatum: independent agents"),
    dict(beauty_contest.PAPER, name="beauty_contest", display_name="Beauty contest: people"),
    dict(
        beauty_contest.PAPER,
        name="beauty_contest_mixed",
        display_name="Beauty contest: half people, half machines",
        num_demo_participants=6,
        llm_seats="share:0.5",
    ),
    dict(
        beauty_contest.PAPER,
        name="beauty_contest_models",
        display_name="Beauty contest: machines only",
        num_demo_participants=6,
        llm_seats="all",
    ),
    dict(
        beauty_contest.REPEATED,
        name="beauty_contest_repeated",
        display_name="Beauty contest: repeated, with feedback",
    ),
    dict(herding.MARKET, name="herding_market", display_name="Herding market: people"),
    dict(
        herding.MARKET,
        name="herding_market_mixed",
        display_name="Herding market: one person among seven machines",
        llm_seats="per-group:7",
    ),
    dict(
        herding.MARKET,
        name="herding_market_advised",
        display_name="Herding market: people with a model's advice",
        llm_help="advice",
        llm_help_first_choice=True,
    ),
    dict(
        herding.AI_LABORATORY,
        name="herding_market_models",
        display_name="Herding market: machines only (the AI laboratory)",
    ),
    dict(
        herding.LAB_PROTOCOL,
        name="herding_market_lab",
        display_name="Herding market: the full lab protocol",
    ),
    dict(
        herding.PROBES,
        name="herding_market_probes",
        display_name="Herding market: questions to models on colours and instructions",
    ),
]

DEMO_PAGE_INTRO_HTML = (
    "<p>Choose a game to try it. A machine is a language model, "
    "or a rule if you have named none.</p>"
    "<p>To choose the seats, the model and the settings, "
    '<a href="/create_session">create a session</a>.</p>'
)

ROOMS = [dict(name="lab", display_name="The lab")]

LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
USE_POINTS = True

ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = environ.get("OTREE_ADMIN_PASSWORD", "")
AUTH_LEVEL = environ.get("OTREE_AUTH_LEVEL")
# start.py makes a key of its own, and a production server refuses to start without one.
SECRET_KEY = environ.get("OTREE_SECRET_KEY", "")
