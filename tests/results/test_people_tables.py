"""A table of people's data or of respondents holds people alone, or is refused with the line."""

from random import Random

import pytest

from llm_bots.errors import LabError
from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import load_personas
from llm_lab.analysis.humans import read_humans

HEADER = "id,arm,age,give"
ROWS = ["P1,High,34,5", "P2,Low,61,0", "P3,High,22,10", "P4,Low,45,3", "P5,High,29,7"]
ROWS += ["P6,Low,38,4", "P7,High,52,8"]


def as_data(path):
    return read_humans(path, ["give"], ["arm", "age"])


def as_respondents(path, allowed=()):
    return load_personas(Library("", []), str(path), allowed)[0]


@pytest.fixture(params=[as_data, as_respondents])
def read(request):
    return request.param


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (path := tmp_path / "people.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return path

    return save


@pytest.mark.parametrize("place", [0, len(ROWS)])
@pytest.mark.parametrize(
    "row",
    [
        *(f"{label},,281,37" for label in ("Total", "Summe", "合計", "Kokku", "")),
        *(f"{label},,40.14,5.29" for label in ("Mean", "Moyenne", "Keskmine", "")),
        "Grand total (n = 7):,,,99",
        ",Average,40,5",
        ",,,37",
        ",,40,5",
        ",,years,EUR",
        "code,text,(years),0-10",
        "Your code,Which arm?,How old are you?,How much do you give?",
        "Source: our own lab",
        "Collected in March, by two assistants",
        "* one person left early",
        "n=7",
        "-----",
    ],
)
def test_a_row_that_is_nobody_is_refused_with_its_line(read, saved, row, place):
    with pytest.raises(LabError, match=rf"people\.csv, line {place + 2}: "):
        read(saved(HEADER, *ROWS[:place], row, *ROWS[place:]))


@pytest.mark.parametrize(
    ("lines", "line"),
    [
        ([HEADER, *ROWS[:4], "Subtotal,High,162,18", *ROWS[4:]], 6),
        ([HEADER, *ROWS, "", ",,281,37", ",,40.1,5.3"], 10),
        (["give", *"5093748", "36"], 9),
        (["give", *"5093748", "5.14"], 9),
        (["age,give", "30,1", "41,0", "25,1", "50,1", "146,3"], 6),
        (["arm,give", "a,1", "b,0", "a,1", "b,0", "Total,2"], 6),
        (["arm,give", "Which arm?,Do you give?", "a,yes", "b,no", "a,no"], 2),
        (["arm,give", "a,yes", "b,no", "a,no", "Data from our lab"], 5),
    ],
)
def test_so_it_is_in_tables_of_other_shapes(read, saved, lines, line):
    with pytest.raises(LabError, match=f"line {line}: "):
        read(saved(*lines))


@pytest.mark.parametrize(
    "row",
    [
        *(f"P8,Low,40,{cell}" for cell in ("-", "#DIV/0!", "#WERT!", "12 EUR", "$12", "12%", "?")),
        *(f"P8,{arm},40,2" for arm in ("high", "HIGH ", "High.", "High\u200b", "#REF!")),
        "P8,Low,40 years,2",
        "P8,Low,about 40,2",
    ],
)
def test_a_stray_cell_is_refused_with_its_line(read, saved, row):
    with pytest.raises(LabError, match="line 6: "):
        read(saved(HEADER, *ROWS[:4], row, *ROWS[4:]))


@pytest.mark.parametrize("mark", ["n/a", "N/A", "NA", ".", "#N/A"])
def test_a_mark_for_no_value_is_none_in_data_and_never_a_trait(saved, mark):
    path = saved(HEADER, f"P0,Low,{mark},{mark}", *ROWS)
    assert as_data(path)[["age", "give"]].sum().tolist() == [281, 37]
    with pytest.raises(LabError, match=r"line 2: age is .* leave the cell empty"):
        as_respondents(path)


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *ROWS, "P8, High\u00a0,30,2"],
        ["remark,give", "fine,1", ",0", "too long,1", "fun,1", "total,1"],
        ["give,remark", "4,fine", "2,", "7,too long", "1,Total", "3,total nonsense"],
        ["health,give", "Good,3", "Poor,9", "Good,1", "Average,7"],
        ["health,give", "Average,3", "Poor,9", "Good,1", "Average,4"],
        ["give", "0", "1", "0", "0", "1"],
        ["age,give", "30,1", "41,2", "25,3", "50,6"],
        ["give,kids", "1,5+", "2,0", "4,1", "3,2", "5,prefer not to say"],
        ["kids,give", "prefer not to say,yes", "0,no", "1,no", "2,no", "5+,maybe"],
        ["trust,give", "1 Not at all,2", "3,4", "4,1", "5,1", "7 Fully,3"],
        ["id,give", "ab,1", "AB,2", "Ab,4"],
        ["seat,give", "x7Q,1", "X7q,2", "k2M,4"],
        ["why,give", "none,1", "None,2", "I thought that it was only fair,5", "luck,3"],
        ["job,age,give", "nurse,34,1", "cook,61,2", "clerk,40,5", "judge,,"],
        ["give,weight", "yes,0.5", "no,0.2", "some,0.2", "all,0.1"],
    ],
)
def test_a_clean_table_raises_no_alarm(read, saved, lines):
    read(saved(*lines))


