"""Lets the lab take over `otree test`, and still run an app's own scripted bots."""

from collections.abc import Callable, Iterator
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import otree.bots.runner
from otree.common import get_bots_module, get_models_module
from otree.constants import AUTO_NAME_BOTS_EXPORT_FOLDER
from otree.database import db
from otree.models import Session

from llm_bots.otree_internals.patching import Hook, around
from llm_bots.otree_internals.repairs.transactions import OUTLASTS_REQUESTS


def replace_runner(run: Callable[[str | None, int | None, Path | None], None]) -> None:
    """Have `otree test` call `run(config_name, num_participants, export_folder)`."""

    @around(otree.bots.runner, "run_all_bots_for_session_config", Hook("`otree test` plays seats."))
    def run_all(
        _: object, session_config_name: str | None, num_participants: int | None, export_path: Any
    ) -> None:
        if export_path == AUTO_NAME_BOTS_EXPORT_FOLDER:
            export_path = datetime.now().strftime("__temp_bots_%b%d_%Hh%Mm%Ss")
        run(session_config_name, num_participants, Path(export_path) if export_path else None)


def bot_class(app: str) -> Any:
    """Return the `PlayerBot` in the app's `tests.py`, or `None`."""
    return getattr(get_bots_module(app), "PlayerBot", None) if find_spec(f"{app}.tests") else None


def source_of_tests(app: str) -> str:
    spec = find_spec(f"{app}.tests")
    return Path(spec.origin).read_text("latin-1") if spec and spec.origin else ""


def play_scripts(session_id: int, case: int) -> None:
    db._db.info[OUTLASTS_REQUESTS] = True
    otree.bots.runner.run_bots(session_id, case_number=case)


def bots_of(session_code: str, app: str) -> Iterator[Any]:
    """Yield a `PlayerBot` for each of the app's players, in every round."""
    session: Any = Session.objects_get(code=session_code)
    for player in get_models_module(app).Player.objects_filter(session=session).order_by("id"):
        yield bot_class(app)(
            0, app, player.id, player.subsession_id, session.id, player.participant.code
        )
