"""Finds each game's analysis by name, in the project's folder and among the installed games."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from llm_bots._base.package import ROOT


def find_analyses() -> dict[str, ModuleType]:
    """Imports every `GAME.analysis` that has `TITLE`, `LAYOUTS` and `report`."""
    here = Path.cwd()
    # As under oTree, the project's own app comes before an installed one of the same name.
    installed = [game for game in _games_in(ROOT) if not (here / game / "__init__.py").is_file()]
    own = _games_in(here)
    if own and str(here) not in sys.path[:1]:
        sys.path.insert(0, str(here))
    return {game: import_module(f"{game}.analysis") for game in dict.fromkeys(own + installed)}


def _games_in(root: Path) -> list[str]:
    games = []
    for file in sorted([*root.glob("*/analysis.py"), *root.glob("*/analysis/__init__.py")]):
        game = file.relative_to(root).parts[0]
        # Anyone's script may be called analysis.py, and importing it would run it.
        if game.isidentifier() and b"LAYOUTS" in file.read_bytes():
            games.append(game)
    return games
