"""What the lab says, and exports, where an app's pages lean on scripts that are not run."""

import re

MODEL = "baseline:random"


def test_a_session_keeps_what_the_app_computed_and_waits_for_no_timer(lab):
    lab.add_app("pitfalls", 1, llm_scripts="off", reads_began=False)
    lab.write("pitfalls/tests.py", "import a_package_that_is_not_installed")
    run = lab.test("pitfalls", model=MODEL, succeeds=False)
    assert "(1 unseen_field)" in run.output  # the page Again is filled in with oTree's 0
    [row] = run.rows("pitfalls")
    assert float(row["player.wage"]) == 3 * int(row["player.hours"])
    assert (row["player.began"], row["player.mood"]) == ("", "1")
    decided = {each["page"]: each["missing_reason"] for each in run.rows("llm_decisions")}
    assert decided == {
        "Work": "",
        "Handshake": "unseen_live_page",
        "Hurry": "unseen_field",
        "Again": "",
    }


def test_prompts_hold_no_debug_text_and_name_only_the_pages_in_doubt(lab):
    lab.add_app("pitfalls", 1, llm_scripts="off", reads_began=False)
    hook = 'llm_bots.register_page("pitfalls.Work", text="")\n'
    lab.write("project.py", (lab.folder / "project.py").read_text() + hook)
    output = lab.run("llm-lab", "prompts", "pitfalls").stdout
    assert "Hours of work?" in output
    assert "best answer" not in output
    assert re.findall(r"Warning: .*?pitfalls\.(\w+)", output) == ["Handshake", "Hurry", "Overtime"]


def test_an_apps_error_comes_with_the_prompts_so_far_and_its_likely_cause(lab):
    lab.add_app("pitfalls", 1, llm_scripts="off", reads_began=True)
    prompts, doctor = (lab.run("llm-lab", name, "pitfalls") for name in ("prompts", "doctor"))
    assert "Hours of work?" in prompts.stdout
    for done in (prompts, doctor):
        assert done.returncode == 1
        assert "TypeError" in done.stdout
        assert "a way to fill in began" in done.stdout