def test_nor_do_tables_drawn_at_random(saved):
    draws = Random(1)
    kinds = [
        lambda: draws.randint(0, 1),
        lambda: draws.randint(0, 10),
        lambda: draws.randint(-5, 5),
        lambda: round(draws.lognormvariate(0, 1), 2),
        lambda: draws.choice(["Low", "Average", "High", ""]),
        lambda: draws.choice([0, 1, 2, 3, "5+", "prefer not to say"]),
    ]
    for _ in range(300):
        columns = [lambda: draws.randint(18, 80), *draws.sample(kinds, draws.randint(0, 3))]
        rows = [",".join(str(draw()) for draw in columns) for _ in range(draws.randint(2, 30))]
        as_respondents(saved(",".join("abcd"[: len(columns)]), *rows))


def test_traits_stay_text(saved):
    persona = as_respondents(saved("zip,income", "02134,1.200", "10115,950"))
    assert sorted(persona.draw(Random(1), 2))[0] == "Zip: 02134\nIncome: 1.200"


def test_a_table_keeps_its_digest_and_an_unclean_one_can_be_vouched_for(saved):
    assert as_respondents(saved(HEADER, *ROWS)).source.startswith("9a7cba3004b2ae04")
    path = saved(HEADER, *ROWS, "P8,high,30,2")
    with pytest.raises(LabError, match="add arm to llm_allow_columns"):
        as_respondents(path)
    for allowed in ("Arm", "all"):
        assert "Arm: high" in "".join(as_respondents(path, [allowed]).draw(Random(1), 8))


@pytest.mark.parametrize(
    ("lines", "values"),
    [
        (["give,arm", "1.234,a", "2.500,b"], [1.234, 2.5]),
        (["give", "1.234", "0.125", "950"], [1.234, 0.125, 950]),
        (["give;arm", "1,234;a", "2,5;b"], [1.234, 2.5]),
        (["give;age", "1,234;20,5", "2;31"], [1.234, 2]),
    ],
)
def test_three_decimals_are_read_where_the_file_shows_its_mark(saved, lines, values):
    assert as_data(saved(*lines))["give"].tolist() == values


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["give", "950", "1.234"], "thousands"),
        (["give,arm", "2.5,a", '"1,234",b'], "thousands"),
        (["give;arm", "0;a", "1.234;b"], "thousands"),
        (["give,count", "1,5", '2,"1,000"'], "thousands"),
        (["give,count", "1,5", "2,2.5"], "whole number"),
        (["give", "5", '"1,234.50"', "7"], "plain number"),
        (["give,arm", "5,a", "twelve,a", "7,b"], "plain number"),
        (["give,arm", ",a", "5 EUR,a", "7 EUR,b"], "plain number"),
        (["subject,give", "1,5", ",7"], "subject is empty"),
    ],
)
def test_an_unclear_decision_is_refused(saved, lines, words):
    with pytest.raises(LabError, match=f"line 3: .*{words}"):
        as_data(saved(*lines))


def test_the_files_clusters_and_the_columns_asked_for_are_kept(saved):
    header = "Cluster,player.give,Role,player.id_in_group,Show Up,other"
    path = saved(header, "1.1,4,Sender,1,5,x", "1.10,6,Receiver,2,5,y")
    rows = read_humans(path, ["Give"], ["role", "id_in_group", "show up"])
    assert "other" not in rows
    assert rows[["cluster", "Give", "role", "id_in_group", "show up"]].to_numpy().tolist() == [
        ["1.1", 4, "Sender", 1, 5],
        ["1.10", 6, "Receiver", 2, 5],
    ]
