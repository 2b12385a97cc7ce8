"""Stores studies of a German project, in which a release spoke English among oTree's German.

Run this file with a clone of the release as the working directory and as PYTHONPATH. Never remake
its archive. The replies come from the loopback server, not from a model.
"""

import tempfile
import zipfile
from pathlib import Path

from tests.studies.running import Study
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

ARCHIVE = Path(__file__).with_name("german_study.zip")
STUDY = 'config = "ultimatum_models"\nreplications = 2\nseed = 1\n[settings]\nquiz = false\n'


def make_german(lab):
    settings = (lab.folder / "settings.py").read_text("utf-8")
    lab.write("settings.py", settings.replace('LANGUAGE_CODE = "en"', 'LANGUAGE_CODE = "de"'))


def main():
    with tempfile.TemporaryDirectory() as folder, Loopback() as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env | {"LLM_LAB_MAX_CONCURRENT": "1"}
        about = "Metadata-Version: 2.1\nName: otree-llm-lab\nVersion: 0.2.0\n"
        lab.write("otree_llm_lab-0.2.0.dist-info/METADATA", about)
        make_german(lab)
        loopback.answer = lambda call: Status(401) if len(loopback.calls) > 3 else None
        Study(lab, STUDY, "stopped").run(succeeds=False)
        with zipfile.ZipFile(ARCHIVE, "x", zipfile.ZIP_LZMA) as archive:
            for path in sorted((lab.folder / "stopped").rglob("*")):
                archive.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    main()
