"""Respondents as survey tools export them, and in workbooks. All people here are made up."""

import csv
import io
import zipfile
from datetime import date, datetime
from random import Random

import pytest
from openpyxl import Workbook

from llm_bots import LabError, SettingError
from llm_bots._base import workbooks
from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import load_personas
from llm_bots.prompt.respondents import UNCHECKED, read_respondents
from llm_lab.cli import personas
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.respondents import keep_what_was_read, require_none_identified
from tests.studies.running import Study

ANSWERS = [["34", "медсестра"], ["61", "農家"], ["45", ""]]
QUESTIONS = ["Your age, in years", "Ваша работа?"]
TOLD = [
    "Your age, in years: 34\nВаша работа?: медсестра",
    "Your age, in years: 45",
    "Your age, in years: 61\nВаша работа?: 農家",
]
WHEN, IP, MAIL = "2024-03-01 12:30:45", "192.0.2.17", "a@example.org"


def export(own, *headers):
    """Puts the answers after the tool's own columns, under these headers."""
    return [*headers, *([*own, *answers] for answers in ANSWERS)]


def ids(*names):
    return [f'{{"ImportId":"{name}"}}' for name in names]


_NAMES = "StartDate Status IPAddress RecipientEmail ResponseId LocationLatitude PROLIFIC_PID"
_TEXTS = "Start Date,Response Type,IP Address,Recipient Email,Response ID,Latitude,PROLIFIC_PID"
_OWN = [WHEN, "IP Address", IP, MAIL, "R_1a2B3c4D5e6F7g8", "52.52", "5f8a1b2c3d4e5f6a7b8c9d0e", "3"]
_QUALTRICS = (
    [*_NAMES.split(), "Q9_Page Submit", "Q1", "Status_2"],
    [*_TEXTS.split(","), "Timing - Page Submit", *QUESTIONS],
    ids(*_NAMES.split(), "QID9_PAGE_SUBMIT", "QID1_TEXT", "QID2"),
)
_LEGACY = (
    "ResponseID ResponseSet Name ExternalDataReference EmailAddress IPAddress Status StartDate"
)
EXPORTS = {
    "qualtrics": [
        *export(_OWN, *_QUALTRICS),
        [WHEN, "Survey Preview", *_OWN[2:], "99", "test"],
        [*_OWN, "", ""],
    ],
    "qualtrics, joined": [*export(_OWN, *_QUALTRICS), *_QUALTRICS],
    "qualtrics for excel": export(_OWN, *_QUALTRICS[:2]),
    "qualtrics, questions alone": export([], *(row[-2:] for row in _QUALTRICS)),
    "qualtrics, legacy": export(
        ["R_1a2B3c4D5e6F7g8", "Default", "Li, Ann", "", MAIL, IP, "0", WHEN, WHEN, "1"],
        [*(f"V{n}" for n in range(1, 11)), "Q1", "Q2", ""],
        [*_LEGACY.split(), "EndDate", "Finished", *QUESTIONS, ""],
    ),
    "surveymonkey": export(
        ["1143", "42", "03/01/2024 01:05:00 PM", IP, "Ann", ""],
        [
            "Respondent ID",
            "Collector ID",
            "Start Date",
            "IP Address",
            "First Name",
            "Custom Data 1",
            *QUESTIONS,
        ],
        [*[""] * 6, "Open-Ended Response", "Response"],
    ),
    "google": export(["2024/03/01 1:05:00 PM GMT+1", MAIL], ["Timestamp", "Username", *QUESTIONS]),
    "google, russian": export(
        ["01.03.2024 13:05:00", MAIL], ["Отметка времени", "Адрес электронной почты", *QUESTIONS]
    ),
    "microsoft": export(
        ["1", "3/1/24 13:05:00", "3/1/24 13:09:00", MAIL, "Ann Li", ""],
        ["ID", "Start time", "Completion time", "Email", "Name", "Last modified time", *QUESTIONS],
    ),
    "limesurvey": [
        [*row, more]
        for row, more in zip(
            export(
                ["1", "", "2", "ru", "1234", "xYz", IP],
                [
                    "id",
                    "submitdate",
                    "lastpage",
                    "startlanguage",
                    "seed",
                    "token",
                    "ipaddr",
                    *QUESTIONS,
                ],
            ),
            ["interviewtime", "81.2", "20.5", "33.1"],
            strict=True,
        )
    ],
    "sosci": export(
        ["258", "", "base", WHEN, "12"],
        ["CASE", "SERIAL", "QUESTNNR", "STARTED", "TIME001", "SD01_01", "SD02"],
        ["Interview number (ongoing)", "Serial", "Questionnaire", "Start", "Page 1", *QUESTIONS],
    ),
    "prolific": [
        *export(
            ["6" * 24, "5f8a1b2c3d4e5f6a7b8c9d0e", "APPROVED", WHEN, "1150", "C1X2Y3Z4"],
            [
                "Submission id",
                "Participant id",
                "Status",
                "Started at",
                "Time taken",
                "Completion code",
                *QUESTIONS,
            ],
        )[:-1],
        ["7" * 24, "a1" * 12, "APPROVED", WHEN, "9", "", "45", "DATA_EXPIRED"],
        ["8" * 24, "b1" * 12, "RETURNED", WHEN, "", "", "CONSENT_REVOKED", "CONSENT_REVOKED"],
    ],
}


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(path, rows):
    if path.suffix == ".xlsx":
        (rows if isinstance(rows, Workbook) else workbook(*rows)).save(path)
        return path
    is_tabbed = path.suffix == ".tsv"
    csv.writer(text := io.StringIO(), delimiter="\t" if is_tabbed else ",").writerows(rows)
    path.write_bytes(text.getvalue().encode("utf-16" if is_tabbed else "utf-8"))
    return path


