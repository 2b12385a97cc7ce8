import csv

import pytest
from openpyxl import Workbook

from beauty_contest import analysis
from llm_bots import LabError
from tests.reports.planted import guess, write

ROWS = [guess(1, 3, 12.5, motive='\'=déjà, vu; "so"'), guess(2, 3, 40, motive="two\nlines")]


def as_workbook(clean, path):
    book = Workbook()
    book.active.append(["My session"])
    with clean.open(encoding="utf-8", newline="") as file:
        for cells in csv.reader(file):
            book.active.append([float(c) if c[:1].isdigit() else c for c in cells])
    book.save(path)


def with_decimal_commas(clean, path):
    write(path, [ROWS[0] | {"choice": "12,5"}, ROWS[1]], delimiter=";")
    path.write_bytes(path.read_bytes().decode().encode("cp1252"))


def as_unicode_text(clean, path):
    path.write_bytes(write(path, ROWS, delimiter="\t").read_bytes().decode().encode("utf-16"))


def in_one_column(clean, path):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        lines = clean.read_text("utf-8").splitlines()
        csv.writer(file, delimiter=";").writerows(line.split(";") for line in lines)


@pytest.mark.parametrize("save", [as_workbook, with_decimal_commas, as_unicode_text, in_one_column])
def test_a_file_from_a_spreadsheet_reads_like_the_export(tmp_path, save):
    save(write(tmp_path / "clean.csv", ROWS), tmp_path / "saved")
    rows = analysis.load(tmp_path / "saved")
    assert list(rows["choice"]) == [12.5, 40]
    assert list(rows["motive"]) == ['=déjà, vu; "so"', "two\nlines"]


def test_overlapping_exports_count_once_and_the_fuller_wins(tmp_path):
    early = write(tmp_path / "early.csv", ROWS[:1])
    late = write(tmp_path / "late.csv", [row | {"total_payment": 8} for row in ROWS])
    for paths in [(early, late), (late, early), (tmp_path, late)]:
        assert list(analysis.load(*paths)["total_payment"]) == [8, 8]


@pytest.mark.parametrize(
    ("choice", "message"),
    [(13, "are one decision, but differ in choice"), ("12. Mai", "row 2: choice is '12. Mai'")],
)
def test_an_altered_decision_is_an_error(tmp_path, choice, message):
    write(tmp_path / "a.csv", ROWS)
    write(tmp_path / "b.csv", [ROWS[0] | {"choice": choice}])
    with pytest.raises(LabError, match=message):
        analysis.load(tmp_path)


def test_a_row_of_totals_is_no_decision(tmp_path):
    total = dict(session_code="Total", participant_code="", decided_by="", choice=152.5)
    assert len(analysis.load(write(tmp_path / "b.csv", [*ROWS, total]))) == 2


def test_people_who_met_different_machines_are_not_pooled(tmp_path):
    mixes = [("none", ""), ("2-8", "planted:a"), ("2-8", "planted:b")]
    rows = [guess(n, 1, 5, llm_seats=seats, llm_model=m) for n, (seats, m) in enumerate(mixes)]
    names = [list(analysis.load(write(tmp_path / "b.csv", rows[:n]))["condition"]) for n in (2, 3)]
    assert names[0] == ["standard", "seats=mixed"]
    assert names[1] == ["standard", "seats=2-8 planted:a", "seats=2-8 planted:b"]
