"""Finds, reads and checks gettext catalogues. They are read as `.po`, so nothing is compiled."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from gettext import c2py
from pathlib import Path
from typing import TYPE_CHECKING

from llm_bots import locales
from llm_bots._base.apps import app_folder
from llm_bots.errors import SettingError
from llm_bots.userfiles import read_text

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

OURS = Path(__file__).parent.parent / "locale"
#: The folder in which oTree, too, looks for a project's catalogues.
PROJECT = Path("_locale")
FILE = Path("LC_MESSAGES", "llm_lab.po")
PLACEHOLDER = re.compile(r"\{([A-Za-z_][^{}\s]*)\}")

# The tags of a prompt are not among these, since they are words to a model.
_HTML = re.compile(
    r"</?(?:a|abbr|b|br|code|div|em|i|kbd|li|ol|p|q|small|span|strong|su[bp]|u|ul)\b[^<>]*>"
)
_LINE = re.compile(r'|#.*|(?:msg[\w\[\]]+\s+)?"(?:[^"\\]|\\.)*"')
#: A sentence's context, or `None`, and its English text.
Key = tuple[str | None, str]


@dataclass(frozen=True)
class _TranslatedForms:
    forms: tuple[str, ...]
    #: Gives the place in `forms` for a count.
    form_for: Callable[[int], int]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Holds the translations of one language."""

    translations: dict[Key, _TranslatedForms] = field(default_factory=dict)
    #: The sentences that the project's catalogue has, other than as copies of what is shipped.
    by_the_project: frozenset[Key] = frozenset()

    def forms(self, sentence: str, context: str | None = None) -> tuple[str, ...]:
        found = self.translations.get((context, sentence))
        return found.forms if found else ()

    def find(self, sentence: str, context: str | None = None) -> str | None:
        return next(iter(self.forms(sentence, context)), None)

    def find_counted(self, one: str, many: str, count: float | Decimal) -> str | None:
        entries = entries_for(one, many)
        found = self.translations.get((None, forms_of(entries[0 if count == 1 else -1])[0]))
        if found is None or len(found.forms) == 1:
            return found.forms[0] if found else None
        # gettext has no rule for fractions. They take the form of 2 in the languages that we know.
        return found.forms[found.form_for(abs(int(count)) if count == int(count) else 2)]

    @cached_property
    def digest(self) -> str:
        """Hash the translations, or give "" if there are none."""
        texts = sorted((key[0] or "", key[1], one.forms) for key, one in self.translations.items())
        return hashlib.sha256(ascii(texts).encode()).hexdigest()[:12] if texts else ""


def folder_of(app: str) -> Path:
    return app_folder(app) / "locale"


def shipped_languages() -> list[str]:
    folders = (path.parent.parent.name for path in OURS.glob(f"*/{FILE.as_posix()}"))
    return sorted(name.lower().replace("_", "-") for name in folders)


def files_of(code: str, folders: Iterable[Path]) -> list[Path]:
    """Return the language's catalogues in these folders. An earlier one outranks a later one."""
    paths = (folder / name / FILE for folder in folders for name in locales.folder_names(code))
    return [path for path in paths if path.is_file()]


def load(code: str, apps: Sequence[str]) -> Catalogue:
    """Join the project's catalogue, the apps' and ours, in that order of rank."""
    shipped = Catalogue(translations_in(code, [*map(folder_of, apps), OURS]))
    own = translations_in(code, [PROJECT])
    differing = (key for key, one in own.items() if one.forms != shipped.forms(key[1], key[0]))
    return Catalogue(shipped.translations | own, frozenset(differing))


def translations_in(code: str, folders: Iterable[Path]) -> dict[Key, _TranslatedForms]:
    translations: dict[Key, _TranslatedForms] = {}
    for path in reversed(files_of(code, folders)):
        saved = path.stat()
        translations |= _in_file(path.absolute(), saved.st_mtime_ns, saved.st_size)
    return translations


def read(path: Path) -> "Catalog":
    # Babel is not even imported for a session in English.
    from babel.messages.pofile import PoFileError, read_po

    text = read_text(path)
    # Babel would take any first and last letter for the quotes, and drop them.
    for number, line in enumerate(text.split("\n"), 1):
        if not _LINE.fullmatch(line.strip()):
            raise _wrong_line(path, number, line)
    try:
        return read_po(io.StringIO(text), abort_invalid=True)
    except PoFileError as error:
        raise _wrong_line(path, error.lineno + 1, error.line) from None
    except (ValueError, LookupError) as error:
        raise SettingError(f"{path} is no gettext catalogue: {error}") from None


def _wrong_line(path: Path, number: int, line: object) -> SettingError:
    return SettingError(
        f"{path}, line {number}, is not as in a gettext catalogue: {line}\n"
        'Each text stands in straight quotes, with \\" for a quote.'
    )


def entries_for(one: str, many: str) -> list[str | tuple[str, ...]]:
    """Return what a catalogue holds for a sentence with two forms.

    A singular without its number is an entry of its own, since Russian has the singular for 21
    too, and French for 0.
    """
    has_its_number = "{count}" in one or "{}" in one  # the second is oTree's way
    return [(one, many)] if has_its_number or one == many else [one, (many, many)]


def key_of(message: "Message") -> Key:
    return message.context, forms_of(message.id)[0]


def forms_of(text: str | Sequence[str] | None) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text or ("",))


@lru_cache(maxsize=64)
def _in_file(path: Path, _modified: int, _size: int) -> dict[Key, _TranslatedForms]:
    catalog, translations = read(path), {}
    try:
        form_for = c2py(catalog.plural_expr)
        num_forms = max(map(form_for, range(200))) + 1
    except (ValueError, ZeroDivisionError) as error:
        raise SettingError(f"{path} has a wrong rule in Plural-Forms: {error}") from None
    for message in catalog:
        forms = forms_of(message.string)
        if not message.id or message.fuzzy or not any(forms):
            continue
        if problem := _problem(forms_of(message.id), forms, num_forms):
            raise SettingError(f"{path}, line {message.lineno}: {problem}")
        translations[key_of(message)] = _TranslatedForms(forms, form_for)
    return translations


def _problem(english: Sequence[str], forms: Sequence[str], num_forms: int) -> str | None:
    """Say what would make a translation false, or break the page that shows it."""
    if len(english) > 1 and not (len(forms) >= num_forms and all(forms)):
        return f"The translation needs {num_forms} forms, from msgstr[0] on. Fill in each."
    allowed = {name for text in english for name in PLACEHOLDER.findall(text)}
    for form in forms:
        names = set(PLACEHOLDER.findall(form))
        if unknown := names - allowed:
            return f"The English text has no {{{min(unknown)}}}. Leave names in braces as they are."
        if lacking := allowed - names:
            return f"The translation lacks {{{min(lacking)}}}. Put it in."
        if (places := _places(english[0])) and _places(form) != places:
            return f"The translation must have {' and '.join(places)}, and no other % or {{}}."
        if _markup(form) not in map(_markup, english):
            return "The translation must have the same tags, such as <strong>, as the English text."
    return None


def _places(text: str) -> list[str]:
    """List the places for values in a sentence of oTree's, which fills them in itself."""
    return sorted(re.findall(r"%\(\w+\)[sd]|\{\}|%", text)) if re.search(r"%\(|\{\}", text) else []


def _markup(text: str) -> tuple[Counter[str], int]:
    return Counter(_HTML.findall(text)), text.count("<")
