"""A script that hangs, a browser that dies or is missing, a restart, a batch and an agent."""

import psutil

from tests.scripts.playing import MODEL, add_apps, player
from tests.studies.batch_server import Batches
from tests.studies.running import Study
from tests.support.answers import Gate, asks, columns
from tests.support.lab import wait_until


def test_a_script_that_hangs_costs_its_own_decision_alone(lab, loopback):
    add_apps(lab)
    loopback.answer = player
    # Long enough for a sound page on a busy computer.
    env = {"LLM_LAB_SCRIPT_SECONDS": "8"}
    settings = "pages=Hang,Plain llm_accept_zeros=true"
    run = lab.test("scripted", 2, model=MODEL, settings=settings, env=env)
    decided = columns(run.rows("llm_decisions"), "id_in_session", "page", "missing_reason")
    assert sorted(decided) == [
        ("1", "Hang", "script_failed"),
        ("1", "Plain", ""),
        ("2", "Hang", ""),
        ("2", "Plain", ""),
    ]


def test_a_dead_browser_and_then_a_dead_server_cost_no_answer_twice(lab, loopback):
    add_apps(lab)
    gates = {"first": Gate(player), "second": Gate(player)}
    loopback.answer = lambda call: gates["first" if asks(call, "first") else "second"](call)

    def is_asked(field):
        return any(asks(call, field) for call in loopback.calls)

    with lab.server() as server:
        session = server.create("scripted", 1, pages="Wizard", llm_seats="all", llm_model=MODEL)
        wait_until(lambda: is_asked("first"), "the first step")
        family = psutil.Process(server.process.pid).children(recursive=True)
        next(one for one in family if "chrom" in one.name()).kill()
        gates["first"].open()
        wait_until(lambda: is_asked("second"), "the second step")
        server.restart()
        gates["second"].open()
        session.wait_for_decisions(1)
        assert columns(session.per_app("scripted"), "player.first", "player.second") == [("1", "2")]
    assert sum(asks(call, "first") for call in loopback.calls) == 1
    before, after = (call.text for call in loopback.calls if asks(call, "second"))
    assert before == after


AGENT = """
async def agent(form):
    shown = form.text + "".join(block.text for block in form.view.blocks)
    return {"share": 1, "note": f"{'Your luck is 0.' in shown} {'UNDER_A_CARD' in shown}"}

llm_bots.register_agent("own", agent)
"""


def test_an_agent_too_gets_the_page_as_it_is_drawn(lab):
    add_apps(lab)
    lab.write("project.py", (lab.folder / "project.py").read_text() + AGENT)
    [row] = lab.test("scripted", model="agent:own", settings="pages=Slider").rows("scripted")
    assert (row["player.note"], row["player.rest"]) == ("True False", "99")


def test_without_chromium_one_message_says_how_to_get_it(lab):
    add_apps(lab)
    env = {"LLM_LAB_CHROMIUM": "no-such-browser"}
    done = lab.run(
        "otree", "test", "scripted", model="baseline:random", settings="pages=Tabs", env=env
    )
    assert done.returncode == 1
    [line] = done.stdout.splitlines()
    assert "playwright install chromium" in line


def test_a_declared_or_plain_page_needs_no_browser_and_doctor_names_the_rest(lab):
    add_apps(lab)
    hook = 'llm_bots.register_page("scripted.Flash", text="DECLARED")\n'
    lab.write("project.py", (lab.folder / "project.py").read_text() + hook)
    [prompt] = lab.prompts("scripted", settings="pages=Flash")
    assert ("DECLARED" in prompt["text"], "SEVENTEEN" in prompt["text"]) == (True, False)
    output = lab.run("llm-lab", "doctor", "scripted", settings="pages=Flash,Even,Plain").stdout
    assert "These pages are played in Chromium: scripted.Even." in " ".join(output.split())
    assert "512 MB" in output


def test_a_batch_goes_on_with_a_page_that_was_left_open(lab, loopback):
    add_apps(lab)
    batches = Batches(loopback, player)
    study = Study(lab, 'config = "scripted"\nparticipants = 1\nsettings.pages = "Wizard,Volunteer"')
    study.run("--batch", model=MODEL)
    assert columns(study.rows("data/scripted.csv"), "player.first", "player.second") == [("1", "2")]
    assert len(study.rows("llm_decisions.csv")) == 2
    assert list(map(len, batches.submitted)) == [1, 1, 1]