def persona(path, *allowed):
    return load_personas(Library("", []), str(path), allowed)[0]


def told(path, *allowed):
    return sorted(set(persona(path, *allowed).draw(Random(1), 60)))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("tool", EXPORTS)
def test_a_model_gets_the_questions_and_answers_alone(tmp_path, tool, suffix):
    path = saved(tmp_path / f"people{suffix}", EXPORTS[tool])
    assert told(path) == told(path, "all") == TOLD
    assert told(saved(tmp_path / f"titled{suffix}", [["Wave 2"], [], *EXPORTS[tool]])) == TOLD
    read_respondents(path).save(copy := tmp_path / f"copy{suffix}")
    assert persona(copy).source == persona(path).source


def test_a_question_with_options_names_each_of_its_columns(tmp_path):
    rows = [["Respondent ID", "Collector ID", "Pets", ""], ["", "", "Cat", "Dog"]]
    rows += [["1", "4", "Cat", ""], ["2", "4", "", "Dog"]]
    assert told(saved(tmp_path / "a.csv", rows)) == ["Pets [Cat]: Cat", "Pets [Dog]: Dog"]


def test_a_tools_column_is_used_once_it_is_named(tmp_path):
    assert told(saved(tmp_path / "a.csv", EXPORTS["prolific"]), "Status")[0].startswith("Status: ")


def test_a_question_that_asks_who_someone_is_is_refused(tmp_path):
    rows = [["Q1", "Q2"], ["Age", "Your first name"], ids("QID1", "QID2"), ["34", "Xiu"]]
    with pytest.raises(SettingError, match=r"by the columns q2 \(names\)"):
        told(saved(tmp_path / "a.csv", rows))


def test_a_study_of_version_0_2_reads_its_table_as_it_did(tmp_path, monkeypatch):
    monkeypatch.setattr("llm_bots.userfiles.project_language", lambda: "ru")
    (path := tmp_path / "a.csv").write_text(f"Timestamp,town\n{WHEN},Köln\n", "cp1252")
    assert told(path, UNCHECKED) == [f"Timestamp: {WHEN}\nTown: Köln"]


def test_a_workbooks_cells_read_as_they_are_shown(tmp_path):
    book = workbook(
        ["Our panel"],
        ["Регион", "年齢", "since", "share", "zip", "owner", "weight"],
        ["Урал", 34.0, date(2020, 3, 1), 0.35, 2134, True, 1.234],
        [None, 0.1 + 0.2, datetime(2020, 3, 1, 9), None, 10115, False, 2],
    )
    sheet = book.active
    sheet["D3"].number_format, sheet["E3"].number_format = "0%", "00000"
    sheet.merge_cells("A1:G1")
    sheet.merge_cells("A3:A4")
    book.create_sheet("Empty")
    assert told(saved(tmp_path / "a.xlsx", book)) == [
        "Регион: Урал\n年齢: 0.3\nSince: 2020-03-01 09:00:00\nZip: 10115\nOwner: FALSE",
        "Регион: Урал\n年齢: 34\nSince: 2020-03-01\nShare: 35%\nZip: 02134\nOwner: TRUE",
    ]


