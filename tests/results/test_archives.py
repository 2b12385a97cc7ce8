"""Every archive of a session in a folder is read, and no table is left out in silence."""

import io
from zipfile import ZipFile

import pytest

from llm_bots.errors import LabError
from llm_bots.results.archives import unpacked
from llm_bots.results.files import files_under, find

HEADER = "session_code,participant_code,round_number,decided_by,model,give\n"


def export(session):
    return f"{HEADER}{session},p1,1,human,,5\n"


def zipped(members):
    with ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def folder(tmp_path):
    for session in "ab":
        (tmp_path / f"session_{session}.zip").write_bytes(zipped({"pg.csv": export(session)}))
    return tmp_path


def sessions_in(*paths):
    return sorted({code for sheet in find(paths).sheets for code in sheet.cells["session_code"]})


def notes_on(*paths):
    unpacked(paths, notes := [])
    return "\n".join(notes)


@pytest.mark.parametrize("name", ["tuesday morning.zip", "SESSION_C.ZIP", "c [1].Zip"])
@pytest.mark.parametrize(
    "members",
    [
        {"pg.csv": export("c")},
        {"tuesday/pg.csv": export("c"), "__MACOSX/tuesday/._pg.csv": "\0"},
        {"read me.txt": "", "lab/tuesday/PG.CSV": export("c")},
        {"data/pg.csv": export("c")},
        {"session_c.zip": zipped({"pg.csv": export("c")})},
    ],
)
def test_an_archive_is_read_whatever_its_name(folder, name, members):
    (folder / name).write_bytes(zipped(members))
    assert sessions_in(folder) == ["a", "b", "c"] and not notes_on(folder)


def test_otrees_own_export_counts_as_one(tmp_path):
    table = "participant.id_in_session,participant.code,session.code\n1,p1,c\n"
    (tmp_path / "old.zip").write_bytes(zipped({"all_apps_wide.csv": table}))
    assert [file.name for file in files_under([tmp_path])] == ["all_apps_wide.csv"]


@pytest.mark.parametrize(
    ("name", "content", "is_noted"),
    [
        ("photos.zip", zipped({"lab.jpg": "\0"}), False),
        ("session_code.zip", zipped({"llm_profiles.toml": "", "app/pages.py": ""}), False),
        ("._session_a.zip", b"\0\5", False),
        ("budget.zip", zipped({"costs.csv": "item,eur\nroom,5\n"}), True),
        ("stata.zip", zipped({"all.dta": "\0"}), True),
        ("broken.zip", b"PK\3\4", True),
        ("costs.csv", b"item,eur\nroom,5\n", True),
    ],
)
def test_another_file_stops_nothing_and_is_named_if_it_may_hold_data(
    folder, name, content, is_noted
):
    (folder / name).write_bytes(content)
    assert sessions_in(folder) == sessions_in(folder / "*.zip") == ["a", "b"]
    assert (name in notes_on(folder)) == is_noted


def test_a_session_that_was_cut_short_stops_the_load_whatever_its_name(folder):
    (folder / "tuesday.zip").write_bytes(zipped({"llm_answers.csv": export("c")})[:-30])
    with pytest.raises(LabError, match=r"tuesday\.zip cannot be unpacked"):
        find([folder])


def test_an_archive_of_no_export_is_refused_if_it_is_all_there_is(tmp_path):
    (path := tmp_path / "photos.zip").write_bytes(zipped({"lab.jpg": "\0"}))
    with pytest.raises(LabError, match=r"photos\.zip holds no export"):
        find([path])


@pytest.mark.parametrize("into", [".", "session_a"])
def test_an_archive_may_lie_beside_its_unpacked_files(folder, into):
    ZipFile(folder / "session_a.zip").extractall(folder / into)
    assert sessions_in(folder) == ["a", "b"]


def test_a_backup_within_a_study_is_named_and_not_mixed_with_it(folder):
    (folder / "manifest.json").write_text("{}")
    (folder / "pg.csv").write_text(export("new"))
    backup = zipped({"study/manifest.json": "{}", "study/data/pg.csv": export("old")})
    (folder / "backup.zip").write_bytes(backup)
    assert sessions_in(folder) == ["a", "b", "new"]
    assert "zipped study" in notes_on(folder)
    assert sessions_in(folder / "backup.zip") == ["old"]
