"""oTree's own exports of people, made without the lab."""

import pandas as pd
import pytest
from pytest import approx

import llm_lab
from llm_lab.cli import power, report
from llm_lab.cli.options import Analysis
from tests.reports.planted import observed_in, only
from tests.support.needs import reference_file

pytestmark = pytest.mark.usefixtures("undrawn")


def test_one_command_gives_the_bargaining_papers_result(tmp_path, capsys):
    """Lu and Stancsics print 6.5. The other figures are from their data, by statsmodels."""
    folder = reference_file("bargaining/all_apps_wide.csv").parent
    report.run(
        [folder],
        out=tmp_path,
        analysis=Analysis(
            outcomes=["payoff_this_round"],
            base=["config=treatment_y_10"],
            define=[
                "pie=payoff_this_round.groupby([session_code, round_number, group])"
                ".transform('sum')"
            ],
            where=["id_in_group == 1 and round_number > 1 and pie > 0"],
        ),
    )
    effects = pd.read_csv(tmp_path / "tables/live_bargaining_effects.csv")
    effect = only(effects, level="treatment_y_90")
    assert list(effect[["estimate", "base_mean", "clusters"]]) == approx(
        [6.4889, 34.1552, 12], 1e-4
    )
    assert effect["p_rank"] / 2 == approx(0.002499, 1e-3)
    assert only(effects, level="treatment_y_30")["estimate"] == approx(0.7220, 1e-3)
    power.run(
        [folder / "live_bargaining.csv"],
        effect=3,
        analysis=Analysis(outcomes=["payoff_this_round"]),
    )
    assert "864 decisions, 24 groups" in capsys.readouterr().out


def export(path, wide=False):
    """Seat 4 was never taken, seat 6 stopped after round 1, and one session is a demo."""
    rows = []
    for session, seat, number in (
        (s, p, r) for s in ("real", "demo") for r in (1, 2) for p in range(1, 7)
    ):
        has_played = seat != 4 and (seat, number) != (6, 2)
        own = {
            "participant.id_in_session": seat,
            "participant.code": f"{session}{seat}",
            "participant._is_bot": 0,
            "participant._index_in_pages": {4: 0, 6: 3}.get(seat, 4),
            "participant._max_page_index": 4,
            "participant._current_app_name": "pg",
            "participant.visited": int(seat != 4),
            "session.code": session,
            "session.is_demo": int(session == "demo"),
        }
        fields = {
            "player.id_in_group": 2 - seat % 2,
            "player.payoff": 10.0 * has_played,
            "player.give": seat * has_played,
            "player.zip": "02134" if has_played else "",
            "group.id_in_subsession": (seat + 1) // 2,
            "subsession.round_number": number,
        }
        rows.append(own | {f"pg.{number}." * wide + name: v for name, v in fields.items()})
    frame = pd.DataFrame(rows, dtype=object)
    (frame.groupby("participant.code", as_index=False).first() if wide else frame).to_csv(
        path, index=False
    )
    return path


@pytest.mark.parametrize("name", ["pg_2024-05-14.csv", "all_apps_wide-2024-05-14.csv"])
def test_demos_untaken_seats_and_unplayed_rounds_are_left_out_and_counted(tmp_path, name):
    path = export(tmp_path / name, wide="wide" in name)
    with pytest.warns(UserWarning, match="left out: 1"):
        results = llm_lab.load(path)
    rounds = results.rounds("pg")
    assert len(results.notes) == 2 and len(rounds) == 10 and rounds["cluster"].nunique() == 3
    assert set(rounds["zip"].dropna()) == {"02134"}
    observed = observed_in(path, outcomes="give")
    assert sorted(observed.outcomes["give"]["y"]) == [1, 1, 2, 2, 5, 5, 6]
    counts = {row["reason"]: row["n"] for row in observed.left_out}
    assert counts == {"after a value that nobody chose": 2, "missing": 1}


def test_without_an_outcome_the_report_asks_for_one(tmp_path, capsys):
    report.run([export(tmp_path / "pg.csv")], out=tmp_path / "out")
    assert "Which field is the outcome, such as give or payoff?" in capsys.readouterr().out
    assert "does not record timeouts" in (tmp_path / "out/paper.tex").read_text("utf-8")


def test_clusters_are_the_apps_groups_also_where_only_a_group_decides(tmp_path):
    """Pairs change within two blocks of four, after a survey in one group of everyone."""
    seats = pd.DataFrame({"participant.code": list("abcdefgh"), "session.code": "s"})
    for app, field, rounds in [
        ("survey", "player.age", ["11111111"]),
        ("pg", "group.kept", ["11223344", "12123434"]),
    ]:
        frames = [
            seats.assign(**{"subsession.round_number": n, "group.id_in_subsession": list(groups)})
            for n, groups in enumerate(rounds, 1)
        ]
        pd.concat(frames).assign(**{field: 30}).to_csv(tmp_path / f"{app}.csv", index=False)
    observed = observed_in(tmp_path, outcomes="kept")
    assert (len(observed.outcomes["kept"]), observed.rounds["cluster"].nunique()) == (8, 2)
    assert set(observed.rounds["partners"]) == {"people"}


def test_a_payoff_that_was_never_set_is_no_zero(tmp_path):
    """Seat 1 has decided, and waits for seat 2."""
    rows = pd.DataFrame(
        {
            "participant.code": list("abcd"),
            "participant._index_in_pages": [2, 1, 3, 3],
            "participant._max_page_index": 3,
            "participant._current_app_name": "pg",
            "player.id_in_group": [1, 2, 1, 2],
            "player.give": [30, None, 40, None],
            "player.payoff": [0, 0, 60, 40],
            "group.id_in_subsession": [1, 1, 2, 2],
            "subsession.round_number": 1,
            "session.code": "s",
        }
    )
    rows.to_csv(tmp_path / "pg.csv", index=False)
    assert list(observed_in(tmp_path, outcomes="payoff").outcomes["payoff"]["y"]) == [60, 40]
