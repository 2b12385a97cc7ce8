"""Finds the project's files that a study's sessions depend on."""

import ast
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeGuard

import llm_bots
import llm_lab
from llm_bots import checks
from llm_bots._base.apps import app_folder
from llm_bots.language import catalogues
from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import persona_files
from llm_lab.study.design.plan import StudyPlan

PROJECT = "project.py"
#: The parts of a project that come with the lab, and that an upgrade may therefore change.
_RELEASED = ("ultimatum", "herding_market", "beauty_contest", "_templates", "settings.py")
_SUFFIXES = (".py", ".html", ".txt", ".csv", ".css", ".js", ".json", ".toml", ".po")
# These cannot change what is played.
_BESIDE_THE_GAME = ("tests", "analysis", "report")


def files_under(folder: Path) -> Iterator[tuple[str, Path]]:
    """Gives each file by its name within the folder, without caches and editors' leavings."""
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith((".", "~")) or part == "__pycache__" for part in parts)
        if path.is_file() and not hidden:
            yield "/".join(parts), path


def inputs(plan: StudyPlan) -> dict[str, Path]:
    """Gives the user's own files: prompts, catalogues, and whatever a setting names."""
    found = {}
    for cell in plan.cells.values():
        prompts = Path(cell.settings["llm_prompts"] or "_prompts")
        # A workbook that no setting names may be a master list with names, and is not copied.
        personas = persona_files(Library(cell.settings["llm_prompts"], []))
        used = list(map(personas.get, checks.names(cell.settings["llm_persona"])))
        for name, path in files_under(prompts):
            if path.suffix.lower() in (".txt", ".csv") or path in used:
                found[f"{prompts.as_posix()}/{name}"] = path
        own = catalogues.files_of(cell.settings["llm_language"], [catalogues.PROJECT])
        found |= {path.as_posix(): path for path in own}
        for value in cell.settings.values():
            for text in {value, *value.split(",")} if isinstance(value, str) else ():
                if _is_file(path := Path(text.strip())):
                    found[path.as_posix()] = path
    return dict(sorted(found.items()))


def _is_file(path: Path) -> bool:
    try:
        return bool(path.suffix) and path.is_file()
    except (OSError, ValueError):  # most settings are no path at all
        return False


def digests(plan: StudyPlan) -> dict[str, str]:
    files = inputs(plan) | {p.name: p for p in sorted(Path().glob("*.py")) if p.name != "start.py"}
    for top, folder in {"_templates": Path("_templates"), **app_folders(plan.apps)}.items():
        for name, path in files_under(folder):
            if path.suffix in _SUFFIXES and Path(name.split("/")[0]).stem not in _BESIDE_THE_GAME:
                files[f"{top}/{name}"] = path
    return {name: digest(path.read_bytes()) for name, path in files.items()}


def project_code() -> str:
    """Gives a digest of project.py that its comments, docstrings and layout do not alter.

    Nor does the guard round `import llm_bots`, which an upgrade adds.
    """
    path = Path(PROJECT)
    tree = ast.parse(path.read_bytes() if path.is_file() else b"")
    tree.body = [node.body[0] if _is_the_guard(node) else node for node in tree.body]
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return digest(ast.unparse(tree).encode())


def _is_the_guard(node: ast.stmt) -> TypeGuard[ast.Try]:
    if not isinstance(node, ast.Try) or node.orelse or node.finalbody:
        return False
    return [ast.unparse(one) for one in node.body] == ["import llm_bots"]


def has_own_rules() -> bool:
    return any(b"register_baseline" in path.read_bytes() for path in Path().glob("*.py"))


def lab_code() -> str:
    """Gives a digest of the lab itself, which tells two states of one version apart."""
    folders = [Path(package.__path__[0]) for package in (llm_bots, llm_lab)]
    paths = [path for folder in folders for _, path in files_under(folder)]
    code = (path for path in paths if path.suffix in (".py", ".txt", ".html", ".toml", ".po"))
    return digest(b"".join(path.read_bytes() for path in code))


def digest(content: bytes) -> str:
    # Git changes line ends between Windows and the rest.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def is_released(name: str) -> bool:
    return name.partition("/")[0] in _RELEASED


def is_top_module(name: str) -> bool:
    return name.endswith(".py") and "/" not in name


def app_folders(apps: list[str]) -> dict[str, Path]:
    return {app: app_folder(app) for app in apps}
