"""Installs what `local:` needs, and downloads a model. Run it again at any time."""

import argparse
import platform
import subprocess
import sys
from pathlib import Path

from llm_bots._base.environment import load_env, named_model
from llm_bots.errors import LabError
from llm_bots.providers.local.environment import (
    DEFAULT_MODEL,
    REQUIREMENTS,
    SMALLEST_MODEL,
    TORCH,
    Environment,
    bits_wanted,
    model_named,
)

CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def wanted_models(given: str) -> list[str]:
    """Gives the model given, or else the local ones in `LLM_MODEL`, or else the default."""
    named = [spec.strip() for spec in named_model().split(",")]
    specs = [given] if given else [spec for spec in named if spec.startswith("local:")]
    return [model_named(spec) for spec in specs or ["default"]]


def install(model: str, environment: Environment) -> None:
    if not environment.installed:
        _install_packages(environment)
    if environment.weights(model) is None:
        _download(model, environment)
    print(f"local:{model} is ready.", flush=True)


def _install_packages(environment: Environment) -> None:
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise LabError("PyTorch is no longer built for Intel Macs. Use ollama:NAME instead.")
    print(f"Installing PyTorch (CPU) and transformers in {environment.folder}: 1.2 GB.", flush=True)
    pip = [str(environment.python), "-E", "-s", "-m", "pip", "--disable-pip-version-check"]
    has_pip = environment.python.exists() and _succeeds([*pip, "--version"], quietly=True)
    if not has_pip and not _succeeds([sys.executable, "-m", "venv", str(environment.folder)]):
        raise LabError(f"{environment.folder} could not be made. Delete it, and try again.")
    # Compiling every module takes minutes, and most are never imported.
    pip_install = [*pip, "install", "--no-compile"]
    if platform.system() == "Linux":
        # Plain torch is a CUDA build of several GB here. Asking for +cpu can never get that one.
        # pip's own sources come first, for computers that reach only a mirror.
        cpu_torch = [*pip_install, "--no-deps", f"{TORCH}+cpu"]
        if not _succeeds(cpu_torch, quietly=True) and not _succeeds(
            [*cpu_torch, "--index-url", CPU_INDEX]
        ):
            raise LabError(
                f"The CPU build of {TORCH} could not be installed from {CPU_INDEX}. Check the "
                f"network, and that there is one for Python {platform.python_version()}."
            )
    if not _succeeds([*pip_install, "--only-binary", ":all:", *REQUIREMENTS]):
        raise LabError(
            "pip failed, for the reason above. If a path is too long for Windows, set "
            "LLM_LAB_LOCAL_VENV to a short one, such as C:\\lab-models."
        )
    # This compiles the rest, so that the first session does not wait for it.
    if not _succeeds(environment.command("jobs")):
        raise LabError("PyTorch does not load, for the reason above. Mend that and run again.")
    environment.note_installed()


def _download(model: str, environment: Environment) -> None:
    if Path(model).expanduser().is_dir():
        raise LabError(f"{model} has no config.json, so it is not a Hugging Face model's folder.")
    # Its progress and its complaints go to stderr, which is left on the terminal.
    command = environment.command("download", model, bits_wanted())
    download = subprocess.run(command, stdout=subprocess.PIPE)
    if download.returncode:
        raise LabError(f"For a quick trial, put LLM_MODEL=local:{SMALLEST_MODEL} in .env.")
    environment.note_downloaded(model, Path(download.stdout.splitlines()[-1].decode()))


def _succeeds(command: list[str], quietly: bool = False) -> bool:
    return subprocess.run(command, capture_output=quietly).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser("python -m llm_bots.providers.local.install", None, __doc__)
    parser.add_argument(
        "model",
        nargs="?",
        default="",
        help=f"ORG/NAME or a folder (default: LLM_MODEL's, or {DEFAULT_MODEL})",
    )
    given = parser.parse_args().model
    try:
        load_env()
        for model in wanted_models(given):
            install(model, Environment.of_project())
    except (LabError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to go on.")


if __name__ == "__main__":
    main()
