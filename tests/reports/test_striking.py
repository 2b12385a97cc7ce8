"""What a package strikes, however it is spelt, and what it must leave alone."""

import csv
import html
import json
import unicodedata
import zipfile
from pathlib import Path

import pytest

from llm_bots._base.csv_files import as_csv
from llm_bots.errors import LabError
from llm_bots.prompt.builder import Repeats
from llm_bots.prompt.library import Library
from llm_bots.prompt.texts import Texts, load_wrapper
from llm_lab.tools.package import screens
from llm_lab.tools.package.data import copy_log
from llm_lab.tools.package.leftovers import require_none_left
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.project import copy_code
from llm_lab.tools.package.spelling import Sought
from llm_lab.tools.package.strike_list import protect_code, read_list
from llm_lab.tools.package.striking import Striker

NAME = 'Jürgen "Jojo" O\'Neil-Weiß & 😀 Söhne'


def striker(*texts):
    return Striker(map(Sought.of, texts))


def struck(text, *listed):
    return striker(*listed).strike(text, Path())


@pytest.mark.parametrize(
    "spelt",
    [
        str,
        json.dumps,
        lambda text: json.dumps(json.dumps(json.dumps(text))),
        lambda text: json.dumps(json.dumps(text, ensure_ascii=False)),
        lambda text: as_csv([[json.dumps({"a": text}), "next"]]),
        lambda text: html.escape(html.escape(text)),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
@pytest.mark.parametrize("typed", [NAME, NAME.upper(), NAME.replace(" ", "\n ").replace("'", "’")])
def test_a_text_is_struck_in_any_spelling_and_the_rest_is_kept(spelt, typed):
    around = 'Grüße,\n{}\t"é" \\ {}'
    assert struck(spelt(around.format(typed, typed)), NAME) == spelt(
        around.format(*["REMOVED"] * 2)
    )


@pytest.mark.parametrize(
    ("listed", "text", "right"),
    [
        (
            ["Ann"],
            r"ANN's plan\nAnn cannot, Anna, Ann\u00e9",
            r"REMOVED's plan\nREMOVED cannot, Anna, Ann\u00e9",
        ),
        (["Nora"], r"a\nora", r"a\nora"),
        (
            ["Abe"],
            "hash 3abe9 data:image/png;base64,x/abe+y",
            "hash 3abe9 data:image/png;base64,x/abe+y",
        ),
        (["Rene"], "Rene\u0301", "Rene\u0301"),
        (["Anna Müller"], "Anna Müllers Hund", "REMOVEDs Hund"),
        (["Anna Lee", "Lee Harvey"], "Anna Lee Harvey!", "REMOVED!"),
        (["王伟", "Ann"], "我是王伟和Ann。", "我是REMOVED和REMOVED。"),
        (["Işık"], "IŞIK", "REMOVED"),
        (["1234567"], "1234567, 0.1234567, 12345678", "REMOVED, 0.1234567, 12345678"),
        (['"Smith, ""Al"""'], '["Smith, \\"Al\\""]', '["REMOVED\\""]'),
        (["Ann Lee"], '{"send_to_ann_lee": 1}', '{"send_to_removed": 1}'),
    ],
)
def test_only_the_text_itself_is_struck(listed, text, right):
    assert struck(text, *listed) == right


@pytest.mark.parametrize(
    "contact",
    [
        *("a.b+c@mail.example.co.uk", "jürgen(at)example.de", "+49 171 2345678", "0171/2345678"),
        *("+44 (0)20 7946 0958", "(415) 555-0132", "415.555.0132", "01712345678", "020 7946 0958"),
        *("+33 6 12 34 56 78", "0049-171-2345678", "+14155550132", "(030) 1234567"),
    ],
)
def test_a_contact_that_someone_typed_is_struck(contact):
    text = f"Write to {contact}. I sent 10."
    assert Striker(typed=[text]).strike(text, Path()) == "Write to REMOVED. I sent 10."


def test_a_name_is_struck_where_a_prompts_quotation_cuts_through_it():
    repeats, block = (
        Repeats(Texts(load_wrapper(Library("", [])))),
        f"1 2 3 4 5 Ann Lee {'.' * 300} Ann Lee 1 2 3 4 5",
    )
    prompt = json.dumps([repeats.shorten(number, [block]) for number in (1, 2)])
    assert r"from \"1 2 3 4 5 REMOVED\" to \"REMOVED 1 2 3 4 5\"" in struck(prompt, "Ann Lee")


def test_a_number_that_is_called_a_phone_is_struck_in_any_layout():
    typed = Striker(typed=["My phone number is 415 555 0132"])
    assert typed.strike("4155550132 or 415-555-0132", Path()) == "REMOVED or REMOVED"


@pytest.mark.parametrize(
    "answer",
    [
        *("1000000", "1 000 000 000", "0.123456789", "10 20 30 40 50", "0 10 20 30 40 50"),
        *("100-200-3000", "01.02.2024", "01/02/2024 1030", "2024-01-02 10:30", "+10 +20 -30 +40"),
        *("3.14159265358", "03 12 25 33 41", "12345678901", "5 @ 1.50", "I call 1000000"),
        *("+2500000", "0.25 0.50 0.75 1.00", "+0.123456789"),
    ],
)
def test_numbers_are_no_contacts(answer):
    assert Striker(typed=[answer]).texts == []


def test_a_tables_cells_stay_apart_and_guarded(tmp_path):
    rows = [["a", "b"], ["Ann", "Lee"], ["+49 171 2345678", '=1 "Ann,Lee"']]
    (tmp_path / "in.csv").write_text(as_csv(rows), "utf-8-sig", newline="")
    private = Private(Striker([Sought.of("Ann,Lee")], typed=[rows[2][0]]))
    copy_log(tmp_path / "in.csv", tmp_path / "out.csv", private)
    copied = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert copied == [*rows[:2], ["REMOVED", '\'=1 "REMOVED"']]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_and_lists_are_read_as_people_save_them(tmp_path, encoding):
    file = tmp_path / "names.txt"
    file.write_bytes('Jürgen Weiß \r\n\r\n;;\r\n"Lee, Ann";;\r\njürgen weiß\r\n£5'.encode(encoding))
    with pytest.raises(LabError, match="line 6: '£5' is too short"):
        read_list(file)
    file.write_bytes('Jürgen Weiß \r\n\r\n;;\r\n"Lee, Ann";;\r\njürgen weiß'.encode(encoding))
    listed = read_list(file)
    assert len(listed) == 2
    copy_code(file, tmp_path / "copy.txt", Private(Striker(listed)))
    right = 'REMOVED \r\n\r\n;;\r\n"REMOVED";;\r\nREMOVED'
    assert (tmp_path / "copy.txt").read_bytes() == right.encode(encoding)


@pytest.mark.parametrize(
    ("line", "problem"),
    [("Al", "too short"), ("12.50", "short number"), ("removed", "marks"), (" ", "is empty")],
)
def test_a_list_that_would_do_harm_is_refused(tmp_path, line, problem):
    (tmp_path / "strike.txt").write_text(line)
    with pytest.raises(LabError, match=problem):
        read_list(tmp_path / "strike.txt")


def test_a_word_of_the_code_is_refused_and_the_authors_own_address_is_kept(tmp_path):
    file = tmp_path / "pages.py"
    file.write_text('class Grace(Page):  # by Ann\n    text = "You will hear from lab@example.org"')
    for name in ("Will", "Grace"):
        with pytest.raises(LabError, match=r"ordinary word or a name in your pages\.py"):
            list(protect_code(striker(name), {"pages.py": file}))
    typed = Striker([Sought.of("Ann")], typed=["I wrote to lab@example.org"])
    [note] = protect_code(typed, {"pages.py": file})
    assert ("lab@example.org, which was kept" in note, typed.addresses) == (True, [])


def test_a_leftover_in_a_text_a_name_or_a_workbook_stops_the_package(tmp_path):
    (tmp_path / "paper.tex").write_text(r"Smith \& Sons")
    (tmp_path / "ann_lee.png").write_bytes(b"\0")
    with zipfile.ZipFile(tmp_path / "list.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", "<t>J&#252;rgen</t>")
    require_none_left(tmp_path, striker("Nobby"))
    for text, name in [("Smith & Sons", "paper"), ("Ann Lee", "ann_lee"), ("Jürgen", "list")]:
        with pytest.raises(LabError, match=f"package's {name}"):
            require_none_left(tmp_path, striker(text))


def test_an_id_that_was_typed_as_a_number_leaves_a_screens_answer_readable(tmp_path):
    private = Private()
    private.note(["12345678"])
    row = {"answer": json.dumps({"student_id": 12345678, "offer": 4})}
    screens.write([row], tmp_path / "screens.jsonl", private)
    answer = json.loads((tmp_path / "screens.jsonl").read_text())["answer"]
    assert json.loads(answer) == {"student_id": "REMOVED", "offer": 4}


@pytest.mark.parametrize(
    ("language", "encoding", "name"), [("ru", "cp1251", "Иван Ёлкин"), ("ja", "cp932", "山田表子")]
)
def test_a_name_is_struck_from_a_file_in_the_projects_code_page(
    tmp_path, monkeypatch, language, encoding, name
):
    monkeypatch.setattr("llm_bots.userfiles.project_language", lambda: language)
    (file := tmp_path / "a.txt").write_text(f"{name[0]}: {name}.", encoding)
    copy_code(file, tmp_path / "copy.txt", Private(Striker([Sought.of(name)])))
    assert (tmp_path / "copy.txt").read_text(encoding) == f"{name[0]}: REMOVED."