def test_of_several_sheets_one_must_be_named(tmp_path):
    book = workbook(["age"], [34])
    book.create_sheet("Notes").append(["Collected in March"])
    with pytest.raises(SettingError, match="has the sheets Sheet, Notes"):
        told(saved(tmp_path / "a.xlsx", book))
    book.active.title = "Respondents"
    assert told(saved(tmp_path / "a.xlsx", book)) == ["Age: 34"]


def with_markup(path, old, new):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name).replace(old, new) for name in book.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return path


def test_a_formula_needs_its_value(tmp_path):
    path = saved(tmp_path / "a.xlsx", [["age", "job"], ["=30+4", "cook"]])
    with pytest.raises(SettingError, match="formula in A2 has no value"):
        told(path)
    assert told(with_markup(path, b"</f>", b"</f><v>34</v>")) == ["Age: 34\nJob: cook"]


def test_a_workbook_that_unpacks_hugely_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 10**6)
    path = saved(tmp_path / "a.xlsx", [["age"], [34]])
    with pytest.raises(SettingError, match="unpacks to over 1,000,000 bytes"):
        told(with_markup(path, b"<sheetData>", b"<sheetData>" + b" " * 10**6))
    monkeypatch.setattr(workbooks, "MAX_CELLS", 10**5)
    with pytest.raises(SettingError, match="over 100,000 cells"):
        told(saved(path, [{"XFD": 1}] * 7))


@pytest.mark.parametrize("name", ["a.xls", "a.ods", "a.sav", "a.dta", "a.xlsx"])
def test_another_format_is_refused_with_the_fix(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\3\4 damaged")
    with pytest.raises(SettingError, match=r"Save it as \.xlsx"):
        told(tmp_path / name)


def test_a_csv_file_hides_the_workbook_of_its_name(tmp_path):
    (folder := tmp_path / "personas").mkdir()
    saved(folder / "panel.xlsx", [["age"], [34]])
    for age in (34, 61):
        [found] = load_personas(Library(str(tmp_path), []), "panel")
        assert found.draw(Random(1), 1) == [f"Age: {age}"]
        saved(folder / "panel.csv", [["age"], [61]])


@pytest.mark.parametrize(("language", "shown"), [("ru", "Job: врач"), ("en", "Job: âðà÷")])
def test_the_command_shows_how_the_letters_were_read(
    tmp_path, monkeypatch, capsys, language, shown
):
    monkeypatch.setattr("llm_bots.userfiles.project_language", lambda: language)
    (path := tmp_path / "a.csv").write_text("age;job\n30;IT\n34;врач\n", "cp1251")
    personas.run(path)
    printed = capsys.readouterr().out
    assert shown in printed
    assert "save it as CSV UTF-8" in printed


@pytest.mark.parametrize("name", ["panel.tsv", "panel.xlsx"])
def test_a_package_holds_only_what_was_read(tmp_path, name):
    (folder := tmp_path / "code/_prompts/personas").mkdir(parents=True)
    path = saved(folder / name, EXPORTS["qualtrics"])
    settings = {"llm_persona": "panel", "llm_allow_columns": ""}
    manifests, source = {tmp_path: {"cells": [{"settings": settings}]}}, persona(path).source
    require_none_identified(manifests, [path], [])
    # Version 0.2.0 sent every column to the model, so its call log has them too.
    with pytest.raises(LabError, match="may identify people"):
        old = {tmp_path: {"cells": [{"settings": {"llm_persona": "panel"}}]}}
        require_none_identified(old, [path], [])
    keep_what_was_read(manifests, tmp_path, Private())
    assert persona(path).source == source
    assert list(read_respondents(path, [UNCHECKED]).rows[0].cells) == ["q1", "status_2"]


def test_a_study_keeps_only_what_was_read(lab, loopback):
    rows = [
        ["IPAddress", "Q1"],
        ["IP Address", "Age"],
        ids("ipAddress", "QID1"),
        ["192.0.2.7", "34"],
    ]
    saved(lab.folder / "panel.csv", rows)
    study = Study(lab, 'config = "ultimatum_models"\n[settings]\nllm_persona = "panel.csv"')
    study.run()
    kept = {path.name: path.read_bytes() for path in study.out.rglob("*") if path.is_file()}
    assert b"34" in kept["panel.csv"]
    assert [name for name, content in kept.items() if b"192.0.2.7" in content] == []
