"""Keeps keys and participants' text out of the error reports that oTree sends to Sentry."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from llm_bots.otree_internals.patching import Repair, around


def report_no_secrets() -> None:
    if not os.environ.get("SENTRY_DSN"):
        return

    @around(
        import_module("sentry_sdk"), "init", Repair("Error reports would hold keys and answers.")
    )
    def init(original: Callable[..., Any], **options: Any) -> Any:
        # Its integrations would also patch the providers' SDKs, and oTree's old SQLAlchemy.
        collected = {"stack_frame_variables": False, "http_bodies": []}
        ours = {"data_collection": collected, "auto_enabling_integrations": False}
        return original(**options | ours)
