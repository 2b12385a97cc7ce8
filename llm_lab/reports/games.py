"""Finds each game's analysis by name, in the project's folder and among the installed games."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType


def find_analyses() -> dict[str, ModuleType]:
    """Every `GAME.analysis` that has `TITLE`, `LAYOUTS` and `report`."""
    found = {}
    for root in (Path.cwd(), Path(__file__).parents[2]):
        for file in sorted([*root.glob("*/analysis.py"), *root.glob("*/analysis/__init__.py")]):
            game = file.relative_to(root).parts[0]
            # Anyone's script may be called analysis.py, and importing it would run it.
            if game not in found and game.isidentifier() and b"LAYOUTS" in file.read_bytes():
                if str(root) not in sys.path:
                    sys.path.append(str(root))
                found[game] = import_module(f"{game}.analysis")
    return found
