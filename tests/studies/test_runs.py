import gzip
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.studies.running import MODEL, PROPOSERS, Study, counting
from tests.support.answers import asks, columns
from tests.support.lab import Lab
from tests.support.loopback import KEY, Completion, Loopback, Refusal, Status
from tests.support.needs import ROOT

CROSSED = """
config = "ultimatum_agents"
participants = 8
session_size = 4
replications = 2

[settings]
llm_temperature = 0.5
offer_distribution = "offers.csv"

[factors]
coin_value = [1, 100]

[factors.style]
plain = { llm_method = "direct" }
"=greedy" = { llm_method = "explain", maximise = true }

[[exclude]]
style = "=greedy"
coin_value = 1
"""
PRICES = '[openai.prices."*"]\ninput = 0\noutput = 1000\n'


def with_some_bad_replies():
    offer, seen, unlucky = counting(), Counter(), []

    def answer(call):
        seen["calls"] += 1
        if asks(call, "accepted") and not unlucky:
            unlucky.append(call.text)
        if call.text in unlucky:
            return Status(400)
        if asks(call, "accepted") and "per coin" not in call.text and seen["calls"] % 5 == 0:
            return Refusal()
        faults = {3: "No idea.", 7: Status(500, headers={"retry-after": "0"})}
        seen["offers"] += asks(call, "offer")
        if asks(call, "offer") and seen["offers"] in faults:
            return faults[seen["offers"]]
        reply = offer(call)
        return reply and dict.fromkeys(call.schema["properties"], "=1+1") | reply

    return answer


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    """One finished run, with its server gone."""
    lab = Lab(tmp_path_factory.mktemp("crossed") / "lab")
    lab.write("offers.csv", "offer\n" + "\n".join(map(str, range(101))))
    study = Study(lab, CROSSED, "my results, 1")
    with Loopback(with_some_bad_replies()) as server:
        study.said = study.run("--workers", "2", "--accept-missing", env=server.env)
    study.server = server
    return study


def test_every_cell_is_played_and_labelled(crossed):
    rows = crossed.rows()
    assert list(rows[0])[-3:] == ["cell", "replication", "style"]
    assert Counter(columns(rows, "coin_value", "style", "maximise", "replication")) == {
        (*cell, replication): 8
        for cell in [("1.0", "plain", "0"), ("100.0", "plain", "0"), ("100.0", "'=greedy", "1")]
        for replication in "12"
    }
    assert rows[0]["cell"] == f"coin_value=1, style=plain, model={MODEL}"
    assert len({row["participant_code"] for row in rows}) == 48


def test_cells_meet_the_same_draws_and_sessions_do_not(crossed):
    faced = {}
    for row in crossed.rows():
        if row["role"] == "responder":
            faced.setdefault(row["cell"], []).append(row["offer"])
    first, *others = faced.values()
    assert others == [first, first]
    assert len({tuple(first[start : start + 2]) for start in range(0, 8, 2)}) == 4


def test_identical_prompts_each_get_their_own_reply(crossed):
    offers = [r["offer"] for r in crossed.rows() if r["role"] == "proposer" and r["offer"]]
    assert len(set(offers)) == len(offers) >= 23


def test_the_log_has_every_call_and_one_trial(crossed):
    calls, totals = crossed.calls(), crossed.manifest["totals"]
    assert len(calls) == len(crossed.server.calls) == totals["calls"]
    assert len(crossed.rows("llm_calls.csv")) == len(calls)
    unseen = [call["purpose"] for call in calls if not call["reached_seat"]]
    assert (unseen.count("trial"), set(unseen)) == (1, {"trial", "probe"})
    assert {"accepted", "unreadable", "error", "refused"} == set(totals["outcomes"])
    assert f"{totals['missing_reasons']['provider_error']} provider_error" in crossed.said


