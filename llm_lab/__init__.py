"""The `llm-lab` command, and the same from Python. It finds games by name and imports none.

The names in `__init__.pyi` load on first use, so that the command starts without pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
