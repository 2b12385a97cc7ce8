"""Settings and columns that a TOML file declares."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import Declarations, LabError, SettingError
from tests.support.needs import ROOT

FILES = [ROOT / "llm_bots/settings/shared.toml", *sorted(ROOT.glob("*/declarations.toml"))]
SETTINGS = [setting for path in FILES for setting in Declarations(path).settings.values()]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_the_defaults_pass_their_own_checks_unchanged(path):
    declared, config = Declarations(path), {}
    declared.check(config)
    assert config == declared.defaults() != {}


@given(st.sampled_from(SETTINGS), st.text(max_size=8) | st.integers() | st.floats() | st.booleans())
def test_any_value_is_refused_by_name_or_is_clean_from_then_on(setting, value):
    config = {setting.name: value}
    try:
        setting.check(config)
    except SettingError as error:
        assert str(error).startswith(f"{setting.name}=") and "Allowed" in str(error)
    else:
        cleaned = repr(config)
        setting.check(config)
        assert repr(config) == cleaned


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            '[settings]\nn = { type = "int", default = 1, group = "", help = "" }',
            "settings.n.type='int': Allowed: flag",
        ),
        ('[settings]\nn = { type = "whole", default = 1, group = "" }', "help"),
        ('[columns.a]\nn = { type = "text", meening = "" }', "meening"),
        ("[settings", "declarations.toml"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, words):
    (path := tmp_path / "declarations.toml").write_text(text)
    with pytest.raises(LabError, match=words):
        Declarations(path)
