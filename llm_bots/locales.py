"""Reads language codes as oTree writes them, and finds the project's own."""

import re
import sys
from pathlib import Path

ENGLISH = "en"

_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")
_IN_SETTINGS = re.compile(rb"""^LANGUAGE_CODE\s*=\s*["']([\w-]+)["']""", re.MULTILINE)
_TRADITIONAL = {"hant", "tw", "hk", "mo"}
# As in oTree's settings, so that our numbers and its own agree on a page.
_WITH_A_DECIMAL_POINT = ("ar", "en", "he", "ja", "ko", "ms", "th", "zh")
#: What Excel saves CSV in on Windows, by language. For any other language it is cp1252.
_CODE_PAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl sq sr_Latn tk",
    "cp1251": "be bg kk ky mk mn ru sr tg tt uk",
    "cp1253": "el",
    "cp1254": "az tr uz",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "cp950": "zh_Hant",
    "gb18030": "zh_Hans",
}


def clean_code(text: object) -> str | None:
    """Spell a code as `de`, `pt-br` or `zh-hans`. Return `None` if the text is no code."""
    code = str(text).strip().lower().replace("_", "-")
    return code if _CODE.fullmatch(code) else None


def project_language() -> str:
    """Return the project's `LANGUAGE_CODE`, also to a command that loads no oTree."""
    if code := getattr(sys.modules.get("otree.settings"), "LANGUAGE_CODE", None):
        return clean_code(code) or ENGLISH
    settings = Path("settings.py")
    found = _IN_SETTINGS.findall(settings.read_bytes()) if settings.is_file() else []
    return (clean_code(found[-1].decode()) if found else None) or ENGLISH


def is_english(code: str) -> bool:
    return code.partition("-")[0] == ENGLISH


def folder_names(code: str) -> list[str]:
    """Return the folders that may hold a language's catalogue, the closest first: pt_BR, pt."""
    language, *parts = code.split("-")
    own = "_".join([language, *(p.title() if len(p) == 4 else p.upper() for p in parts)])
    if language == "zh":
        language = "zh_Hant" if _TRADITIONAL & set(parts) else "zh_Hans"
    return list(dict.fromkeys([own, language]))


def decimal_mark(code: str) -> str:
    return "." if code[:2] in _WITH_A_DECIMAL_POINT else ","


def code_page(code: str) -> str:
    pages = {name: page for page, names in _CODE_PAGES.items() for name in names.split()}
    return next((pages[name] for name in folder_names(code) if name in pages), "cp1252")
