"""Finds the templates, styles and prompts of apps, wherever they are installed."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

from otree import settings
from otree.common2 import static_files_app
from otree.templating.loader import ibis_loader

_PACKAGE = Path(__file__).parent.parent


def app_folder(app: str) -> Path:
    spec = find_spec(app)
    return Path(spec.origin).parent if spec and spec.origin else Path(app)


def add_search_paths() -> None:
    """oTree looks in the working directory alone. The project's own files still come first."""
    ibis_loader.dirs = (
        *ibis_loader.dirs,
        *(app_folder(app) / "templates" for app in settings.OTREE_APPS),
        _PACKAGE / "templates",
        _PACKAGE / "look" / "_templates",
    )
    folders = (_PACKAGE / "static", _PACKAGE / "look" / "_static")
    static_files_app.all_directories += [str(folder) for folder in folders if folder.is_dir()]


def load_stylesheet(href: str) -> str | None:
    """The text of a stylesheet that this server would send, or `None`."""
    link = urlsplit(href)
    path = _static_file(unquote(link.path)) if not link.netloc else None
    return _read(path, path.stat().st_mtime_ns) if path else None


@lru_cache(maxsize=256)
def _static_file(url_path: str) -> Path | None:
    for folder in static_files_app.all_directories:
        root = Path(folder).resolve()
        path = (root / url_path.removeprefix("/static/")).resolve()
        if path.is_relative_to(root) and path.is_file():
            return path
    return None


@lru_cache(maxsize=64)
def _read(path: Path, _modified: int) -> str:
    return path.read_text("utf-8-sig", errors="replace")
