"""`llm-lab translate`: writes the file in which a project translates."""

from pathlib import Path

from llm_bots import SettingError, locales
from llm_bots._base.apps import app_folder
from llm_bots._setup.installation import load_project_in_memory
from llm_bots.errors import allowed


def run(language: str, /, *, app: str = "") -> None:
    """Write a file with every sentence to translate, or add the new ones to it.

    Args:
        language: A language's code, such as pl or pt-br.
        app: Write only this app's sentences, into its own folder, so that they go with it.
    """
    if (code := locales.clean_code(language)) is None:
        raise SettingError(f"{language!r} is no language's code. Give one such as pl or pt-br.")
    load_project_in_memory()
    # These need the project loaded, or take long to import.
    from llm_bots.language import catalogues, completeness, starter
    from llm_bots.otree_internals.fields import installed_apps
    from llm_bots.prompt.library import PROJECT

    # Babel knows the languages that have two letters, but not all that have three.
    if len(code) == 2 and code != locales.project_language() and not completeness.is_known(code):
        raise SettingError(
            f"No language has the code {code}. Give the language's, not a country's."
        )
    apps = [*installed_apps(), "llm_bots"]
    if app and app not in apps:
        raise SettingError(f"There is no app {app}. {allowed(apps, app)}")
    folders = [catalogues.folder_of(name) for name in ([] if app else apps)]
    sources = [app_folder(app)] if app else [*map(app_folder, apps), PROJECT, Path("_templates")]
    home = catalogues.folder_of(app) if app else catalogues.PROJECT
    path = home / locales.folder_names(code)[0] / catalogues.FILE
    catalog = starter.write(code, path, sources, catalogues.files_of(code, [home, *folders]))
    left = sum(not starter.is_translated(message) for message in catalog if message.id)
    print(f"Wrote {path}. Of its {len(catalog)} sentences, {left} are still to be translated.")
