import json
import subprocess
import sys

import pytest

from llm_bots import LabError
from llm_bots.results.loading import Results
from llm_lab.cli import report
from tests.reports.planted import proposer, write
from tests.support.needs import ROOT


def test_the_page_states_its_methods_and_keeps_text_as_text(tmp_path):
    name, out = r"=<b>$\x{$ & 5%", tmp_path / "out"
    write(tmp_path / "u.csv", [proposer(40, model=name, model_version=v) for v in ("v1", "v2")])
    call = dict(session_code="s1", participant_code="p0", page_index=1, attempt=1, model=name)
    call |= dict(started_at="2025-03-04T10:00:00", outcome="accepted")
    failed = call | dict(model="planted:b", outcome="refused")
    (tmp_path / "llm_calls.jsonl").write_text(f"{json.dumps(call)}\n{json.dumps(failed)}")
    report.run([tmp_path / "*.csv"], out=out)
    page = (out / "report.html").read_text("utf-8")
    for words in ("changed its version", "1 v1, 1 v2", "on 2025-03-04", "data:image/png", "=&lt;b"):
        assert words in page
    assert "planted:b made no decision in a seat of its own. It received 1 call (1 refused)" in page
    assert name not in page
    assert f"'{name}" in (out / "tables/ultimatum_offers.csv").read_text("utf-8")
    latex = r"=\textless{}b\textgreater{}\$\textbackslash{}x\{\$ \& 5\%"
    assert latex in (out / "tables/ultimatum_offers.tex").read_text("utf-8")
    assert (out / "figures/ultimatum_offers.pdf").read_bytes().startswith(b"%PDF")

    write(tmp_path / "u.csv", [proposer("", decided_by="missing")])
    report.run([tmp_path / "u.csv"], out=out)
    assert list((out / "figures").iterdir()) == []


@pytest.mark.parametrize(
    ("game", "table"), [("herding_market", "payoffs"), ("beauty_contest", "tests")]
)
def test_a_real_export_gives_a_report(lab, tmp_path, game, table):
    folder = lab.test(game, 8 if game == "herding_market" else 2).folder
    report.run([folder], out=tmp_path)
    joined = Results([folder]).joined
    assert not {"participant_payoff", *joined.answers["field"]} & set(joined.design.names)
    assert "Rule: " in (tmp_path / f"tables/{game}_{table}.csv").read_text("utf-8")


def test_another_file_is_an_error(tmp_path):
    (tmp_path / "wide.csv").write_text("participant.code,session.code\na,b\n")
    with pytest.raises(LabError, match="holds no tidy export"):
        report.run([tmp_path / "wide.csv"], out=tmp_path / "out")


def test_a_missing_extra_names_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "find_spec", lambda name: None)
    with pytest.raises(LabError, match=r"pip install .*\[report\]"):
        report.run([tmp_path], out=tmp_path)


def test_the_analyses_load_without_otree():
    games = "ultimatum.analysis, herding_market.analysis, beauty_contest.analysis"
    code = f"import sys, {games}; print('otree' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"False"
