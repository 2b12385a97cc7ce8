"""Finds installed fonts for the letters that the figures' own font lacks."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontPath, FontProperties, fontManager
from matplotlib.text import Text

from llm_bots.locales import folder_names, project_language

#: The usual fonts of Windows, macOS and Linux. Each language has its own shapes of characters.
_EAST_ASIAN = {
    "zh_Hans": ("Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "Noto Sans CJK SC"),
    "ja": ("Yu Gothic", "Meiryo", "Hiragino Sans", "Noto Sans CJK JP"),
    "ko": ("Malgun Gothic", "Apple SD Gothic Neo", "Noto Sans CJK KR"),
    "zh_Hant": ("Microsoft JhengHei", "PingFang TC", "Noto Sans CJK TC"),
}
_SHOWN_BY = {"ja": "[\u3041-\u30ff]", "ko": "[\uac00-\ud7a3]"}
#: These have a box or a coloured picture for a character, and no outline of it.
_OF_NO_USE = re.compile(r"last ?resort|colou?r|^\.", re.IGNORECASE)


def is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in ("W", "F")


def width(text: str) -> int:
    """Counts a Chinese, Japanese or Korean character as two."""
    return len(text) if text.isascii() else len(text) + sum(map(is_wide, text))


def usual_fonts(text: str) -> list[str]:
    """Lists the East Asian fonts, with those of the text's language first, or the project's."""
    own = [language for language, letters in _SHOWN_BY.items() if re.search(letters, text)]
    languages = dict.fromkeys([*own, *folder_names(project_language()), *_EAST_ASIAN])
    return [name for language in languages for name in _EAST_ASIAN.get(language, ())]


def fallbacks(text: str) -> tuple[list[str], str]:
    """Returns the fonts to add to matplotlib's own for a text, and the letters that none has."""
    own = fontManager.findfont(FontProperties())
    lacking = set(filter(str.isprintable, set(text))) - _glyphs(own)
    found = []
    for name in dict.fromkeys([*usual_fonts(text), *_installed()]) if lacking else ():
        if name in _installed() and lacking & (glyphs := _glyphs(path_of(name))):
            found.append(name)
            if not (lacking := lacking - glyphs):
                break
    return found, "".join(sorted(filter(str.isalpha, lacking)))  # an emoji is worth no warning


def fit(figure: Figure) -> list[str]:
    """Gives the figure the fonts that its texts need, and returns their names."""
    if names := fallbacks(text_in(figure))[0]:
        for text in figure.findobj(Text):
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *names])))
    return names


def text_in(figure: Figure) -> str:
    # An axis of categories names its ticks only when it is asked to.
    ticks = [t for axes in figure.axes for t in (*axes.get_xticklabels(), *axes.get_yticklabels())]
    return "".join(text.get_text() for text in (*ticks, *figure.findobj(Text)))


def to_install(letters: str) -> str:
    if all(map(is_wide, letters)):
        return "Noto Sans CJK (on Debian or Ubuntu: sudo apt install fonts-noto-cjk)"
    scripts = sorted({unicodedata.name(letter, "?").split()[0].title() for letter in letters})
    return " and ".join(f"Noto Sans {'CJK' if name == 'Cjk' else name}" for name in scripts[:3])


def is_truetype(name: str) -> bool:
    about = font_manager.get_font(path_of(name)).get_sfnt_table("maxp")
    return about is not None and about["version"][0] == 1


def path_of(name: str) -> FontPath:
    return _installed()[name]


@cache
def _installed() -> dict[str, FontPath]:
    """Gives the plainest face of each font."""
    # matplotlib's own list is from its first run, and lacks any font that was installed since.
    files = set(font_manager.findSystemFonts())
    for file in sorted(files - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # a damaged font, or one of bitmaps
            fontManager.addfont(file)
    faces = [f for f in fontManager.ttflist if f.fname in files and not _OF_NO_USE.search(f.name)]
    faces.sort(key=lambda f: (f.style != "normal", abs(int(f.weight) - 400), f.name, f.fname))
    found: dict[str, FontPath] = {}
    for face in faces:
        found.setdefault(face.name, FontPath(face.fname, face.index))
    return found


@cache
def _glyphs(path: FontPath) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
