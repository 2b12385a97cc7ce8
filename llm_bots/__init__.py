"""Seats a language model, or a rule, in any oTree app.

Put this in the project's `project.py`:

    try:
        import llm_bots
    except ModuleNotFoundError:  # oTree would go on without a word, and seat no model
        raise SystemExit("Install otree-llm-lab, and name it in requirements.txt.") from None

    llm_bots.install()

The names are listed in `__init__.pyi`. They load on first use, so that a game's rules can
be used in a notebook without oTree.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
