"""Knows the language of the session for which code is running."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from llm_bots import locales
from llm_bots._base.apps import app_folder
from llm_bots.language import catalogues
from llm_bots.language.catalogues import Catalogue
from llm_bots.language.marked import marked_in

#: The `llm_language` of what was begun before that setting: English among oTree's own words.
OFF = "off"


@dataclass(frozen=True)
class Language:
    """Holds what a session is played in."""

    #: The language of our sentences and the games'.
    code: str
    #: The language of oTree's own words, and of numbers and money.
    of_pages: str
    catalogue: Catalogue
    #: Whether it stands for `OFF`, in which oTree's words stay as oTree has made them.
    is_off: bool = False

    @property
    def digest(self) -> str:
        """Name the language and its translations for a prompt's hash, or give "" for English."""
        is_as_written = locales.is_english(self.code) and not self.catalogue.digest
        return "" if is_as_written else f"{self.code} {self.catalogue.digest}".strip()

    @cached_property
    def decimal_mark(self) -> str:
        return locales.decimal_mark(self.of_pages)


_current: ContextVar[Language | None] = ContextVar("language", default=None)
_loaded: dict[tuple[str, tuple[str, ...]], Language] = {}


def language_of(config: Mapping[str, Any], *, afresh: bool = False) -> Language:
    """Return the language of the session that has this config.

    `afresh` reads its catalogues again. If that fails, running sessions keep what they had.
    """
    # Creation settles the setting, so only a session from an earlier release has none.
    key = (config.get("llm_language") or OFF, tuple(config.get("app_sequence", ())))
    if afresh or key not in _loaded:
        _loaded[key] = _load(*key)
    return _loaded[key]


def _load(code: str, apps: tuple[str, ...]) -> Language:
    project = locales.project_language()
    if code == OFF:
        return Language(locales.ENGLISH, project, Catalogue(), is_off=True)
    # English is the way out for a language that we lack, and the apps' own pages are still in that.
    is_a_way_out = locales.is_english(code) and code != project
    stays = is_a_way_out and not all(_is_translatable(app, project) for app in apps)
    return Language(code, project if stays else code, catalogues.load(code, apps))


def _is_translatable(app: str, code: str) -> bool:
    """Say whether the app's pages come from catalogues, and so are English without one.

    The catalogues are its own, or the project's for this language.
    """
    if any(catalogues.folder_of(app).glob(f"*/{catalogues.FILE.as_posix()}")):
        return True
    own = catalogues.translations_in(code, [catalogues.PROJECT])
    return bool(own and own.keys() & marked_in(app_folder(app)))


@cache
def _of_the_project() -> Language:
    return _load(locales.project_language(), ())


def current() -> Language:
    """Return the language of the session in hand, or else the project's."""
    return _current.get() or _of_the_project()


def speak(language: Language | None) -> None:
    """Use this language for the rest of the request or the task."""
    _current.set(language)


@contextmanager
def speaking(language: Language | None) -> Iterator[None]:
    """Use this language within a block, or with `None` the project's."""
    token = _current.set(language)
    try:
        yield
    finally:
        _current.reset(token)
