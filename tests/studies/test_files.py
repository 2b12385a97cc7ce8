import re
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import LabError
from llm_lab.study.design.cells import cells_of, sessions_of
from llm_lab.study.design.file import read_study
from tests.support.needs import ROOT

HEAD = 'config = "ultimatum_agents"\n'


def study_of(tmp_path, text):
    path = tmp_path / "study.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_study(path)


def shipped(name):
    return read_study(ROOT / "studies" / f"{name}.toml")


def test_the_ultimatum_paper_has_19_cells_of_2000_on_two_models():
    study = shipped("ultimatum")
    cells = cells_of(study, ["weak", "strong"], 20)
    kinds = [(c.levels["pattern"], c.model, c.settings["llm_method"]) for c in cells]
    assert {kind: kinds.count(kind) for kind in kinds} == {
        ("A", "weak", "direct"): 5,
        ("B", "strong", "direct"): 5,
        ("C", "strong", "few_shot"): 5,
        ("D", "strong", "chain_of_thought"): 4,
    }
    assert sum(session.participants for session in sessions_of(study, cells)) == 38_000


@pytest.mark.parametrize("path", sorted(ROOT.glob("studies/*.toml")), ids=lambda path: path.stem)
def test_a_shipped_study_names_no_model_and_has_a_small_pilot(path):
    study = read_study(path)
    pilot = study.as_pilot()
    assert study.models == []
    assert sum(s.participants for s in sessions_of(pilot, cells_of(pilot, ["m"], 0))) <= 200


def test_cells_share_their_seeds_and_sessions_of_a_cell_do_not(tmp_path):
    text = "participants = 25\nsession_size = 10\nreplications = 2\nfactors.coin_value = [1, 2]"
    study = study_of(tmp_path, HEAD + text)
    by_cell = {}
    for session in sessions_of(study, cells_of(study, ["a", "b"], 0)):
        by_cell.setdefault(session.cell, []).append((session.participants, session.seed))
    first, *others = by_cell.values()
    assert others == [first] * 3
    assert [size for size, _ in first] == [10, 10, 5] * 2
    assert len({seed for _, seed in first}) == 6


def test_set_narrows_a_factor_in_the_pilot_too():
    study = shipped("herding_market_colours")
    changed = study.with_changes({"treatment": "III", "colours": "red_green", "periods": "3"})
    [cell] = cells_of(changed.as_pilot(), ["m"], 8)
    assert cell.name == "treatment=III, colours=red_green, model=m"
    assert (cell.settings["good_signal"], cell.settings["periods"]) == ("red", "3")
    with pytest.raises(LabError, match="The factor colours sets it"):
        study.with_changes({"good_signal": "pink"})


def test_the_manuals_example_has_three_cells(tmp_path):
    text, *_ = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/reference/studies.md").read_text("utf-8"), re.S
    )
    assert len(cells_of(study_of(tmp_path, text), ["m"], 0)) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    text = f'title = "Für £5"\n{HEAD}'.replace("\n", "\r\n")
    assert study_of(tmp_path, text.encode(encoding)).title == "Für £5"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicatons = 2", "replicatons: No such key. Did you mean replications?"),
        ("participants = 2.000", "participants=2.0: Allowed: a whole number"),
        ("participants = 2,000", "no thousands mark"),
        ("title = “A”", "Use straight quotes"),
        ('[settings]\nllm_examples = "C:\\Users\\a.csv"', "Windows path"),
        ("[settings]\nmaximise = True", "lower case"),
        ("[settings]\nreplications = 3", "settings.replications: Put it in the study file, above"),
        ("[settings]\ncoin_value = [1, 2]", "settings.coin_value=[1, 2]: Give one"),
        ('[factors]\nllm_model = ["a"]', "Name models under the key models"),
        ("[factors]\nllm_temperature = [0, 0,5]", "listed twice"),
        ("[factors]\ncoin_value = []", "has no levels"),
        ("settings.coin_value = 1\nfactors.coin_value = [2]", "under both"),
        ("factors.a.x.coin_value = 1\nfactors.coin_value = [2]", "both set coin_value"),
        ('factors.agents = ["both"]\n[[exclude]]\nagent = "both"', "Did you mean agents?"),
        ('factors.agents = ["both"]\n[[exclude]]\nagents = "bot"', "Did you mean both?"),
        ("[pilot]\nparticipant = 2", "pilot.participant: No such key. Did you mean participants?"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(LabError) as error:
        study_of(tmp_path, HEAD + text)
    assert "study.toml" in str(error.value)
    assert message in str(error.value)


def test_a_misspelt_file_name_gets_the_nearest_study():
    with pytest.raises(LabError, match=r"Did you mean studies/ultimatum\.toml"):
        read_study(Path("studies/ultimatun.toml"))


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 100_000,
        "a = " + "{b = " * 100_000,
        "a." * 100_000 + "a = 1",
        "[" + "a." * 100_000 + "a]",
        "a = {" + "a." * 100_000 + "a = 1}",
        "seed = " + "1" * 100_000,
    ],
    ids=["lists", "tables", "a key", "a heading", "an inner key", "a number"],
)
def test_a_file_that_nests_without_end_is_refused(tmp_path, text):
    with pytest.raises(LabError, match=r"study\.toml (nests|has a name|has a number)"):
        study_of(tmp_path, HEAD + text)


KEYS = "settings factors pilot exclude wordings analysis models seed participants cluster a model"
TABLES = st.recursive(
    st.sampled_from([1, -1, 0.5, float("nan"), True, "", "a", "first"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=2)
    ),
    max_leaves=5,
)


@given(st.sampled_from(KEYS.split()), TABLES)
def test_any_table_is_read_or_refused_in_our_own_words(tmp_path_factory, key, table):
    try:
        study = study_of(tmp_path_factory.getbasetemp(), HEAD + tomli_w.dumps({key: table}))
    except LabError as error:
        assert key in str(error)
        assert "Input should" not in str(error)
    else:
        assert study.config == "ultimatum_agents"
