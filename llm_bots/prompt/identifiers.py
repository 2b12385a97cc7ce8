"""Finds the columns of a table of respondents that say who someone is."""

import ipaddress
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from llm_bots.userfiles import Row

ALL = "all"

#: Patterns for a header's letters alone, since Qualtrics writes `RecipientLastName`.
_HEADERS = {
    "names": r"(first|last|given|family|middle|full|sur|fore|nick|user|maiden|your)name"
    r"|^(participant|respondent|student|subject|recipient|contact)?names?$"
    r"|^((vor|nach|familien)name|(pr[eé])?nom|(cog)?nome|nombre|apellidos?|(voor|achter)?naam)$"
    r"|^(имя|фамилия|отчество|фио|imię|nazwisko|imięinazwisko|お?名前|氏名|姓名|名字|이름|성명)$",
    "addresses": r"^(home|postal|street|mailing)?add?ress?e?$|^(street|anschrift)$"
    r"|^(адрес|adres|住所|地址|住址|주소)$",
    "telephone numbers": r"^(tele|mobile|cell)?(phone|fon)(number|no|nummer)?$|^(mobile|tel)$"
    r"|^(телефон|電話(番号)?|电话(号码)?|手机号码?|전화번호)$",
    "dates of birth": r"^(dob|dateofbirth|birthdate|birthday|geburtsdatum)$"
    r"|^(датарождения|dataurodzenia|生年月日|出生日期|생년월일)$",
    "exact locations": r"(lati|longi)tude$",
    "ids": r"(prolific|worker|mturk|assignment|submission|student|sona)(p?id|number)$"
    r"|^(externalreference|externaldatareference|completioncode|ssn|passport|matrikelnummer)$"
    r"|^(паспорт|pesel|学籍番号|学号|身份证号?码?)$",
}
_CELLS = {
    "e-mail addresses": r"[\w.+-] ?(@|[\[(]at[\])]) ?[\w-]+(\.[\w-]+)*\.[a-zA-Z]{2,}",
    "telephone numbers": r"(?<![\w.])(\+\d{1,3}[ (-]*\d[\d ()/-]{7,14}\d|"
    r"\(?\d{3}\)?[ -]\d{3}-\d{4})\b",
    "bank accounts": r"\b[A-Z]{2}\d\d( ?[A-Z0-9]{4})( ?\d{4}){2,6}",
    # Prolific's, MTurk's and Qualtrics's.
    "ids": r"\b((?=\d*[a-f])[0-9a-f]{24}|A(?=[A-Z]*\d)[A-Z0-9]{11,20}|R_[A-Za-z0-9]{15})\b",
}
_MAYBE_AN_IP_ADDRESS = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[0-9a-fA-F:]{7,39}\b")
_NOBODY = re.compile(r"[\W_]*|\d{1,3}|yes|no|true|false|n/?a|none|anonymous", re.IGNORECASE)
_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "el", "la", "le", "van", "von"}
#: Under these headers, words with capitals name something other than people.
_NO_PEOPLE = re.compile(
    "city|town|state|region|country|nation|place|resid|job|occup|profess|employ|major|field"
    "|school|universit|degree|educ|party|relig|ethnic|race|language|brand|month"
)
_SHARE_OF_KNOWN_NAMES = 0.25
_SHARE_OF_FULL_NAMES = 0.8
_FEWEST_FULL_NAMES = 3


def identifying_columns(rows: Sequence[Row]) -> dict[str, str]:
    """Find the columns that may identify people, each with what it seems to hold."""
    found = {}
    for name in rows[0].cells:
        cells = [row.cells[name] for row in rows if not _NOBODY.fullmatch(row.cells[name])]
        if cells and (kind := _kind_of(name, cells)):
            found[name] = kind
    return found


def kind_in_text(text: str) -> str:
    """Name the first kind of identifier that the text holds by its form, or return ""."""
    if any(map(_is_an_ip_address, _MAYBE_AN_IP_ADDRESS.findall(text))):
        return "IP addresses"
    return next((kind for kind, pattern in _CELLS.items() if re.search(pattern, text)), "")


def _kind_of(header: str, cells: Sequence[str]) -> str:
    letters = "".join(filter(str.isalpha, header))
    by_header = next((kind for kind, form in _HEADERS.items() if re.search(form, letters)), "")
    kind = kind_in_text("\n".join(cells)) or by_header
    return kind or ("names" if not _NO_PEOPLE.search(letters) and _are_names(cells) else "")


def _is_an_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _are_names(cells: Sequence[str]) -> bool:
    """Say whether many cells hold a given name, or nearly all differ and look like full names."""
    distinct = set(cells)
    split = (re.split(r"[\s,.'’-]+", cell.strip(".")) for cell in distinct)
    short = [words for words in split if len(words) <= 5 and all(map(str.isalpha, words))]
    known = sum(any(word.lower() in _given_names() for word in words) for words in short)
    full = sum(
        len(words) > 1 and all(word[0].isupper() or word in _PARTICLES for word in words)
        for words in short
    )
    looks_full = full >= max(_FEWEST_FULL_NAMES, _SHARE_OF_FULL_NAMES * len(cells))
    return looks_full or known >= _SHARE_OF_KNOWN_NAMES * len(distinct)


@cache
def _given_names() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("given_names.txt").read_text("utf-8").split())
