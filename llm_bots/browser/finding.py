"""Finds a Chromium on this computer."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from llm_bots._base.package import how_to_add
from llm_bots.errors import LabError

_PROGRAMS = (
    *("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_HOW_TO_GET_IT = (
    "Run `python -m playwright install chromium` in the lab's environment, "
    "or name a Chromium, Chrome or Edge of your own in LLM_LAB_CHROMIUM."
)


@cache
def chromium() -> str | None:
    """Return the program to start, or `None` for Playwright's own, or raise `LabError`."""
    if not find_spec("playwright"):
        fix = f"{how_to_add('browser')} and then: python -m playwright install chromium"
        raise LabError(f"The extra `browser` is not installed. {fix}.")
    if named := os.environ.get("LLM_LAB_CHROMIUM", "").strip().strip('"'):
        if not (path := shutil.which(named)):
            raise LabError(f"LLM_LAB_CHROMIUM={named} is no program. {_HOW_TO_GET_IT}")
        return path
    if path := shutil.which(_PROGRAMS[0]):
        return path
    # Playwright's blocking API refuses to run in a thread that has an event loop.
    with ThreadPoolExecutor(1) as thread:
        if thread.submit(_has_playwrights_own).result():
            return None
    if path := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return path
    raise LabError(f"No Chromium was found. {_HOW_TO_GET_IT}")


def _has_playwrights_own() -> bool:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).is_file()
