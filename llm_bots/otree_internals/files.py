"""Finds the templates, styles and prompts of apps, wherever they are installed."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from otree import settings
from otree.common2 import static_files_app
from otree.templating.loader import ibis_loader

from llm_bots._base.apps import app_folder
from llm_bots.otree_internals.patching import Hook, label
from llm_bots.page.gaps import is_elsewhere, stand_ins

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the games' shared look inside the package, and a clone beside it.
_LOOK = _PACKAGE / "look" if (_PACKAGE / "look").is_dir() else _PACKAGE.parent


def sources_of(app: str, pattern: str = "**/*.py") -> dict[str, str]:
    """Return the text of the app's Python files, by their paths within its folder."""
    folder = app_folder(app)
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8", errors="replace")
        for path in folder.glob(pattern)
    }


def add_search_paths() -> None:
    """Let oTree find our templates and static files, and those of installed games.

    By itself it looks only in the working directory. The project's own files still come first.
    """
    label(ibis_loader, "dirs", Hook("Finds the templates of installed games, and ours."))
    label(static_files_app, "all_directories", Hook("Finds our styles and scripts."))
    ibis_loader.dirs = (
        *ibis_loader.dirs,
        *(app_folder(app) / "templates" for app in settings.OTREE_APPS),
        _PACKAGE / "templates",
        _LOOK / "_templates",
    )
    folders = (_PACKAGE / "static", _LOOK / "_static")
    static_files_app.all_directories += [str(folder) for folder in folders if folder.is_dir()]


def put_our_admin_templates_first() -> None:
    """Put our admin templates before oTree's of the same name, and after the project's own."""
    folders = list(ibis_loader.dirs)
    folders.insert(folders.index(Path("_templates")) + 1, _PACKAGE / "templates" / "over_otree")
    ibis_loader.dirs = tuple(folders)


def load_stylesheet(href: str) -> str | None:
    """Return the text of a stylesheet or a script that this server would send, or `None`."""
    path = _static_file(href)
    return _read(path, path.stat().st_mtime_ns) if path else None


def load_static_file(href: str, max_bytes: int) -> bytes | None:
    path = _static_file(href)
    return path.read_bytes() if path and path.stat().st_size <= max_bytes else None


def has_static_file(href: str) -> bool:
    return _static_file(href) is not None


def _static_file(href: str) -> Path | None:
    """Find the file at this address. For another server's file, find the project's copy."""
    for one in stand_ins(href) if is_elsewhere(href) else [href]:
        with suppress(ValueError, OSError):  # no such file, or no name that a file could have
            return _find(one)
    return None


@lru_cache(maxsize=256)
def _find(href: str) -> Path:
    """Find a static file, or raise. A miss is then not cached, and a later file is found."""
    link = urlsplit(href)
    for folder in () if link.netloc else static_files_app.all_directories:
        root = Path(folder).resolve()
        path = (root / unquote(link.path).removeprefix("/static/")).resolve()
        if path.is_relative_to(root) and path.is_file():
            return path
    raise FileNotFoundError(href)


@lru_cache(maxsize=64)
def _read(path: Path, _modified: int) -> str:
    return path.read_text("utf-8-sig", errors="replace")
