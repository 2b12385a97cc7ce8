"""Sets the sentences that are marked beside those that a language's catalogues have."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from llm_bots import locales
from llm_bots._base.apps import app_folder
from llm_bots.errors import SettingError
from llm_bots.language import catalogues
from llm_bots.language._current import OFF, Language
from llm_bots.language.catalogues import FILE, OURS, PROJECT, Key
from llm_bots.language.marked import marked_in

#: The files whose sentences tell a person what a machine does, who gets its earnings, and
#: what is recorded.
DISCLOSING = {
    *(f"llm_bots/kit/{name}.py" for name in ("authors", "disclosure", "earnings", "kinds")),
    *(f"llm_bots/server/{name}.py" for name in ("debriefing", "endings", "notice", "told")),
    "llm_bots/server/patience_notes.py",
    *(f"llm_bots/templates/llm_bots/{name}.html" for name in ("debriefing", "help", "typing")),
}


def check_code(code: str, language: Language) -> None:
    """Refuse a code that is most likely a slip, such as `jp` for `ja`."""
    if code in (OFF, locales.ENGLISH, locales.project_language()) or language.catalogue.digest:
        return
    if not is_known(code):
        shipped = ", ".join([locales.ENGLISH, *catalogues.shipped_languages()])
        problem = f"No language has this code. The lab's sentences come in {shipped}."
        raise SettingError.about("llm_language", code, problem)


def is_known(code: str) -> bool:
    from babel import localedata

    return localedata.exists(code.partition("-")[0])


def require_disclosure(language: Language) -> None:
    """Refuse to seat machines among people who could not read that they are machines."""
    lacking = [key for key, files in _our_lacking(language).items() if files & DISCLOSING]
    if lacking:
        problem = (
            f"People must be told in their language that machines play, and {len(lacking)} of "
            f"those sentences are not translated, such as {lacking[0][1]!r} {_fix(language)} "
            "The entries that it marks as needed are enough. If your participants read English, "
            "set llm_language=en instead."
        )
        raise SettingError.about("llm_language", language.code, problem)


def what_stays_english(language: Language, apps: Sequence[str]) -> str:
    """Say how many sentences of the lab's and of the apps' are not translated, if any are."""
    counts = {"the lab": len(_our_lacking(language))}
    counts |= {app: len(_lacking(language, app_folder(app))) for app in apps}
    parts = [f"{count} of {whose}" for whose, count in counts.items() if count]
    if not parts:
        return ""
    return (
        f"With llm_language={language.code}, some sentences stay in English: "
        f"{', '.join(parts)}. {_fix(language)}"
    )


def english_of(app: str, language: Language) -> dict[str, str]:
    """Map the translation of each of an app's sentences back to it, unless two share one."""
    marked = marked_in(app_folder(app)) if language.catalogue.translations else ()
    pairs = {
        (said, text) for context, text in marked if (said := language.catalogue.find(text, context))
    }
    times = Counter(said for said, _ in pairs)
    return {said: text for said, text in pairs if times[said] == 1}


def _fix(language: Language) -> str:
    path = PROJECT / locales.folder_names(language.code)[0] / FILE
    return f"Run `llm-lab translate {language.code}`, and fill in {path.as_posix()}."


def _our_lacking(language: Language) -> dict[Key, set[str]]:
    # A test keeps our own catalogues whole.
    is_shipped = catalogues.files_of(language.code, [OURS])
    return {} if is_shipped else _lacking(language, OURS.parent)


def _lacking(language: Language, folder: Path) -> dict[Key, set[str]]:
    if locales.is_english(language.code):
        return {}
    known = language.catalogue.translations
    return {key: files for key, files in marked_in(folder).items() if key not in known}