def test_the_folder_is_a_package_without_the_key(crossed):
    files = [path for path in crossed.out.rglob("*") if path.is_file()]
    assert {path.relative_to(crossed.out).parts[0] for path in files} == {
        *("study.toml", "manifest.json", "codebook.md", "data", "prompts", "inputs", "work"),
        *("llm_calls.jsonl", "llm_calls.csv", "llm_decisions.csv", "llm_answers.csv"),
    }
    packed = [gzip.decompress(path.read_bytes()) for path in files if path.suffix == ".gz"]
    assert not any(KEY.encode() in text for text in [*packed, *map(Path.read_bytes, files)])
    hashes = {path.stem for path in crossed.out.glob("prompts/*")}
    assert hashes == {row["prompt_hash"] for row in crossed.rows()}
    assert crossed.manifest["versions"]["otree"] == "6.0.15"
    codebook = (crossed.out / "codebook.md").read_text("utf-8")
    explained = set(re.findall(r"^\| `(\w+)` \| \S", codebook.replace("|  |", "|\t|"), re.M))
    assert {*crossed.rows()[0], *crossed.calls()[0]} - explained == set()


def test_a_replay_gives_the_same_data_with_no_key_and_no_server(crossed):
    again = Study(crossed.lab, CROSSED, "again")
    again.run(model=f"replay:{crossed.out}")
    expected = [
        row | {"decided_by": row["decided_by"].replace("llm", "replay")} for row in crossed.rows()
    ]
    assert again.rows() == expected
    assert again.calls() == [call for call in crossed.calls() if call["reached_seat"]]


def test_a_replay_shows_what_changed_in_a_prompt(crossed):
    changed = Study(crossed.lab, CROSSED, "changed")
    said = changed.run("--set", "currency=EUR", model=f"replay:{crossed.out}", succeeds=False)
    assert re.search(r"another prompt for P\d, ultimatum round 1, (Offer|Respond), attempt 1", said)
    assert re.search(r"^-.*\$1", said, re.M)
    assert re.search(r"^\+.*€1", said, re.M)


def test_a_replay_refuses_another_temperature(crossed):
    other = Study(crossed.lab, CROSSED, "other")
    said = other.run("--set", "llm_temperature=1", model=f"replay:{crossed.out}", succeeds=False)
    assert "llm_temperature=0.5 in the cell" in said
    assert not other.out.exists()


def test_a_changed_study_is_not_mixed_into_the_folder(crossed):
    before = {path: path.read_bytes() for path in crossed.out.rglob("*") if path.is_file()}
    assert "complete already" in Study(crossed.lab, f"# a note\n{CROSSED}", crossed.out).run()
    original = (crossed.lab.folder / "offers.csv").read_bytes()
    crossed.lab.write("offers.csv", "offer\n50\n")
    said = Study(crossed.lab, f"seed = 2\n{CROSSED}", crossed.out).run(succeeds=False)
    assert "seed: was 1, is 2" in said
    said = Study(crossed.lab, CROSSED, crossed.out).run(succeeds=False)
    crossed.lab.write("offers.csv", original)
    assert "the file offers.csv has changed" in said
    assert "prompts on ultimatum.Respond now differ" in said
    assert {path: path.read_bytes() for path in before} == before


def test_a_folder_of_other_files_is_left_alone(lab):
    lab.write("out/work/thesis.txt", "mine")
    assert "holds work/thesis.txt and no study" in Study(lab, PROPOSERS).run(succeeds=False)
    assert [path.name for path in (lab.folder / "out").rglob("*")] == ["work", "thesis.txt"]


def test_the_dry_run_brackets_the_run_and_makes_no_call(lab, loopback):
    lab.write("llm_profiles.toml", PRICES)
    study = Study(lab, 'config = "ultimatum_models"\nreplications = 2\nsettings.rounds = 2')
    said = study.run("--dry-run").replace(",", "")
    assert (loopback.requests, study.out.exists()) == ([], False)
    study.run()
    totals = study.manifest["totals"]
    assert f"Calls: {totals['calls']}\n" in said
    for key, pattern in {
        "input_tokens": r"(\d+) to (\d+) input",
        "cost_usd": r"Cost: \$([\d.]+) to \$([\d.]+)",
    }.items():
        low, high = map(float, re.search(pattern, said).groups())
        assert low <= totals[key] <= high


