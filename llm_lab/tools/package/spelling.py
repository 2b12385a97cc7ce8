"""Finds a text however a file spells it: in any case, and escaped for CSV, JSON, HTML or a link."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

#: A shorter text counts only as a word of its own, so that Ann is not found in "cannot".
_FOUND_IN_WORDS = 8
# Each layer of JSON doubles the backslashes.
_SPELT_OTHERWISE = re.compile(
    r"\\+u[dD][89abAB][0-9a-fA-F]{2}\\+u[dD][c-fC-F][0-9a-fA-F]{2}|\\+u[0-9a-fA-F]{4}"
    r"|\\+[nrt\"'/&%#$_]?|&(?:amp;)*#?[0-9A-Za-z]{1,8};|%(?:20|40|2[Bb])|;base64,[0-9A-Za-z+/]+"
    r"|[^\x00-\x7f]"
)
_PLAIN = str.maketrans("‘’‚“”„‐‑–", "'''\"\"\"---", "\u00ad\u200b\ufeff")
#: The scripts that put spaces between words, and digits.
_LETTER = "[0-9a-z\u00c0-\u052f]"
#: An accent or the end of a Korean syllable, which belongs to the letter before it.
_MARK = "[\u0300-\u036f\u11a8-\u11ff\u3099\u309a]"
#: These may be a file's own marks round a text, and must stay.
_EDGES = " \t\"'\\,;:[]{}<>"
_GAP = re.compile(r'([\s_]+|"+)')
_QUOTED_WORDS = 6


@lru_cache(maxsize=2**16)
def _plain(spelt: str) -> str:
    if spelt.startswith(";base64"):
        return ";"  # an image, in which any short word occurs by chance
    if units := re.findall(r"\\u(....)", spelt):
        spelt = bytes.fromhex("".join(units)).decode("utf-16-be", "replace")
    elif spelt[0] == "\\":
        spelt = " " if spelt[-1] in "nrt" else spelt[-1]
    elif spelt[0] == "&":
        spelt = html.unescape(re.sub("^&(amp;)+(?=.)", "&", spelt))
    elif "\udc80" <= spelt <= "\udcff":  # a byte of a file that is not in UTF-8
        spelt = spelt.encode(errors="surrogateescape").decode("cp1252", "replace")
    letters = unicodedata.normalize("NFKD", unquote(spelt).translate(_PLAIN)).casefold()
    return letters.replace("ı", "i").replace("i\u0307", "i")


def folded(text: str) -> str:
    """Gives the text without escapes or capitals."""
    return _SPELT_OTHERWISE.sub(lambda found: _plain(found[0]), text).lower()


@dataclass(frozen=True)
class Sought:
    """Is one text to be found."""

    text: str
    #: A part of every match, which is much quicker to look for.
    clue: str
    pattern: re.Pattern[str]
    #: Its first or last words, where a prompt's quotation of an earlier screen cuts through it.
    cut: re.Pattern[str] | None = None

    @classmethod
    def of(cls, text: str) -> "Sought":
        core = folded(text).strip(_EDGES)
        pattern, clue = _pattern(core), max(_GAP.split(core)[::2], key=len)
        letter = _LETTER if len(core) < _FOUND_IN_WORDS else r"\d"
        if re.match(letter, core):
            pattern = rf"(?<!{letter}){pattern}"
        if core[:1].isdigit():
            pattern = rf"(?<!\d\.){pattern}"
        if re.match(letter, core[-1:]):
            pattern += f"(?!{letter})"
        return cls(text, clue, re.compile(f"{pattern}(?!{_MARK})"), _cut(core))

    @classmethod
    def of_a_phone(cls, text: str) -> "Sought":
        """Finds the number with other marks between its digits too, as a model may repeat it."""
        groups = re.findall(r"\d+", folded(text))
        digits = r"[\s()./-]{0,3}".join("".join(groups))
        opening = r"\(?" if text.startswith("(") else r"\+?"
        pattern = re.compile(rf"{opening}(?<!\d)(?<!\d\.){digits}(?!\d)")
        return cls(text, groups[-1][-2:], pattern)


def _pattern(plain: str) -> str:
    return "".join(
        ('"+' if '"' in part else r"[\s_]+") if number % 2 else re.escape(part)
        for number, part in enumerate(_GAP.split(plain))
    )


def _cut(plain: str) -> re.Pattern[str] | None:
    words = plain.split()
    if not (sizes := range(min(len(words) - 1, _QUOTED_WORDS), 0, -1)):
        return None
    starts = "|".join(_pattern(" ".join(words[:size]).rstrip(_EDGES)) for size in sizes)
    ends = "|".join(_pattern(" ".join(words[-size:]).lstrip(_EDGES)) for size in sizes)
    before, after = r'(?=,?"+ to ")', r'(?:(?<=" to ")|(?<=" to ""))'
    return re.compile(rf"(?<!{_LETTER})(?:(?:{starts}){before}|{after}(?:{ends})(?!{_LETTER}))")


def places(text: str, texts: Iterable[Sought]) -> Iterator[tuple[int, int, Sought]]:
    """Gives the start and end of each match in the text as it is spelt, in order."""
    plain = folded(text)
    found = [
        (*match.span(), one)
        for one in texts
        if one.clue in plain
        for match in one.pattern.finditer(plain)
    ]
    if not found:
        return
    for one in {one for *_, one in found} if '" to "' in plain else ():
        matches = one.cut.finditer(plain) if one.cut else ()
        found += [(*match.span(), one) for match in matches if match[0]]
    # After each escape: the position in the folded text, and how far the other is ahead of it.
    ends, ahead = [0], [0]
    for spelt in _SPELT_OTHERWISE.finditer(text):
        ahead.append(ahead[-1] + len(spelt[0]) - len(_plain(spelt[0])))
        ends.append(spelt.end() - ahead[-1])
    for start, end, one in sorted(found, key=lambda each: each[:2]):
        yield (
            start + ahead[bisect_right(ends, start) - 1],
            end + ahead[bisect_right(ends, end) - 1],
            one,
        )
