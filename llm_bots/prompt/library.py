"""Finds prompt files: in the project's folder, then in the apps', then among our own."""

from collections.abc import Sequence
from pathlib import Path

from llm_bots.errors import SettingError

BUILT_IN = Path(__file__).parent / "wording"
PROJECT = Path("_prompts")


class Library:
    """The folders in which one session's prompt files are looked for."""

    def __init__(self, own_folder: str, app_folders: Sequence[Path]) -> None:
        self.own = Path(own_folder) if own_folder else PROJECT
        if own_folder and not self.own.is_dir():
            problem = "No such folder. Name one that holds your prompt files, or leave it empty."
            raise SettingError.about("llm_prompts", own_folder, problem)
        self.app_folders = [folder / "prompts" for folder in app_folders]

    def files(self, subfolder: str, *suffixes: str) -> dict[str, Path]:
        """Return a subfolder's files by stem. The project's hide an app's, and those hide ours."""
        return {
            path.stem: path
            for folder in [BUILT_IN, *reversed(self.app_folders), self.own]
            for path in sorted((folder / subfolder).glob("*"))
            if path.suffix.lower() in suffixes and path.is_file() and path.name[0] not in ".~"
        }
