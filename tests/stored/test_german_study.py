"""german_study.zip was made by version 0.2.0, in a project whose `LANGUAGE_CODE` was German."""

import zipfile

import pytest

from tests.stored.store_german_study import ARCHIVE, STUDY, make_german
from tests.studies.running import Study, upgrade


def test_it_goes_on_in_english_and_buys_nothing_twice(lab, loopback):
    zipfile.ZipFile(ARCHIVE).extractall(lab.folder)
    make_german(lab)
    upgrade(lab)
    study = Study(lab, STUDY, "stopped")
    study.run()
    [call] = loopback.calls
    for words in ("You are a participant in a study.", "You are the Responder"):
        assert words in call.text
    assert [row["decided_by"] for row in study.rows()] == ["llm"] * 4
    assert study.manifest["cells"][0]["settings"]["llm_language"] == "off"


@pytest.mark.parametrize(("language", "unit"), [("off", "(points)"), ("de", "(Punkte)")])
def test_a_fields_unit_stays_as_the_release_had_it(lab, loopback, language, unit):
    """Its studies loaded oTree's forms before oTree's translations."""
    make_german(lab)
    lab.add_app("plain")
    Study(lab, f'config = "plain"\n[settings]\nllm_language = "{language}"').run()
    assert unit in loopback.calls[0].text
