"""Stores studies whose replies have the fields' own names, and options that ran together.

Run this file with a clone of the release as the working directory and as PYTHONPATH. Never remake
its archive. The replies come from the loopback server, not from a model.
"""

import shutil
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tests.studies.running import Study
from tests.support.answers import asks
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

ARCHIVE = Path(__file__).with_name("worded_studies.zip")
PLAIN = 'config = "telling"\nreplications = 2\nseed = 1\n[settings]\nllm_shuffle_options = true\n'
SCRIPTED = f'{PLAIN}llm_scripts = "run"\nhas_parts = true\n'


def add_app(lab):
    app = Path(__file__).parent.parent / "apps" / "telling"
    shutil.copytree(app, lab.folder / "telling", ignore=shutil.ignore_patterns("__pycache__"))
    lab.add_config(
        name="telling", app_sequence=["telling"], num_demo_participants=1, has_parts=False
    )


def second_lot(call):
    if asks(call, "lot_low_anchor"):
        labels = call.schema["properties"]["lot_low_anchor"]["enum"]
        return {"lot_low_anchor": next(label for label in labels if label.startswith("Lot 2"))}
    return None


def main():
    version = tomllib.loads(Path("pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as folder, Loopback(second_lot) as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env | {"LLM_LAB_MAX_CONCURRENT": "1"}
        about = f"Metadata-Version: 2.1\nName: otree-llm-lab\nVersion: {version}\n"
        lab.write(f"otree_llm_lab-{version}.dist-info/METADATA", about)
        add_app(lab)
        Study(lab, PLAIN, "finished").run()
        Study(lab, SCRIPTED, "scripted").run()
        loopback.calls.clear()
        loopback.answer = lambda call: Status(401) if len(loopback.calls) > 6 else second_lot(call)
        Study(lab, PLAIN, "stopped").run(succeeds=False)
        with zipfile.ZipFile(ARCHIVE, "x", zipfile.ZIP_LZMA) as archive:
            for manifest in sorted(lab.folder.glob("*/manifest.json")):
                for path in sorted(manifest.parent.rglob("*")):
                    archive.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    main()
