"""A language that nobody speaks: English in other letters, so that real English stands out."""

import json
import re

from babel.messages.pofile import read_po, write_po
from selectolax.lexbor import LexborHTMLParser

CODE = "qaa"  # ISO 639 keeps it for private use
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_GREEK = "αβψδεφγηιξκλμνοπϙρστθωϝχυζ"
_LETTERS = str.maketrans(_LATIN + _LATIN.upper(), _GREEK + _GREEK.upper())
_TAGS = "a|b|br|code|div|em|i|li|p|q|span|strong|su[bp]|ul"
_KEPT = re.compile(rf"(\{{[^{{}}\s]*\}}|%\(\w+\)\w|</?(?:{_TAGS})\b[^<>]*>|&\w+;)")
_READ_ALOUD = ("aria-label", "title", "placeholder", "alt")


def said(english):
    parts = _KEPT.split(english)
    return "".join(part if n % 2 else part.translate(_LETTERS) for n, part in enumerate(parts))


def teach(lab):
    """Do as a user would: write the file to start from, and fill it in."""
    done = lab.run("llm-lab", "translate", CODE)
    assert done.returncode == 0, done.stdout
    path = lab.folder / "_locale" / CODE / "LC_MESSAGES" / "llm_lab.po"
    with path.open("rb") as file:
        catalog = read_po(file)
    for message in filter(lambda message: message.id, catalog):
        message.string = tuple(map(said, message.id)) if message.pluralizable else said(message.id)
    with path.open("wb") as file:
        write_po(file, catalog)


def words_of(html):
    """All that a page shows or reads aloud, and all that our scripts are given to say."""
    page, found = LexborHTMLParser(html), []
    for node in page.css("*"):
        found += [node.attributes.get(name) or "" for name in _READ_ALOUD]
        found += json.loads(node.attributes.get("data-words") or "{}").values()
    page.strip_tags(["script", "style"])
    return " ".join([*found, page.root.text(separator=" ")])


def english_in(text, *known):
    """The runs of Latin words, but for codes, names of models and what `known` matches."""
    text = re.sub(
        "|".join([r"\w*\d\w*", r"(openai|baseline):\S+", "stand-in", "oTree", *known]), "", text
    )
    return re.findall(r"[A-Za-z]{2,}(?:[ ,']+[A-Za-z]+)*", text)
