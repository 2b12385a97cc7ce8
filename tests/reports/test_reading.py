import csv

import pytest
from openpyxl import Workbook

import llm_lab
from beauty_contest import analysis
from llm_bots import LabError
from llm_lab.tools.view.index import Index
from tests.reports.planted import guess, proposer, write
from ultimatum import analysis as ultimatum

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


def as_game_and_as_any_app(tmp_path, rows):
    path = write(tmp_path / "ultimatum_custom.csv", rows)
    return ultimatum.load(path), llm_lab.load(path).rounds()


@pytest.mark.parametrize(
    ("spellings", "levels"),
    [
        (["0.7", "0,70"], 1),
        ([1 / 30, "0.033333333"], 1),  # as Excel saves it
        ([10_000_001, 10_000_002], 2),
        ([12_345_678_901, 12_345_678_902], 2),
    ],
)
def test_a_rounded_level_is_one_level_and_two_large_ones_are_two(tmp_path, spellings, levels):
    rows = [proposer(40, session_code=f"s{n}", coin_value=v) for n, v in enumerate(spellings)]
    game, rounds = as_game_and_as_any_app(tmp_path, rows)
    assert game["condition"].nunique() == rounds["coin_value"].nunique() == levels


@pytest.mark.parametrize("mark", ["NA", "NULL"])
def test_a_programs_mark_for_an_empty_cell_is_no_value_and_no_stand_in(tmp_path, mark):
    marked = dict(accepted=mark, fallback=mark, replaces=mark, reasoning=mark)
    game, rounds = as_game_and_as_any_app(tmp_path, [proposer(40, **marked)])
    assert list(game["counted"]) == list(rounds["counted"]) == [True]
    assert game["reasoning"][0] == "" and rounds["reasoning"].isna().all()


@pytest.mark.parametrize("word", ["N/A", "NULL"])
def test_in_any_other_file_such_a_word_is_text_but_no_number(tmp_path, word):
    rows = [proposer(40, reasoning=word, fallback=""), proposer(word, reasoning="Why not?")]
    for frame in as_game_and_as_any_app(tmp_path, rows):
        assert frame["reasoning"][0] == word
        assert frame["offer"][0] == 40 and frame["offer"].isna()[1]


def test_a_later_export_takes_nothing_stale_from_an_earlier_one(tmp_path):
    early = proposer("", decided_by="missing", model="", reasoning="", coin_value=1, spoiled=1)
    late = proposer(40, reasoning="Fair.", coin_value=1, spoiled="")
    write(tmp_path / "ultimatum_custom (1).csv", [early | dict(currency="EUR")])
    write(tmp_path / "ultimatum_custom (2).csv", [late])
    game, rounds = ultimatum.load(tmp_path), llm_lab.load(tmp_path).rounds()
    assert list(game["counted"]) == list(rounds["counted"]) == [True]
    assert list(rounds["currency"]) == ["EUR"]


def test_the_viewer_names_who_decided_as_the_tables_do(tmp_path):
    place = dict(app="pg", page="Give", page_index=1, group=1, field="give", value=1)
    path = write(tmp_path / "llm_answers.csv", [place | dict(seat="human"), place | dict(model="")])
    names = ["planted:a, for people", "Unnamed model"]
    assert [visit.who for visit in Index([path]).visits] == names
    assert list(llm_lab.load(path).answers["who"]) == names
