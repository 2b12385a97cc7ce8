"""The report's section on help, and fitting personas, on planted answers."""

import pandas as pd
import pytest

from llm_bots.prompt.library import Library
from llm_bots.prompt.personas import deal, load_personas
from llm_lab.cli import personas
from llm_lab.report.building import build_report
from tests.reports.planted import write

pytestmark = pytest.mark.usefixtures("undrawn")

PLACE = dict(app="pg", page="Give", page_index=1, group=1, field="give", field_type="whole")


def test_the_weight_of_advice_and_pasted_forms_are_reported(tmp_path):
    person = PLACE | dict(decided_by="human", seat="human", model="", help_model="openai:x")
    counts = dict(keystrokes=2, text_length=2, tab_leaves=0)
    cases = [(20, 40, 30, 1, 0), (20, 40, 40, 1, 0), (40, 40, 40, 1, 1), (20, 40, 20, 0, 0)]
    names = ("first_choice", "advice", "value", "advice_shown", "pastes")
    rows = [person | counts | dict(zip(names, case, strict=True)) for case in cases]
    build_report([write(tmp_path / "llm_answers.csv", rows)], tmp_path / "out", None, None, 1)
    [advice] = pd.read_csv(tmp_path / "out/tables/pg_advice.csv").to_dict("records")
    assert (advice["decisions"], advice["shown"], advice["switched"]) == (4, 3, 0.5)
    assert (advice["agreed_before"], advice["weight_of_advice"]) == pytest.approx(
        (1 / 3, 0.75), 0.01
    )
    assert len(pd.read_csv(tmp_path / "out/tables/pg_typing.csv")) == 1


def test_a_fitted_mix_is_a_persona_file(tmp_path, capsys):
    model = PLACE | dict(decided_by="llm", seat="llm", model="openai:x")
    types = {"": 5, "You are stingy.": 0, "You are kind.": 10}
    rows = [model | dict(persona_text=text, value=value) for text, value in types.items()]
    (people := tmp_path / "people.csv").write_text(
        "Our lab\n\nid;Give\n" + "".join(f"{n};{0 if n % 4 else 10}\n" for n in range(20))
    )
    personas.run(
        write(tmp_path / "llm_answers.csv", rows),
        people=people,
        outcome="give",
        out=tmp_path / "mix.csv",
    )
    assert "no persona: 5" in capsys.readouterr().out
    dealt = deal(load_personas(Library("", []), str(tmp_path / "mix.csv")), [0] * 4, 1)
    assert sorted(text for _, text in dealt) == ["You are kind.", *["You are stingy."] * 3]
