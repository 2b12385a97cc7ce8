"""Spares the garbage collector work, above all on imports, which live as long as the process."""

import gc
import sys
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Import a module, and keep the garbage collector from ever searching what is loaded.

    A large import is otherwise searched as it loads, ever after, and at exit.
    """
    if name in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
