"""Writes the catalogue from which a translator starts, and brings an existing one up to date."""

import io
from collections.abc import Sequence
from pathlib import Path

from babel import UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.pofile import write_po

from llm_bots import locales
from llm_bots.errors import SettingError
from llm_bots.language import catalogues
from llm_bots.language.catalogues import folder_of, forms_of, key_of
from llm_bots.language.completeness import DISCLOSING
from llm_bots.language.marked import sentences_of
from llm_bots.language.templates import tag_left_in

_HEADING = """\
# Write each translation between the quotes after msgstr. An empty one stays in English.
# Keep {names} in braces, and tags such as <strong>, as they are. Save the file as UTF-8."""
_DISCLOSES = "Needed before people can play with machines."
#: The messages of WTForms that an oTree form can show, by which its catalogues look them up.
_FORM_ERRORS = (
    *(f"Not a valid {kind} value" for kind in ("integer", "float", "decimal")),
    "Not a valid choice",
    *(f"Number must be {limit}." for limit in ("at least %(min)s", "at most %(max)s")),
    "Number must be between %(min)s and %(max)s.",
    "Field cannot be longer than %(max)d characters.",
    "Invalid Choice: could not coerce",
)


def write(code: str, path: Path, sources: Sequence[Path], earlier: Sequence[Path]) -> Catalog:
    """Write the sentences of `sources` to `path`, and keep all that it holds.

    A sentence that it has not translated gets the first translation that `earlier` files have.
    """
    own = catalogues.read(path) if path.exists() else None
    others = [catalogues.read(file) for file in earlier]
    catalog = own if own is not None else _empty(code, others)
    wanted = [message for message in sentences_of(sources) if message.id]
    for message in wanted:
        _require_plain(message)
    if catalogues.OURS.parent in sources and path.is_relative_to(catalogues.PROJECT):
        wanted += _otrees_words(code, catalog)
    for message in filter(_discloses, wanted):
        message.auto_comments.append(_DISCLOSES)
    template = Catalog()
    for message in sorted(wanted, key=_discloses, reverse=True):
        template[message.id] = message
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    usable = [other for other in reversed(others) if other.num_plurals == catalog.num_plurals]
    known = {key_of(one): one.string for other in usable for one in other if is_translated(one)}
    for message in catalog:
        message.flags &= {"fuzzy"}  # Babel takes a % for a placeholder
        if message.id and not any(forms_of(message.string)):
            message.string = known.get(key_of(message), message.string)
    catalog.charset = "utf-8"
    whole = io.BytesIO()
    write_po(whole, catalog, width=100, include_lineno=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(whole.getvalue())
    return catalog


def is_translated(message: Message) -> bool:
    return all(forms_of(message.string)) and not message.fuzzy


def _require_plain(message: Message) -> None:
    file, tag = message.locations[0][0], tag_left_in(" ".join(forms_of(message.id)))
    if tag and file.endswith(".html"):
        raise SettingError(
            f"{file}: blocktrans holds only text and values, and not {tag}. "
            "Put that outside it, with a whole sentence in each branch."
        )


def _discloses(message: Message) -> bool:
    return any(file in DISCLOSING for file, _ in message.locations)


def _empty(code: str, others: Sequence[Catalog]) -> Catalog:
    try:
        catalog = Catalog(locales.folder_names(code)[0], header_comment=_HEADING, fuzzy=False)
    except (UnknownLocaleError, ValueError):
        catalog = Catalog(header_comment=_HEADING, fuzzy=False)
    catalog.project, catalog.version = "otree-llm-lab", ""
    catalog.msgid_bugs_address = catalog.last_translator = catalog.language_team = ""
    catalog.revision_date = catalog.creation_date
    # Written out, so that a translator sees the rule and can change it.
    rule = others[-1].plural_forms if others else catalog.plural_forms
    catalog.mime_headers = [("Plural-Forms", rule)]
    return catalog


def _otrees_words(code: str, own: Catalog) -> list[Message]:
    """Return the sentences of oTree and of its forms that the language lacks, or the user has."""
    of_otree = [one.id for one in catalogues.read(folder_of("otree") / "django.pot") if one.id]
    come = ((of_otree, _comes_in(code, "otree")), (_FORM_ERRORS, _comes_in(code[:2], "wtforms")))
    texts = (text for each, comes in come for text in each if not comes or text in own)
    return [Message(text, locations=[("otree", 0)]) for text in texts]


def _comes_in(code: str, package: str) -> bool:
    names = {code, *locales.folder_names(code)}
    return locales.is_english(code) or any((folder_of(package) / n).is_dir() for n in names)
