"""Plans the demos that anyone may start at `OTREE_AUTH_LEVEL=DEMO`. Rules play, for free."""

import time
from collections import deque

from llm_bots.checks import Config
from llm_bots.errors import SettingError
from llm_bots.seating.plan import SessionPlan, plan_session
from llm_bots.settings.baselines import is_baseline

MOST_AN_HOUR = 200

_started_at: deque[float] = deque(maxlen=MOST_AN_HOUR)


def plan_for_a_stranger(config: Config, num_participants: int) -> SessionPlan:
    if config["llm_help"] == "chat":
        raise SettingError("This demo needs a language model. Log in at /login to start it.")
    if len(_started_at) == MOST_AN_HOUR and time.monotonic() - _started_at[0] < 3600:
        raise SettingError(
            f"{MOST_AN_HOUR} demos have been started in the last hour. Try again later, or log in."
        )
    _started_at.append(time.monotonic())
    return plan_session(config, num_participants, allows=is_baseline)
