"""Lets a study that an earlier release began go on, or be replayed, just as it was played."""

from llm_lab.study.messages import Json

#: How a study was played if its release lacked these settings, where that is not today's default.
_NOT_BY_DEFAULT: Json = {"llm_images": False, "llm_max_turns": 0}
SETTINGS_THEN = _NOT_BY_DEFAULT | {"llm_idle_seconds": 60, "llm_typing_speed": 8, "chat_seconds": 0}
#: A game's file, its digest in a release (`None` if absent), and today's, which plays the same.
_SAME_PLAY = {
    ("beauty_contest/templates/beauty_contest/head.html", "759ca9ca903b5ee0", "564152209447a1b5"),
    ("herding_market/wording.py", "3721fe69c383d1cd", "b4c501b7f70b7e1a"),
    ("ultimatum/config.py", "70370822933b41c0", "ed7c1e1bd67ef0a2"),
    ("ultimatum/export.py", "b2ee227f45d97cf1", "52b25f2cc603f8f6"),
    ("ultimatum/pages.py", "03755b00ff09d0df", "4d4838fb42a9c2f1"),
    ("ultimatum/templates/ultimatum/Chat.html", None, "b16fbefb67e292c1"),
    ("ultimatum/templates/ultimatum/rules.html", "cf636b0738330f21", "48d946f0e4d9ce27"),
}


def changes_to_play_as(manifest: Json) -> dict[str, str]:
    """For `--set`, so that this release asks its models no more than that one did."""
    settings = manifest["cells"][0]["settings"]
    lacking = {key: str(was) for key, was in _NOT_BY_DEFAULT.items() if key not in settings}
    return lacking | {
        key: given for key, given in manifest["set"].items() if key in _NOT_BY_DEFAULT
    }


def without_upgrades(wanted: Json, stored: Json) -> Json:
    """`wanted`, less what differs from `stored` only because the release is newer."""
    sources = dict(wanted["sources"])
    for name, digest in wanted["sources"].items():
        if (name, then := stored["sources"].get(name), digest) in _SAME_PLAY:
            sources[name] = then
    had = stored["cells"][0]["settings"]
    added = [(key, value) for key, value in SETTINGS_THEN.items() if key not in had]
    cells = [
        cell | {"settings": {k: v for k, v in cell["settings"].items() if (k, v) not in added}}
        for cell in wanted["cells"]
    ]
    return wanted | {"sources": sources, "cells": cells}
