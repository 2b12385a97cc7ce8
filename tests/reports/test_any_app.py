"""An app with no analysis of its own still gets a report."""

import statistics

import pytest

from llm_bots import LabError
from llm_lab.cli import report
from tests.support.lab import rows_of
from tests.support.loopback import Refusal, valid_answer

pytestmark = pytest.mark.usefixtures("undrawn")


def table(out, name):
    return rows_of((out / "tables" / f"plain_{name}.csv").read_text("utf-8-sig"))


def test_a_study_gets_each_fields_mean_by_condition(lab, tmp_path):
    lab.add_app("plain", stake=1)
    lab.write("s.toml", 'config = "plain"\nparticipants = 4\n[factors]\nstake = [1, 2]\n')
    assert lab.run("llm-lab", "run", "s.toml", "--out", "study", "--workers", 1).returncode == 0
    study = lab.folder / "study"
    report.run([study, study / ".." / "study"], out=tmp_path)

    data = rows_of((study / "data/plain.csv").read_text("utf-8"))
    fields = {(row["field"], row["condition"]): row for row in table(tmp_path, "fields")}
    for stake in "12":
        sent = [float(row["group.sent"]) for row in data if row["stake"] == stake]
        row = fields["group.sent", f"stake={stake}"]
        assert (row["who"], row["n"]) == ("Rule: random", "4")
        assert float(row["mean"]) == pytest.approx(statistics.mean(sent))
        assert fields["player.confidence", f"stake={stake}"]["n"] == "4"
    assert not {"player.remark", "player.role"} & {name for name, _ in fields}
    assert [row["decisions"] for row in table(tmp_path, "decisions")] == ["12", "12"]

    (study / "data/plain.csv").rename(study / "data/plain_otree.csv")
    (study / "data/plain.csv").write_text("a,custom,export\n1,2,3\n")
    report.run([study], out=tmp_path)
    assert table(tmp_path, "fields") == list(fields.values())
    (study / "data/plain_otree.csv").unlink()
    report.run([study], out=tmp_path)
    assert table(tmp_path, "fields") == list(fields.values())  # from the wide file
    (study / "data/all_apps_wide.csv").unlink()
    report.run([study], out=tmp_path)
    assert "Only answers are summarised" in (tmp_path / "report.html").read_text("utf-8")
    (study / "llm_answers.csv").unlink()
    with pytest.raises(LabError, match="no file has their values"):
        report.run([study], out=tmp_path)


def test_what_was_computed_from_a_missing_decision_is_left_out(lab, loopback, tmp_path):
    def refuse_the_first(call):
        return Refusal() if len(loopback.calls) == 1 else valid_answer(call.schema)

    loopback.answer = refuse_the_first
    lab.add_app("plain")
    settings = "llm_attempts=1 llm_accept_zeros=true"
    run = lab.test("plain", model="openai:stand-in", settings=settings)
    report.run([run.folder], out=tmp_path)
    fields = {row["field"]: (row["n"], row["mean"]) for row in table(tmp_path, "fields")}
    assert (fields["group.sent"], fields["player.payoff"]) == (("1", "5"), ("2", "10"))
    assert table(tmp_path, "decisions")[0]["missing"] == "1"

    for log in (run.folder / "llm_decisions.csv", run.folder / "llm_answers.csv"):
        log.write_text(log.read_text("utf-8").replace(",llm,openai", ",missing,openai"), "utf-8")
    report.run([run.folder], out=tmp_path)
    assert table(tmp_path, "decisions")[0]["used"] == "0"
    assert not (tmp_path / "tables/plain_fields.csv").exists()
