"""A session's archive, and its Results tab."""

import io
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

import llm_lab
from llm_bots import LabError
from llm_lab.tools.view.index import Index
from tests.support.accessibility import check_at_both_sizes, tab_to
from tests.support.lab import rows_of, wait_until
from tests.support.person import Person


def played(server):
    session = server.create("ultimatum_mixed", 2, quiz=False)
    Person(session.link(1)).submit().submit(offer=45).wait_for("Results").submit()
    wait_until(lambda: all(seat["state"] == "finished" for seat in session.state()["seats"]))
    return session


def test_the_results_tab_gives_the_report_and_an_archive_that_is_read_as_it_is(
    server, open_tab, screenshot, tmp_path
):
    other, session = played(server), played(server)
    tab = open_tab(f"{server.url}/SessionPayments/{session.code}")
    check_at_both_sizes(tab, screenshot, "payments")
    tab.get_by_role("link", name="Results").click()
    tab_to(tab, tab.get_by_role("link", name="Download everything"))
    with tab.expect_download() as download:
        tab.keyboard.press("Enter")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    with ZipFile(path) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    for name in ("llm_answers", "llm_payments", "ultimatum_custom", "all_apps_wide", "PageTimes"):
        assert session.code in texts[f"{name}.csv"]
    assert not any(other.code in text for text in texts.values())
    assert rows_of(texts["llm_payments.csv"]) == session.payments()
    for named in (path, tmp_path):
        answers = llm_lab.load(named).answers
        assert answers.loc[answers["field"] == "offer", "value"].tolist() == [45]
    assert {"offer": "45"} in [visit.answers for visit in Index([path]).visits]

    report = tab.frame_locator("#report")
    expect(report.locator("h2", has_text="Ultimatum game")).to_be_visible(timeout=180_000)
    table = report.locator("a[href$='.csv']").first.evaluate("link => link.href")
    assert server.http.get(table).status_code == 200
    outside = f"/llm_bots/results/{session.code}/report/%2E%2E/session_{session.code}.zip"
    assert server.http.get(outside).status_code == 404
    check_at_both_sizes(tab, screenshot, "results")


def test_an_apps_broken_export_costs_no_other_file(server):
    session = server.create("treated", 2)
    archive = ZipFile(io.BytesIO(server.http.get(f"/llm_bots/archive/{session.code}").content))
    assert b"unfinished" in archive.read("treated_custom.csv.FAILED.txt")
    assert len(rows_of(archive.read("treated.csv").decode())) == 4


def test_a_download_that_was_cut_short_is_refused_by_name(tmp_path):
    with ZipFile(path := tmp_path / "session_abc.zip", "w") as archive:
        archive.writestr("llm_answers.csv", "session_code\n")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(LabError, match=r"session_abc\.zip cannot be unpacked.*Download it again"):
        llm_lab.load(path)
