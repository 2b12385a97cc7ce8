import shutil
import subprocess
import sys
import zipfile

from tests.support.needs import ROOT
from tests.support.person import Person


def test_a_project_with_only_its_settings_plays_from_the_wheel(lab, loopback, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert not {"tests", "settings.py", ".env"} & {n.split("/")[0] for n in archive.namelist()}
    lab.env["PYTHONPATH"] = str(tmp_path / "site")
    shutil.rmtree(lab.folder / "_templates")
    shutil.rmtree(lab.folder / "_static" / "lab")

    settings = "llm_method=few_shot llm_persona=drawn maximise=true"
    run = lab.test("ultimatum", model="openai:stand-in", settings=settings)
    assert [row["decided_by"] for row in run.rows("ultimatum_custom")] == ["llm", "llm"]
    for game in ("herding_market", "beauty_contest"):
        assert " 0 missing" in lab.test(game).output
    lab.run("llm-lab", "run", "studies/herding_market_probes.toml", "--out", "study")
    assert "| `decided_by` | Who decided" in (lab.folder / "study/codebook.md").read_text("utf-8")
    with lab.server() as server:
        assert Person(server.create("ultimatum_mixed", 2).join_url).page == "Instructions"
        assert server.http.get("/static/lab/lab.css").status_code == 200
