"""Tells a survey tool's export by its header, and parts people's answers from what it adds."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from llm_bots.userfiles import MAX_TITLE_ROWS, Lines, from_header


@dataclass(frozen=True)
class _Tool:
    """Each pattern is for a column's letters and digits alone, in lower case."""

    name: str
    #: Columns that mark the export. A person's row has a digit in them, and no header has.
    marks: tuple[str, ...] = ()
    adds: str = ""
    #: What it writes where there is no answer.
    blanks: tuple[str, ...] = ()
    #: The column from which on there are no more answers.
    ends_at: str = ""
    has_two_headers: bool = True


_QUALTRICS = _Tool(
    "Qualtrics",
    ("startdate", "responseid"),
    r"enddate|status|progress|duration(inseconds)?|finished|recordeddate|responseset"
    r"|recipient\w+|external(data)?reference|location(latitude|longitude|accuracy)"
    r"|distributionchannel|userlanguage|q(recaptcha|relevantid|ballotbox|totalduration|url)\w*"
    r"|\w+(firstclick|lastclick|pagesubmit|clickcount)|(fl|q)\d+(do\w*|browser|version"
    r"|operatingsystem|resolution)",
    ("-99",),
)
_SURVEYMONKEY = _Tool(
    "SurveyMonkey",
    ("respondentid", "collectorid"),
    r"(start|end)date|date(created|modified)|custom(data)?\d*",
)
_TOOLS = (
    _QUALTRICS,
    _SURVEYMONKEY,
    _Tool(
        "LimeSurvey",
        (
            "(id)?(responseid|antwortid)?",
            "(lastpage)+|letzteseite",
            "(startlanguage)+|startsprache",
        ),
        r"(submitdate|seed|token|startdate|datestamp|ipaddr|refurl)\w*|accesscode|referrerurl"
        r"|date(submitted|started|lastaction)|zufallsgeneratorstartwert|zugangs(code|schlüssel)"
        r"|weiterleitungsurl",
        ("N/A",),
        ends_at=r"interviewtime\w*|totaltime|gesamtzeit",
        has_two_headers=False,
    ),
    _Tool(
        "SoSci Survey",
        ("case", "questnnr"),
        r"serial|ref|mode|language|started|time(\d+|sum|rsi)|mailsent|lastdata|status|finished"
        r"|qviewer|lastpage|maxpage|missing|missrel|deg(time|miss|rade)",
        ("-9",),
    ),
    _Tool(
        "Prolific",
        ("(submission|session)id", "participantid", "status"),
        r"\w*(accepted|started|completed|reviewed|archived)(at|datetime)+|timetaken|prolificscore"
        r"|(completion|entered)code|(total|num)(approvals|rejections)|authenticitycheck\w*|url",
        ("DATA_EXPIRED",),
        has_two_headers=False,
    ),
)
#: These write their headers in the author's language, so they are told by their first cells.
_FORMS = _Tool(
    "Google Forms or Microsoft Forms",
    adds=r"id|lastmodifiedtime|username|(total)?(score|points)|quizfeedback|language"
    r"|nom|nombre|nome|naam|имя|名前|名称|姓名|이름|correoelectrónico|adressedemessagerie"
    r"|(адрес)?электронн(ая|ой)почт[аы]|メール(アドレス)?|电子邮件(地址)?|이메일(주소)?",
)
_ADDED_BY_ANY = (
    r"(first|last)?name|email(address|adresse)?|ip(address|adresse)|prolificp?id"
    r"|(study|session|worker|assignment|hit)id"
)
_IMPORT_ID = re.compile(r"""\{["']ImportId["']: ?["'](\w*)""")
_NO_ANSWER_TO_IT = re.compile(r"_(CLICK|PAGE_SUBMIT|CLICK_COUNT|DO|BROWSER|VERSION|OS|RESOLUTION)$")
_MOMENT = re.compile(r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\D{1,8}\d\d?[:.]\d\d.{0,25}")
_NOBODYS = {"CONSENT_REVOKED", "Survey Preview", "Survey Test"}
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Export:
    tool: str
    #: A name that suits a template and an export, for each column.
    names: list[str]
    questions: list[str]
    #: The names of the columns that the tool has added.
    added: list[str]
    people: Lines


def export_in(path: Path, lines: Lines) -> Export | None:
    """Return `None` for a table that no known tool has made."""
    if not (found := _recognised(path, lines)):
        return None
    tool, ((_, header), *body), num_headers = found
    extra = [_padded(cells, header) for _, cells in body[:num_headers]]
    ids = next((row for row in extra if any(map(_IMPORT_ID.match, row))), None)
    texts = next((row for row in extra if row is not ids), [""] * len(header))
    titles, questions = header, [text or title for title, text in zip(header, texts, strict=True)]
    if tool is _SURVEYMONKEY:
        titles = questions = _joined(header, texts)
    elif header[0] == "V1":  # Qualtrics's legacy format names its own columns in the second row
        titles = [*texts[:10], *header[10:]]
    names = _names(titles)
    # Headers recur where files were joined.
    rows = [(line, _padded(cells, header)) for line, cells in body[num_headers:]]
    rows = [(line, cells) for line, cells in rows if cells not in (header, *extra)]
    added = _added(tool, names, ids or [""] * len(names), rows)
    channels = [n for n, name in enumerate(names) if name == "distributionchannel"]
    people = [
        (line, ["" if cell in tool.blanks else cell for cell in cells])
        for line, cells in rows
        if _NOBODYS.isdisjoint(cells) and not any(cells[n] in ("preview", "test") for n in channels)
    ]
    return Export(tool.name, names, [" ".join(each.split()) for each in questions], added, people)


def headers_for(questions: dict[str, str]) -> list[list[str]]:
    """Lay out names and their questions as Qualtrics does, so that they are read again as such."""
    ids = [json.dumps({"ImportId": f"QID{n}"}) for n in range(len(questions))]
    return [list(questions), list(questions.values()), ids]


def _recognised(path: Path, lines: Lines) -> tuple[_Tool, Lines, int] | None:
    """Find the tool, the lines from its header on, and how many more header rows it has."""
    top = [cells for _, cells in lines[:MAX_TITLE_ROWS]]
    for start, cells in enumerate(top):
        below = top[start + 1 : start + 3]
        if start and any(map(_IMPORT_ID.match, cells)):
            # The row of questions may have been deleted, and a title may stand in its place.
            count = 1 + (start > 1 and 2 * sum(map(bool, top[start - 2])) > sum(map(bool, cells)))
            return _QUALTRICS, lines[start - count :], count
        if any(_IMPORT_ID.match(cell) for row in below for cell in row):
            continue
        if cells[:2] == ["V1", "V2"] and below and below[0][0] == "ResponseID":
            return _QUALTRICS, lines[start:], 1
        keys = list(map(_letters, cells))
        for tool in _TOOLS:
            places = [_place(mark, keys) for mark in tool.marks]
            if max(places) < len(keys):
                marks = ["".join(_padded(row, keys)[n] for n in places) for row in below]
                return tool, lines[start:], int(bool(below) and _is_a_header(tool, below[0], marks))
    table = from_header(path, lines)
    header = table[0][1]
    first = int(_letters(header[0]) == "id" and len(header) > 1)
    cells = [_padded(row, header)[first] for _, row in table if row != header]
    return (_FORMS, table, 0) if _are_moments(cells) else None


def _is_a_header(tool: _Tool, cells: list[str], marks: list[str]) -> bool:
    """Say whether the second row is one. `marks` has its marking cells, and the third row's."""
    if not tool.has_two_headers or re.search(r"\d", marks[0]):
        return False
    # If both rows have the same marks, somebody has emptied those columns.
    return marks[1:] != marks[:1] or "Response" in cells or "Open-Ended Response" in cells


def _added(tool: _Tool, names: list[str], ids: list[str], rows: Lines) -> list[str]:
    own = re.compile("|".join([*tool.marks, tool.adds, _ADDED_BY_ANY]))
    end, added = _place(tool.ends_at, list(map(_letters, names))), []
    for place, name in enumerate(names):
        found = _IMPORT_ID.match(ids[place])
        if found and found[1].startswith("QID"):  # a question, whatever it is called
            is_added = bool(_NO_ANSWER_TO_IT.search(found[1]))
        else:
            is_added = place >= end or bool(own.fullmatch(_letters(name)))
            is_added = is_added or _are_moments([cells[place] for _, cells in rows])
        added += [name] if name and is_added else []
    return added


def _joined(header: list[str], options: list[str]) -> list[str]:
    """Give each column its question, which SurveyMonkey writes over the first option alone."""
    titles, question = [], ""
    for title, option in zip(header, options, strict=True):
        question = title or (question if option else "")
        is_bare = option in ("", "Response", "Open-Ended Response")
        titles.append(question if is_bare else f"{question} [{option}]")
    return titles


def _names(titles: list[str]) -> list[str]:
    names: dict[str, int] = {}
    found = []
    for title in titles:
        name = "_".join(re.findall(r"\w+", title.lower()))[:_LONGEST_NAME]
        names[name] = names.get(name, 0) + 1
        found.append(f"{name}_{names[name]}" if name and names[name] > 1 else name)
    return found


def _letters(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _place(pattern: str, keys: list[str]) -> int:
    return next((n for n, key in enumerate(keys) if key and re.fullmatch(pattern, key)), len(keys))


def _padded(cells: list[str], header: list[str]) -> list[str]:
    """Fill a row up to the header's length, and drop its empty cells beyond that."""
    return cells if any(cells[len(header) :]) else [*cells, *[""] * len(header)][: len(header)]


def _are_moments(cells: list[str]) -> bool:
    return any(cells) and all(map(_MOMENT.fullmatch, filter(None, cells)))
