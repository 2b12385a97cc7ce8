"""Lets oTree's own words, numbers and money follow each session's language.

oTree fixes them once, by `LANGUAGE_CODE`. In a session of that language they stay as they are.
"""

import gettext
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from types import SimpleNamespace
from typing import Any

import otree.constants
import otree.currency
import otree.i18n
from otree import settings
from otree.api import Page
from otree.forms import forms, widgets
from otree.templating import filters, nodes
from otree.views.abstract import GenericWaitPageMixin
from wtforms.i18n import messages_path

from llm_bots import locales
from llm_bots.language import Phrase, current, fill, number_text, translated
from llm_bots.language.templates import PLURAL, as_sentence, counted, placeholder
from llm_bots.otree_internals.patching import Hook, around, label, replace


class _OtreesWords(str):
    """Holds words that oTree translates as it starts, with their English for other sessions."""

    english: str

    @classmethod
    def of(cls, english: str, as_made: str = "") -> "_OtreesWords":
        words = cls(as_made or gettext.dgettext("django", english))
        words.english = english
        return words


def enable() -> None:
    _follow_with_words()
    _follow_with_numbers()
    _translate_what_is_marked()


@cache
def _compiled(domain: str, code: str) -> gettext.NullTranslations:
    folder = gettext.bindtextdomain(domain, None)
    return gettext.translation(domain, folder, locales.folder_names(code), fallback=True)


def otrees_words(english: str) -> str:
    return _as_in(_compiled("django", current().of_pages), english)


def _as_in(theirs: gettext.NullTranslations, english: str) -> str:
    """Say a library's words, unless it lacks them or the project has written its own."""
    words = theirs.gettext(english)
    is_ours = words == english or (None, english) in current().catalogue.by_the_project
    return translated(english) if is_ours else words


def _points(_domain: str, one: str, many: str, count: Decimal) -> str:
    compiled = _compiled("django", current().of_pages)
    catalogue = current().catalogue
    is_ours = not compiled.info() or (None, one) in catalogue.by_the_project
    own = catalogue.find_counted(one, many, count) if is_ours else None
    return own or compiled.ngettext(one, many, count)  # type: ignore[arg-type]


def _of_a_template(english: str) -> str:
    """Say the text of a `trans` tag or a button, first from the project's `messages.mo`."""
    words = _compiled("messages", current().of_pages).gettext(english)
    if words != english:
        return words
    found = current().catalogue.find(english)
    return _for_html(found, english) if found else otrees_words(english)


def _for_html(words: str, english: str) -> str:
    """Keep a translation's quotes from ending an attribute in which the English could stand."""
    return words if '"' in english else words.replace('"', "&quot;")


class _FormError(str):
    """Holds a message of WTForms', which puts a field's limits in with `%`."""

    def __mod__(self, values: Any) -> str:
        if isinstance(values, dict) and not locales.is_english(current().code):
            values = {k: number_text(v) if isinstance(v, float) else v for k, v in values.items()}
        return super().__mod__(values)


@cache
def _of_wtforms(code: str) -> gettext.NullTranslations:
    return gettext.translation("wtforms", messages_path(), [code[:2]], fallback=True)


def _form_error(english: str) -> str:
    words = _as_in(_of_wtforms(current().of_pages), english)
    return _FormError(otrees_words(english) if words == english else words)


def _counted_form_error(one: str, many: str, count: int) -> str:
    return translated(_of_wtforms(current().of_pages).ngettext(one, many, count))


def _follow_with_words() -> None:
    library = SimpleNamespace(dgettext=lambda _domain, english: otrees_words(english))
    replace(
        otree.i18n, "gettext_lib", library, Hook("Says oTree's words in the session's language.")
    )
    replace(otree.currency, "dngettext", _points, Hook("Names points in the session's language."))
    replace(
        nodes,
        "gettext",
        _of_a_template,
        Hook("Looks for a `trans` tag's text in our catalogues too."),
    )
    # A filter on a literal is applied once, as the template is read.
    label(filters, "filtermap", Hook("Lets filters translate as a page is shown."))
    filters.filtermap["gettext"] = _OtreesWords.of
    timer = _OtreesWords.of("Time left to complete this page:", Page.timer_text)
    replace(Page, "timer_text", timer, Hook("Translates the timer's text."))
    title = _OtreesWords.of("Please wait", GenericWaitPageMixin.title_text)
    replace(GenericWaitPageMixin, "title_text", title, Hook("Translates a wait page's title."))
    required = _OtreesWords.of("This field is required.", otree.constants.field_required_msg)
    replace(
        otree.constants,
        "field_required_msg",
        required,
        Hook("Translates the error of an empty field."),
    )
    errors = SimpleNamespace(gettext=_form_error, ngettext=_counted_form_error)
    label(forms.ModelForm.Meta, "get_translations", Hook("Translates a form's errors."))
    forms.ModelForm.Meta.get_translations = lambda _meta, _form: errors  # type: ignore[attr-defined]

    @around(widgets.CurrencyWidget, "get_html_fragments", Hook("Translates the unit of a field."))
    def with_unit(original: Callable[[Any], Any], widget: Any) -> Any:
        if settings.USE_POINTS and not getattr(settings, "POINTS_CUSTOM_NAME", None):
            unit = vars(widget).setdefault("unit", _OtreesWords.of("points", widget.symbol))
            widget.symbol = _said(unit)
        return original(widget)


