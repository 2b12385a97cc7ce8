"""Personas from a table with one respondent a row, and fitting a mix of them."""

from collections import Counter
from random import Random

import pytest

from llm_bots import SettingError
from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import deal, load_personas
from llm_lab.analysis.mixtures import closest_mix, held_out_distances

CLEAN = 'age,home town,weight\n34,Köln,3\n61,"Leeds, UK",1\n70,,0\n'


def dealt(tmp_path, content, template=None):
    (path := tmp_path / "people.csv").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    if template:
        path.with_suffix(".template.txt").write_text(template)
    return [text for _, text in deal(load_personas(Library("", []), str(path)), [0] * 8, 1)]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "Panel, 2\n\nAGE;Home Town;Weight\n34;Köln;3,0\n;;\r\n61;Leeds, UK;1\r\n70;;0\r\n".encode(
            "cp1252"
        ),
        "age\thome town\tweight\n34\tKöln\t3\n61\tLeeds, UK\t1\n70\t\t0\n".encode("utf-16"),
    ],
)
def test_each_seat_gets_a_whole_row_by_its_weight(tmp_path, saved):
    texts = dealt(tmp_path, saved)
    assert Counter(texts) == {"Age: 34\nHome town: Köln": 6, "Age: 61\nHome town: Leeds, UK": 2}
    assert max(texts).traits == {"age": "61", "home_town": "Leeds, UK"}


@pytest.mark.parametrize(
    ("content", "template", "words"),
    [
        (CLEAN, "{agee}", "Did you mean age"),
        (CLEAN, "From {home_town}.", "line 4: home_town is empty"),
        ("age,weight\n3,0\n", None, "every weight is 0"),
        ("age,weight\n3,many\n", None, "line 2"),
        ("", None, "is empty"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, template, words):
    with pytest.raises(SettingError, match=words):
        dealt(tmp_path, content, template)


@pytest.mark.parametrize(
    "types", [[[10.0, 12.0], [30.0, 33.0], [50.0]], [["a"], ["b"], ["c", "d"]]]
)
def test_a_planted_mix_is_found_and_beats_one_type_on_people_held_out(types):
    draws = Random(1)
    people = [draws.choice(one) for one in draws.choices(types, [0.6, 0, 0.4], k=2000)]
    assert closest_mix(types, people) == pytest.approx([0.6, 0, 0.4], abs=0.03)
    distances = held_out_distances(types, people, 1, plain=types[1])
    assert distances.mix < distances.plain / 5


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("RecipientLastName", ["Okafor", "Li", ""]),
        ("Participant id", ["5f8a1b2c3d4e5f6a7b8c9d0e", "", ""]),
        ("LocationLatitude", ["52.52", "48.1", "40.7"]),
        ("ResponseId", ["R_1a2B3c4D5e6F7g8", "", ""]),
        ("Фамилия", ["Иванова", "Петров", ""]),
        ("姓名", ["王芳", "李伟", ""]),
        ("電話番号", ["0312345678", "", ""]),
        ("Q1", ["Anna", "peter", "Xiu"]),
        ("Q2", ["Ngozi Okafor", "Wim van Dijk", "O'Neil, Siobhan"]),
        ("Q3", ["none", "", "write to a.b@uni-x.example.org, please"]),
        ("Q4", ["192.0.2.17", "", ""]),
        ("Q5", ["2001:db8::8a2e:370:7334", "", ""]),
        ("Q6", ["+44 20 7946 0000", "", ""]),
        ("Q7", ["DE89 3704 0044 0532 0130 00", "", ""]),
        ("Q8", ["A2B4C6D8E0F1G3", "", ""]),
    ],
)
def test_a_column_that_identifies_people_is_refused_until_it_is_vouched_for(
    tmp_path, header, cells
):
    content = f"age,{header}\n" + "".join(f'{30 + n},"{cell}"\n' for n, cell in enumerate(cells))
    name = header.lower().replace(" ", "_")
    with pytest.raises(SettingError, match=f"by the columns {name} ") as refusal:
        dealt(tmp_path, content, "You are {age}.")
    assert not any(cell and cell in str(refusal.value) for cell in cells if cell != "none")
    assert load_personas(Library("", []), str(tmp_path / "people.csv"), [header])


def test_ordinary_traits_and_emptied_columns_pass(tmp_path):
    assert dealt(
        tmp_path,
        "id,IPAddress,RecipientEmail,name,Country of birth,Q1,Q2,Started at,income,uses_email\n"
        "1,*******,,,United Kingdom,Strongly Agree,Yes,2024-03-01 12:30:45,1.250.000,Daily\n"
        "2,*******,,,South Africa,Strongly Agree,No,2024-03-02T09:01:02.123000Z,+1200,Never\n"
        "3,*******,,,New Zealand,Somewhat Agree,No,01.03.2024 10:00,100-200,Daily\n",
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("By a@example.org\nage,job\n34,nurse\n35,cook\n", "above its header"),
        ("age,job,\n34,nurse,a@example.org\n35,cook,\n36,cook,\n", "column without a name"),
    ],
)
def test_what_is_no_respondent_or_no_column_is_refused_too(tmp_path, content, words):
    with pytest.raises(SettingError, match=words):
        dealt(tmp_path, content)
