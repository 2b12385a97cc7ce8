"""The smallest real model, under `local:` and under a real Ollama. See .ci/install-models."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from llm_bots.providers.local.environment import SMALLEST_MODEL, Environment
from tests.support.needs import ROOT, lacking

LOCAL_SPEC = f"local:{SMALLEST_MODEL}"
OLLAMA_SPEC = "ollama:smallest"
# Read now, and made absolute, since tests change the working directory.
LOCAL_VENV = Path(os.environ.get("LLM_LAB_LOCAL_VENV") or ROOT / ".venv-local").absolute()
OLLAMA_FOLDER = Path(os.environ.get("LLM_LAB_OLLAMA_FOLDER") or ROOT / ".venv-ollama").absolute()

_MODELFILE = '''FROM {weights}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread {threads}
'''


def local_weights(model=SMALLEST_MODEL):
    """A model's folder. Skips the test if `local:` is not installed."""
    environment = Environment(LOCAL_VENV)
    weights = environment.weights(model)
    if not (environment.installed and weights):
        lacking("The local model", f"python -m llm_bots.providers.local.install {model}")
    return weights


@contextmanager
def real_ollama(folder, weights=None, threads=1, slots=1, quantize=None):
    """An Ollama of our own, by default with the smallest model. Yields its address."""
    program = shutil.which("ollama", path=OLLAMA_FOLDER / "bin") or shutil.which("ollama")
    if not program:
        lacking("Ollama", "install it from ollama.com")
    # Ollama does not follow the hub's links out of the folder.
    weights = shutil.copytree(weights or local_weights(), folder / "weights")
    (folder / "Modelfile").write_text(_MODELFILE.format(weights=weights, threads=threads))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{probe.getsockname()[1]}"
    variables = {
        **os.environ,
        "HOME": str(folder),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NUM_PARALLEL": str(slots),
    }
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen([program, "serve"], env=variables, stdout=log, stderr=log)
    try:
        while not _answers(address):
            assert process.poll() is None, (folder / "log").read_text()
            time.sleep(0.1)
        create = [program, "create", OLLAMA_SPEC.partition(":")[2]]
        create += ["--quantize", quantize] if quantize else []
        created = subprocess.run(create, cwd=folder, env=variables, capture_output=True)
        assert created.returncode == 0, created.stderr[-500:]
        yield address
    finally:
        process.terminate()
        process.wait()
        for large in (weights, folder / "models"):
            shutil.rmtree(large, ignore_errors=True)


def _answers(address):
    try:
        return httpx.get(address, trust_env=False).is_success
    except httpx.TransportError:
        return False
