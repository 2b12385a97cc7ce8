"""Labels, names and text survive the files that `llm-lab export` writes."""

import pandas as pd
import pytest

from llm_bots.results.saving import Labelled, plain_label, write

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "label",
    [
        "Is your rent <500 or >900?",
        "Is x<y and z>1?",
        "Choose A if a<b or c>d",
        "Is p <q, or p> q?",
        "Type <your answer> here",
        "R&D, or cut&copy?",
    ],
)
def test_a_label_without_markup_stays_whole(label):
    assert plain_label(label) == label


@pytest.mark.parametrize(
    ("label", "plain"),
    [
        ("Is your <b>rent</b> <500 or &gt;900&nbsp;&euro;?", "Is your rent <500 or >900 €?"),
        ("One<BR/>two<p class='a > b'>three</p>", "One two three"),
        ('CO<sub>2</sub> <a href="/x?a=1" target=_blank>tax</a><!-- ask -->', "CO2 tax"),
        ("<style>b {color: red}</style>Type &lt;b&gt;\n here", "Type <b> here"),
    ],
)
def test_tags_and_entities_go(label, plain):
    assert plain_label(label) == plain


@pytest.mark.parametrize(
    ("name", "in_stata"),
    [
        *(
            (name, name)
            for name in ("delegate", "default", "case", "class", "end", "NULL", "größe")
        ),
        *((name, f"_{name}") for name in ("in", "long", "_n", "str12", "alias", "2nd")),
        ("dose_µg", "dose__g"),
    ],
)
def test_a_field_keeps_its_labels_and_any_name_that_stata_allows(tmp_path, name, in_stata):
    label = "Is your rent <500 or >900?"
    options = {name: {0: "<b>No</b>", 1: "<500 or >900"}}
    table = Labelled(pd.DataFrame({name: [1, 0]}), {name: label}, options)
    with pd.read_stata(*write(tmp_path, {"t": table}, ["dta"]), iterator=True) as file:
        assert file.variable_labels() == {in_stata: label}
        assert list(file.read()[in_stata]) == ["<500 or >900", "No"]


@pytest.mark.parametrize("dtype", ["str", "string", object])
def test_text_that_looks_like_a_number_is_written_unchanged(tmp_path, dtype):
    texts = ["1,2", "0071", "NA", "1e5", "1.50", "nan"]
    frame = pd.DataFrame({"code": pd.Series([*texts, None], dtype=dtype), "n": range(7)})
    table = Labelled(frame, value_labels={"code": {71: "A"}})
    csv, dta, parquet = write(tmp_path, {"t": table}, ["csv", "dta", "parquet"])
    as_written = pd.read_csv(csv, dtype=str, keep_default_na=False)
    for saved in (as_written, pd.read_stata(dta), pd.read_parquet(parquet)):
        assert list(saved["code"].fillna("")) == [*texts, ""]


def test_chinese_japanese_and_cyrillic_are_kept_to_the_limits(tmp_path):
    long = "あなたはいくら渡しますか" * 10
    names = ["年龄", "Возраст (лет)", "２回目", f"{long}1", f"{long}2"]
    columns = [[1, 0], ["сорок", "四十"], ["一", long * 9], [long * 2, "𠮷"], [0, 1]]
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
    options = {name: {0: "Нет", 1: long} for name in (names[0], names[4])}
    csv, dta = write(tmp_path, {"t": Labelled(frame, {"年龄": long}, options)}, ["csv", "dta"])
    assert csv.read_bytes().startswith("\ufeff年龄,Возраст (лет)".encode())
    with pd.read_stata(dta, iterator=True) as file:
        labels, saved = file.variable_labels(), file.read()
    assert list(saved) == ["年龄", "Возраст__лет_", "_２回目", long[:32], f"{long[:28]}_2"]
    assert [labels["年龄"], labels["Возраст__лет_"]] == [f"{long[:77]}...", names[1]]
    assert saved.T.to_numpy().tolist() == [[long, "Нет"], *columns[1:4], ["Нет", long]]
