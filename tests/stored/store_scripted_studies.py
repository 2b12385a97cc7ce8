"""Stores studies of the app `tasks`, with its scripts run and without.

Run this file with a clone of the release as the working directory and as PYTHONPATH. Never remake
its archive. The replies come from the loopback server, not from a model.
"""

import shutil
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tests.studies.running import Study
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

ARCHIVE = Path(__file__).with_name("scripted_studies.zip")
UNRUN = 'config = "tasks"\nsettings.pages = "Slides,Library,Echo,Stake"\n'
RUN = (
    'config = "tasks"\nsettings.llm_scripts = "run"\n'
    'settings.pages = "Library,Products,Ratings,Clicks,Lotteries,Stake,Echo,Unlocks,Banner"\n'
)


def main():
    version = tomllib.loads(Path("pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as folder, Loopback() as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env
        about = f"Metadata-Version: 2.1\nName: otree-llm-lab\nVersion: {version}\n"
        lab.write(f"otree_llm_lab-{version}.dist-info/METADATA", about)
        shutil.copytree(Path(__file__).parents[1] / "apps/tasks", lab.folder / "tasks")
        lab.add_config(name="tasks", app_sequence=["tasks"], num_demo_participants=1, pages="")
        Study(lab, UNRUN, "unrun").run()
        Study(lab, RUN, "run").run()
        loopback.calls.clear()
        loopback.answer = lambda _: Status(401) if len(loopback.calls) > 2 else None
        Study(lab, RUN, "run_stopped").run(succeeds=False)
        with zipfile.ZipFile(ARCHIVE, "x", zipfile.ZIP_LZMA) as archive:
            for path in sorted((lab.folder / "tasks").glob("*.*")):
                archive.write(path, path.relative_to(lab.folder))
            for manifest in sorted(lab.folder.glob("*/manifest.json")):
                for path in sorted(manifest.parent.rglob("*")):
                    archive.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    main()
