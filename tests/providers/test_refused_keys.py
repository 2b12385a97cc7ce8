"""The advice on a refused key depends on where the key came from."""

import os
from unittest.mock import patch

import pytest

from llm_bots._base import environment
from llm_bots.providers import Options
from llm_bots.providers.response import Response


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(environment, "_from_file", set())
    with patch.dict(os.environ):
        yield


def advice_after_loading(tmp_path, key):
    (tmp_path / ".env").write_text(f"SOME_KEY={key}")
    environment.load_env()
    return Response(401, "").verdict(Options(1), "SOME_KEY")[1]


def test_a_key_from_the_shell_is_named_as_that(tmp_path):
    os.environ["SOME_KEY"] = "sk-old"
    advice = advice_after_loading(tmp_path, "sk-new")
    assert ("set in the shell" in advice, "sk-" in advice) == (True, False)


@pytest.mark.parametrize("inherited", [{}, {"SOME_KEY": "sk-old"}])
def test_where_the_advice_names_the_file_a_new_key_there_is_taken(tmp_path, inherited):
    os.environ.update(inherited)
    assert "Correct SOME_KEY in .env." in advice_after_loading(tmp_path, "sk-old")
    advice_after_loading(tmp_path, "sk-new")
    assert os.environ["SOME_KEY"] == "sk-new"
