from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import SettingError, userfiles
from llm_bots.prompt.builder import ids_among
from llm_bots.userfiles import decode, read_table, read_text

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"))


@given(TEXT, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_unicode_text_reads_as_it_was_saved(text, encoding):
    assert decode(text.encode(encoding), "file") == text


#: A language, Excel's encoding for it, and words that its users' tables may hold.
SAVED = [
    ("de", "cp1252", "Größe Köln € für"),
    ("pl", "cp1250", "Łódź płeć mężczyzna żółć"),
    ("sr-latn", "cp1250", "čovek žena đak"),
    ("ru", "cp1251", "пол Возраст ёж я № ВРАЧ"),
    ("uk", "cp1251", "Київ стать ґанок є"),
    ("el", "cp1253", "φύλο Ηλικία ναι"),
    ("tr", "cp1254", "yaş İzmir kadın öğrenci"),
    ("he", "cp1255", "גיל כן אישה"),
    ("ar", "cp1256", "العمر نعم أنثى"),
    ("lt", "cp1257", "amžius lytis ūkininkė"),
    ("vi", "cp1258", "năm đi nư\u0303"),
    ("th", "cp874", "อายุ ชาย ใช่"),
    ("ja", "cp932", "男 女 表 能 ソ ① 髙 ｱﾝｹｰﾄ 年齢 はい"),
    ("ko", "cp949", "나이 남 똠 학생"),
    ("zh-tw", "cp950", "男 女 許功蓋 年齡"),
    ("zh-hans", "gbk", "男 联通 年龄 是 否 镕"),
]


@pytest.mark.parametrize(("language", "encoding", "words"), SAVED)
def test_a_file_reads_as_the_excel_of_the_projects_language_saved_it(
    monkeypatch, language, encoding, words
):
    monkeypatch.setattr(userfiles, "project_language", lambda: language)
    draws = Random(1)
    longer = (draws.choices([*words.split(), "34"], k=size) for size in [2, 5, 2000] * 5)
    for text in [*words.split(), *(draws.choice(",;\n").join(cells) for cells in longer)]:
        for saved in (encoding, "utf-8", "utf-8-sig", "utf-16"):
            for any_byte in (False, True):
                assert decode(text.encode(saved), "file", any_byte=any_byte) == text


@given(TEXT, st.sampled_from(SAVED))
def test_no_code_page_takes_a_text_that_is_utf_8(text, saved):
    with userfiles.in_code_page(saved[1]):
        assert decode(text.encode(), "file") == text


def test_a_file_that_is_valid_utf_8_too_is_read_as_that():
    with userfiles.in_code_page("gb18030"):
        assert decode("女".encode("gbk"), "file") == "Ů"
        assert decode("女,男".encode("gbk"), "file") == "女,男"


def test_full_width_digits_are_a_number(tmp_path):
    row = userfiles.Row(tmp_path, 2, {"a": "２．５", "b": "１，２３４"})
    assert row.number("a") == 2.5
    with pytest.raises(SettingError, match="thousands"):
        row.number("b")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["£5", "€", "“Größe” – ½", "# coding: cp1252\né", "+/v8 é"])
def test_a_short_text_is_not_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "file") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("any_byte", [False, True])
def test_one_letter_at_the_end_of_a_large_file_decides(encoding, any_byte):
    text = "1,2\n" * 3_000_000 + "€"
    assert decode(text.encode(encoding), "file", any_byte=any_byte)[-3:] == "2\n€"


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0", b"Fran\x8dois", b"a\0b\0"])
def test_what_is_not_text_is_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(SettingError, match="is not a text file"):
        read_text(tmp_path / "file")


def test_an_export_with_a_stray_byte_keeps_its_numbers():
    assert decode(b"Fran\x8dois,40", "file", any_byte=True).endswith("ois,40")


@pytest.mark.parametrize(("columns", "rows"), [(100_000, 1), (10_000, 100_000)])
def test_a_table_past_the_limits_is_refused(tmp_path, columns, rows):
    header = ",".join(["trait", *(f"c{number}" for number in range(columns))])
    (tmp_path / "wide.csv").write_text(header + "\nage" * rows)
    with pytest.raises(SettingError, match="The limits are 16,384 columns"):
        read_table(tmp_path / "wide.csv", ["trait"])


def test_only_labels_that_may_identify_a_person_are_ids():
    desks = ["Proposer", "Responder", "computer12", "Station_07", "PLAYER10", "Room 2 desk 14"]
    ids = ["5f3a9c0be1d24a0012ab34cd", "A2B4C6D8E0", "AKLMNOP7QRSTU", "ann@uni.example", "s1234567"]
    assert ids_among([*desks, *ids, "recruited"], ["recruited"]) == ("recruited", *ids)