def separators() -> tuple[str, str]:
    """Return the marks for decimals and for thousands on the session's pages."""
    decimal, thousands = current().decimal_mark, settings.THOUSAND_SEPARATOR
    return decimal, settings.DECIMAL_SEPARATOR if thousands == decimal else thousands


def money_locale() -> tuple[str, str]:
    """Return the language and the region by which oTree places a currency's symbol."""
    code = current().of_pages
    language, _, region = code.partition("-")
    if code == locales.project_language():
        return language, str(settings.LANGUAGE_CODE).partition("-")[2]
    return language, region.upper()


def _follow_with_numbers() -> None:
    def with_marks(character: str) -> str:
        return separators()[".,".index(character)] if character in ".," else character

    replace(
        otree.i18n,
        "_convert_decimal_separator_char",
        with_marks,
        Hook("Writes numbers with the marks of the session's language."),
    )

    @around(otree.currency, "format_currency", Hook("Writes money as that language does."))
    def money(original: Callable[..., str], number: Any, lc: str, LO: str, **more: Any) -> str:
        return original(number, *money_locale(), **more)


def _said(value: Any) -> Any:
    if isinstance(value, _OtreesWords):
        return value if current().is_off else otrees_words(value.english)
    return translated(value) if isinstance(value, Phrase) else value


def _translate_what_is_marked() -> None:
    label(nodes, "instruction_keywords", Hook("Adds the tags `blocktrans` and `llm_language`."))
    nodes.instruction_keywords["blocktrans"] = (_Sentence, "endblocktrans")
    nodes.instruction_keywords["llm_language"] = (_LanguageCode, None)
    filters.filtermap["translated"] = translated

    @around(nodes, "localize", Hook("Translates a `Phrase` that a page prints."))
    def printed(original: Callable[[Any], str], value: Any) -> str:
        said = _said(value)
        return original(_for_html(said, value) if isinstance(value, Phrase) else said)

    @around(forms.ModelConverter, "convert", Hook("Translates a field's label and options."))
    def field(original: Callable[..., Any], *args: Any) -> Any:
        given = args[4]  # made afresh for each form
        given |= {name: _said(given[name]) for name in ("label", "description") if name in given}
        if any(isinstance(choice[1], Phrase) for choice in given.get("choices") or ()):
            given["choices"] = [(value, _said(text)) for value, text in given["choices"]]
        return original(*args)


class _LanguageCode(nodes.Node):
    """Prints the session's language, for an attribute `lang`."""

    def wrender(self, context: Any) -> str:
        return current().code


class _Sentence(nodes.Node):
    """Does the work of `blocktrans`, which oTree accepts and ignores."""

    def exit_scope(self) -> None:
        count = counted(self.token.text)
        self._count = nodes.Expression(count, self.token) if count else None
        self._forms: list[list[Any]] = [[]]
        for child in self.children:
            if count and child.token.type != "TEXT" and child.token.text == PLURAL:
                self._forms.append([])
            else:
                self._forms[-1].append(child)
        printing = (child for form in self._forms for child in form if child.token.type != "TEXT")
        printed: dict[str, str] = {}
        names = {child: placeholder(child.token.text, count, printed) for child in printing}
        self._values = {name: child for child, name in names.items() if name}
        self._english = [
            as_sentence(f"{{{names[node]}}}" if node in names else node.token.text for node in form)
            for form in (self._forms[0], self._forms[-1])
        ]

    def wrender(self, context: Any) -> str:
        count, (one, many) = self._count.eval(context) if self._count else 1, self._english
        if (found := current().catalogue.find_counted(one, many, count)) is None:
            return "".join(node.render(context) for node in self._forms[0 if count == 1 else -1])
        values = {name: node.render(context) for name, node in self._values.items()}
        return fill(_for_html(found, one + many), values)