def test_workers_share_one_budget_and_one_limit(lab, loopback):
    lab.write("llm_profiles.toml", f"[openai]\nmax_concurrent = 3\n{PRICES}")
    offer = counting()
    loopback.answer = lambda call: Completion(offer(call), output_tokens=100)
    loopback.latency = 0.05
    study = Study(lab, f"budget_usd = 0.75\n{PROPOSERS}llm_max_tokens = 100")
    assert "budget of $0.75" in study.run("--workers", "2", succeeds=False)
    assert len(loopback.calls) == len(study.calls()) == 7
    assert not study.manifest["complete"]
    assert "$2.00" in study.run("--workers", "2", "--budget", "2.01")
    assert sorted(study.offers()) == list(range(1, 21))
    assert loopback.most_at_once == 3


def test_an_app_that_knows_nothing_of_the_lab_is_studied_too(lab):
    lab.add_app("plain")
    study = Study(lab, 'config = "plain"\nreplications = 2')
    assert "No model is named" in study.run(model=None)
    assert set(columns(study.rows("data/plain.csv"), "replication", "player.decided_by")) == {
        ("1", "baseline"),
        ("2", "baseline"),
    }


@pytest.mark.parametrize(
    ("game", "text"),
    [
        ("herding_market", 'config = "herding_market_models"\nsettings.periods = 2'),
        ("beauty_contest", 'config = "beauty_contest_models"\nparticipants = 2'),
    ],
    ids=["herding_market", "beauty_contest"],
)
def test_an_interactive_game_replays(lab, loopback, game, text):
    first, again = Study(lab, text), Study(lab, text, "again")
    first.run()
    num_calls = len(loopback.calls)
    again.run(model="replay:out")
    assert len(loopback.calls) == num_calls
    pairs = list(zip(first.rows(f"data/{game}.csv"), again.rows(f"data/{game}.csv"), strict=True))
    differing = {key for one, other in pairs for key in one if one[key] != other[key]}
    assert differing - {"seconds_taken"} == {"decided_by"}


PLAN_ALL = """
import json, sys
from pathlib import Path
from llm_bots import LabError
from llm_bots._setup.installation import load_project_in_memory
load_project_in_memory()
from llm_lab.study.design.file import read_study
from llm_lab.study.design.plan import plan_study
found = {}
for path in map(Path, sys.argv[1:]):
    try:
        plan_study(read_study(path).as_pilot(), [])
        found[path.stem] = len(plan_study(read_study(path), []).cells)
    except LabError as error:
        found[path.stem] = str(error)
print(json.dumps(found))
"""


def test_the_shipped_studies_fit_the_project_and_mistakes_are_named(lab):
    mistakes = {
        'config = "ultimatum_agent"': "Did you mean ultimatum_agents?",
        PROPOSERS + "coin_valu = 1": "settings.coin_valu=1: ultimatum_agents has no such setting. "
        "Did you mean coin_value?",
        PROPOSERS + "[factors]\ncoin_framing = ['totl']": "Did you mean total?",
        PROPOSERS + "llm_budget_usd = 1": "A study has one budget",
        'config = "ultimatum"\nparticipants = 5\nsession_size = 2': "Allowed: an even number",
    }
    for number, text in enumerate(mistakes):
        lab.write(f"wrong/{number}.toml", text)
    paths = [*ROOT.glob("studies/*.toml"), *lab.folder.glob("wrong/*")]
    command = [sys.executable, "-c", PLAN_ALL, *paths]
    found = json.loads(subprocess.check_output(command, cwd=lab.folder, env=lab.env))
    for number, message in enumerate(mistakes.values()):
        assert message in found.pop(str(number))
    herding = {"": 3, "_guidance": 3, "_temperature": 6, "_colours": 6, "_personas": 15}
    herding |= {"_payoffs": 9, "_length": 6, "_probes": 1}
    assert found == {
        "ultimatum": 19,
        "ultimatum_framings": 40,
        "ultimatum_languages": 3,
        "ultimatum_open_model": 14,
        "beauty_contest": 1,
        "beauty_contest_repeated": 2,
        **{f"herding_market{name}": cells for name, cells in herding.items()},
    }
