"""Gives an app's own code another time than the computer's. Nothing else in the process gets it.

Where the project's modules import `time` or `datetime`, they get a stand-in. The real modules
are left as they are.
"""

import builtins
import datetime
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import otree.session
from otree import settings

from llm_bots.checks import Config
from llm_bots.otree_internals.files import sources_of
from llm_bots.otree_internals.patching import Hook, around, label
from llm_bots.otree_internals.scopes import holding

Now = Callable[[], float]

_now: ContextVar[Now | None] = ContextVar("app_clock", default=None)
_OTHER_CLOCKS = re.compile(
    r"^[^#\n]*\b((Timestamp|arrow|pendulum)\.(now|utcnow|today)|asyncio\.sleep)\(", re.M
)


def showing(now: Now) -> AbstractContextManager[None]:
    """Make an app's `time()` return `now()`, in the block and in its threads and tasks."""
    return holding(_now, now)


def shown() -> float | None:
    """Return the time that the app's clock shows, or `None` if it has the computer's."""
    now = _now.get()
    return now() if now else None


def enable(is_moved: Callable[[Config], bool], start: float) -> None:
    """Give the apps movable clocks.

    Call it before they are imported. A session whose time is moved begins at `start`.
    """
    label(
        sys,
        "meta_path",
        Hook("Gives the project's own modules stand-ins for `time` and `datetime`."),
    )
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _ProjectFinder())
    # `settings.py` and `project.py` may have imported some already.
    for name, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        if _is_the_projects(name, names.get("__file__")):
            names |= {k: _STAND_INS[id(v)] for k, v in names.items() if id(v) in _STAND_INS}

    @around(otree.session, "run_creating_session_functions", Hook("Starts virtual time."))
    def create(original: Callable[[Any, Any], None], session: Any, progress: Any) -> None:
        with showing(lambda: start) if is_moved(session.config) else nullcontext():
            original(session, progress)


def when_all_have_come(
    page: Any, those: Any, meet: Callable[[Sequence[str]], float]
) -> AbstractContextManager[None]:
    """Set the app's clock to when a wait page's group has all arrived, which is `meet(codes)`."""
    everyone = (player.participant for player in those.get_players())
    now = meet([one.code for one in everyone if one._index_in_pages == page._index_in_pages])
    return showing(lambda: now)


@cache
def reads_another_clock(app: str) -> bool:
    """Say whether the app's code names a clock that cannot be moved."""
    return any(map(_OTHER_CLOCKS.search, sources_of(app, "*.py").values()))


def _movable(name: str) -> Callable[[], float]:
    def clock() -> float:
        if (now := _now.get()) is None:
            real: float = getattr(time, name)()
            return real
        return int(now() * 10**9) if name.endswith("_ns") else float(now())

    # As a class's attribute it must not become a method, since the real one does not.
    return staticmethod(clock)


def _of_now(name: str) -> Callable[..., Any]:
    real = getattr(time, name)
    return staticmethod(lambda seconds=None: real(shown() if seconds is None else seconds))


def _movable_class(real: Any) -> type:
    """Return a stand-in for `date` or `datetime` that reads the app's clock.

    It makes and recognizes the real class's objects, so that none of its own is ever stored.
    """

    class Alike(type):
        def __instancecheck__(cls, one: object) -> bool:
            return isinstance(one, real) if cls is stand_in else super().__instancecheck__(one)

        def __subclasscheck__(cls, kind: type) -> bool:
            return issubclass(kind, real) if cls is stand_in else super().__subclasscheck__(kind)

        def __eq__(cls, other: object) -> bool:
            return other is cls or (cls is stand_in and other is real)

        def __hash__(cls) -> int:
            return hash(real)

    def new(cls: type, *arguments: Any, **options: Any) -> Any:
        return real.__new__(real if cls is stand_in else cls, *arguments, **options)

    def moved(name: str, at: Callable[..., Any]) -> Any:
        def read(*zone: Any, **options: Any) -> Any:
            now = shown()
            return (getattr(real, name) if now is None else partial(at, now))(*zone, **options)

        return staticmethod(read)

    makers = {"today": "fromtimestamp", "now": "fromtimestamp", "utcnow": "utcfromtimestamp"}
    members = {
        name: moved(name, getattr(real, maker))
        for name, maker in makers.items()
        if hasattr(real, name)
    }
    stand_in: type = Alike(
        real.__name__, (real,), {"__new__": new, "__module__": "datetime", **members}
    )
    return stand_in


_CLOCKS: dict[str, Any] = {
    name + unit: _movable(name + unit)
    for name in ("time", "monotonic", "perf_counter")
    for unit in ("", "_ns")
}
_CLOCKS |= {name: _of_now(name) for name in ("localtime", "gmtime", "ctime")}
_CLOCKS["strftime"] = staticmethod(
    lambda form, moment=None: time.strftime(form, moment or time.localtime(shown()))
)
_DATES = {real.__name__: _movable_class(real) for real in (datetime.date, datetime.datetime)}
#: The stand-in for each real module, function and class, by the id of the real one.
_STAND_INS: dict[int, Any] = {}
for _module, _changed in ((time, _CLOCKS), (datetime, _DATES)):
    _STAND_INS[id(_module)] = _copy = ModuleType(_module.__name__)
    vars(_copy).update(vars(_module) | _changed)
    _STAND_INS |= {id(getattr(_module, name)): one for name, one in _changed.items()}


def _import(*arguments: Any, **options: Any) -> Any:
    module = builtins.__import__(*arguments, **options)
    return _STAND_INS.get(id(module), module)


class _Builtins(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        return vars(builtins)[name]  # added since, as by `gettext.install`


class _ProjectLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # An `import` statement, also inside a function, calls its own module's `__import__`.
        vars(module)["__builtins__"] = _Builtins(vars(builtins), __import__=_import)
        super().exec_module(module)


class _ProjectFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and type(spec.loader) is SourceFileLoader and _is_the_projects(name, spec.origin):
            spec.loader = _ProjectLoader(name, spec.loader.path)
        return spec


def _is_the_projects(name: str, file: str | None) -> bool:
    """Say whether a module is an app's, or lies beside the apps and is no part of the lab."""
    package = name.partition(".")[0]
    if not file or package in ("llm_bots", "llm_lab"):
        return False
    place = Path.cwd() / package
    return package in settings.OTREE_APPS or file.startswith((f"{place}.py", f"{place}{os.sep}"))
