"""Languages with just the sentences that a test needs."""

from llm_bots.language import Language, speaking
from llm_bots.language.catalogues import Catalogue, _TranslatedForms

KEY = "JSON key, in ASCII"
MARK = "mark in a page's text"


def speaks(code, sentences=()):
    """A sentence with a context is given as a pair."""
    translations = {
        key if isinstance(key, tuple) else (None, key): _TranslatedForms((said,), lambda _: 0)
        for key, said in dict(sentences).items()
    }
    return speaking(Language(code, code, Catalogue(translations)))
