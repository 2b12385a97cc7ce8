"""`llm-lab view`, on a study that a stand-in for a provider has played."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from llm_bots import LabError
from llm_lab.tools.view.index import Index
from llm_lab.tools.view.pages import Pages
from llm_lab.tools.view.server import make_server
from tests.studies.running import Study
from tests.support.answers import asks
from tests.support.lab import Lab, browser_like, kill_tree
from tests.support.loopback import Loopback, valid_answer

RUDE = '<script>alert(1)</script><img src="x.png"> =fair & ü'
STUDY = """
config = "ultimatum_models"
participants = 4
[settings]
rounds = 2
quiz = false
chat_seconds = 600
llm_max_turns = 1
[factors]
coin_value = [1, 2]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab, garbled = Lab(tmp_path_factory.mktemp("view") / "lab"), []

    def answer(call):
        if asks(call, "offer") and not garbled:
            garbled.append(call)
            return "No idea."
        given = {"offer": 37, "reasoning": RUDE, "explanation": RUDE, "message": f"Hello {RUDE}"}
        return {name: given.get(name, value) for name, value in valid_answer(call.schema).items()}

    with Loopback(answer) as loopback:
        lab.env |= loopback.env
        study = Study(lab, STUDY)
        study.run()
    return study


@contextmanager
def viewing(*paths):
    with make_server(Index(list(paths)), "A study", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def totals(pages, **query):
    return re.search(r'id="totals">(\d+) pages?, (\d+) call', pages.listing(query)).groups()


def test_one_can_filter_search_and_read_a_groups_play(study, open_tab, screenshot):
    with viewing(study.out) as address:
        tab = open_tab(address)
        screenshot(tab, "view_list")
        tab.select_option("[name=outcome]", "unreadable")
        tab.fill("[name=search]", "<SCRIPT>")
        tab.click("button")
        tab.wait_for_url("**outcome=unreadable**")
        assert tab.inner_text("#totals") == "1 page, 2 calls, cost unknown"
        assert tab.inner_text("mark") == "<script>"
        tab.click("a[href^='/group']")
        tab.wait_for_url("**/group?*")
        screenshot(tab, "view_group")
        pages = ["Chat", "Offer", "Respond"]
        headings = tab.locator("h2").all_inner_texts()
        assert headings == [f"Round {number}: {page}" for number in (1, 2) for page in pages]
        text = tab.inner_text("body")
        for words in (f"Hello {RUDE}", "No idea.", "That reply could not be used", "offer: 37"):
            assert words in text
        assert tab.locator("script, img").count() == 0
        tab.click("text=whole prompt")
        tab.wait_for_url("**/call?*")
        assert "You are a participant in a study." in tab.inner_text("body")


def test_each_filter_counts_as_the_log_does(study):
    pages, calls = Pages(Index([study.out, study.out / "llm_calls.jsonl"]), ""), study.calls()
    assert totals(pages)[1] == str(len(calls))
    cell = calls[-1]["cell"]
    own = [call for call in calls if call["cell"] == cell and call["round_number"] == 2]
    assert totals(pages, cell=cell, round="2", model="openai:stand-in")[1] == str(len(own))
    assert totals(pages, field="offer", low="36,5", high="37") == ("8", "9")
    assert totals(pages, field="offer", low="38") == totals(pages, model="People") == ("0", "0")


def test_files_from_a_spreadsheet_or_an_earlier_release_read_alike(study, tmp_path):
    for name in ("llm_decisions.csv", "llm_messages.csv", "llm_calls.csv", "data/ultimatum.csv"):
        content = (study.out / name).read_text("utf-8-sig")
        (tmp_path / name.split("/")[-1]).write_text(f"A title\n\n{content}", "utf-16")
    pages = Pages(Index([tmp_path]), "")
    assert totals(pages) == totals(Pages(Index([study.out]), ""))
    assert "Hello &lt;script&gt;" in pages.group({"of": "0"})


def test_bad_requests_and_files_get_a_message(study, tmp_path):
    with viewing(study.out) as address, browser_like(base_url=address) as http:
        assert "is not a number" in http.get("/?low=ten").text
        assert "no such page" in http.get("/seat?of=9999").text
        assert http.get("/image?name=../manifest.json").status_code == 404
        assert http.get("/", headers={"Host": "another.test"}).status_code == 403
    (tmp_path / "llm_calls.jsonl").write_text("{}\n")
    with pytest.raises(LabError, match="line 1 is not a logged call"):
        Index([tmp_path])


def test_the_command_serves_on_loopback_without_otree(study, tmp_path):
    code = "import sys; sys.modules['otree'] = None; from llm_lab.cli import main; main()"
    command = [sys.executable, "-c", code, "view", study.out, "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, env=study.lab.env, stdout=subprocess.PIPE) as view:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", view.stdout.readline().decode())[0]
            with browser_like() as http:
                assert "What was said" in http.get(address).text
        finally:
            kill_tree(view)
