"""`otree test`: what it calls, prints and exports."""

import pytest

from tests.support.answers import columns

MODEL = "openai:stand-in"


@pytest.fixture
def lab(lab):
    with (lab.folder / "settings.py").open("a") as settings:
        settings.write("SESSION_CONFIGS[1:] = []\n")
        settings.write(
            f"SESSION_CONFIGS += [dict(SESSION_CONFIGS[0], name='paid', llm_model={MODEL!r})]\n"
        )
    return lab


def test_a_paid_model_is_called_only_when_the_user_names_it_or_its_config(lab, loopback):
    everything = lab.test().rows("ultimatum_custom")
    assert set(columns(everything, "config", "decided_by")) == {
        ("ultimatum", "baseline"),
        ("paid", "baseline"),
    }
    assert loopback.requests == []
    assert {row["model"] for row in lab.test("paid").rows("ultimatum_custom")} == {MODEL}


def test_the_export_holds_that_run_alone_with_its_call_log_and_a_summary(lab, loopback):
    assert lab.run("otree", "create_session", "ultimatum", 6).returncode == 0
    stored = (lab.folder / "db.sqlite3").read_bytes()
    run = lab.test("ultimatum", model=MODEL)
    assert [len(run.rows(name)) for name in ("ultimatum", "all_apps_wide", "llm_calls")] == [
        2,
        2,
        4,
    ]
    assert (lab.folder / "db.sqlite3").read_bytes() == stored
    calls = run.calls()
    tokens = [sum(call[f"{kind}_tokens"] for call in calls) for kind in ("input", "output")]
    assert "2 decisions, 0 missing" in run.output
    assert f"4 calls, {tokens[0]} input and {tokens[1]} output tokens; cost unknown" in run.output
    for call in calls:
        assert call["sent"]["max_completion_tokens"] == 4096
        assert call["model_version"] in call["raw"]
        assert call["latency_seconds"] > 0
        assert call["cost_usd"] is None


def test_progress_is_shown_while_it_waits(lab, loopback):
    loopback.latency = 3
    assert "of 2 seats finished" in lab.test("ultimatum", model=MODEL, settings="quiz=no").output


def test_a_bad_key_fails_before_any_call(lab, loopback):
    run = lab.test("ultimatum", model=MODEL, env={"OPENAI_API_KEY": "sk-wrong"}, succeeds=False)
    assert "OPENAI_API_KEY" in run.output
    assert "Traceback" not in run.output
    assert loopback.calls == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_keys_are_read_from_a_dotenv_as_windows_saves_it(lab, loopback, encoding):
    lab.write(".env", f"OPENAI_API_KEY={lab.env.pop('OPENAI_API_KEY')}\r\n".encode(encoding))
    assert len(lab.test("paid").calls()) == 4


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (["ultimatun"], "", "Did you mean ultimatum?"),
        (["ultimatum", 3], "", "an even number"),
        (["ultimatum"], "round=2", "Did you mean rounds?"),
        (["ultimatum"], "rounds", "key=value"),
        (["ultimatum"], "quiz=maybe", "true, false"),
    ],
)
def test_a_mistake_is_one_line(lab, arguments, settings, words):
    output = lab.test(*arguments, settings=settings, succeeds=False).output
    assert words in output
    assert len(output.splitlines()) == 1
