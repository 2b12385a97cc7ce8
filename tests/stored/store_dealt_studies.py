"""Stores studies with several models, a table of named respondents, or replies that came late.

Run this file with a clone of the release as the working directory and as PYTHONPATH. Never remake
its archive. The replies come from the loopback server, not from a model.
"""

import tempfile
import time
import tomllib
import zipfile
from pathlib import Path

from tests.studies.running import Study
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

ARCHIVE = Path(__file__).with_name("dealt_studies.zip")
SEVERAL = (
    'config = "ultimatum_models"\nparticipants = 4\nreplications = 3\n'
    'models = ["openai:a,openai:b"]\n[settings]\nquiz = false\nllm_persona = "none,drawn"\n'
)
NAMED = 'config = "ultimatum_models"\nsettings = { quiz = false, llm_persona = "people.csv" }\n'
PEOPLE = "name,email,age\nAda Example,ada@example.org,36\n"
TIMED = 'config = "ultimatum_models"\nsettings = { quiz = false, decision_seconds = 1 }\n'
CHAT = 'config = "ultimatum_models"\nsettings = { quiz = false, chat_seconds = 3 }\n'


def main():
    version = tomllib.loads(Path("pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as folder, Loopback() as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env | {"LLM_LAB_MAX_CONCURRENT": "1"}
        about = f"Metadata-Version: 2.1\nName: otree-llm-lab\nVersion: {version}\n"
        lab.write(f"otree_llm_lab-{version}.dist-info/METADATA", about)
        lab.write("people.csv", PEOPLE)
        Study(lab, SEVERAL, "several").run(model=None)
        Study(lab, NAMED, "named").run()
        loopback.calls.clear()
        loopback.answer = lambda _: Status(401) if len(loopback.calls) > 6 else None
        Study(lab, SEVERAL, "several_stopped").run(model=None, succeeds=False)
        loopback.answer = lambda _: time.sleep(3)
        Study(lab, TIMED, "timed").run()
        loopback.answer = lambda call: time.sleep(5 * ("[chat] Responder" in call.last_message))
        Study(lab, CHAT, "chat").run()
        with zipfile.ZipFile(ARCHIVE, "x", zipfile.ZIP_LZMA) as archive:
            for manifest in sorted(lab.folder.glob("*/manifest.json")):
                for path in sorted(manifest.parent.rglob("*")):
                    archive.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    main()
