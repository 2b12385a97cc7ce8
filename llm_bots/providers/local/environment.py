"""Says where the local models' environment is, and what has been installed in it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from llm_bots.errors import SettingError

DEFAULT_MODEL = "Qwen/Qwen3-1.7B"
SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TORCH = "torch==2.13.0"
REQUIREMENTS = [TORCH, "transformers==5.27.1", "llguidance==1.9.1", "psutil==7.2.2"]
_RUN_MODULE = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); "
    "runpy.run_module('worker.' + sys.argv.pop(1), run_name='__main__')"
)


def model_named(name: str) -> str:
    name = name.removeprefix("local:")
    return DEFAULT_MODEL if name in ("", "default") else name


def bits_wanted() -> int:
    bits = os.environ.get("LLM_LAB_LOCAL_BITS", "").strip() or "8"
    if bits not in ("8", "32"):
        raise SettingError.about("LLM_LAB_LOCAL_BITS", bits, "must be 8 or 32.")
    return int(bits)


@dataclass(frozen=True)
class Environment:
    folder: Path

    @classmethod
    def of_project(cls) -> "Environment":
        folder = os.environ.get("LLM_LAB_LOCAL_VENV", "").strip() or ".venv-local"
        return cls(Path(folder).expanduser().absolute())

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def command(self, module: str, *arguments: object) -> list[str]:
        """Gives the command that runs a module of `worker/`."""
        # -I keeps the lab's packages, by PYTHONPATH or the user's site, out of it.
        words = [self.python, "-I", "-c", _RUN_MODULE, Path(__file__).parent, module, *arguments]
        return list(map(str, words))

    @property
    def installed(self) -> bool:
        return self.python.exists() and self._read("requirements") == REQUIREMENTS

    def note_installed(self) -> None:
        self._write("requirements", REQUIREMENTS)

    def weights(self, model: str) -> Path | None:
        """Gives the folder that holds the model, if it is on this computer."""
        folder = Path(model).expanduser()
        if not folder.is_dir():
            folder = Path(self._downloads.get(model, folder))
        return folder.absolute() if (folder / "config.json").is_file() else None

    def note_downloaded(self, model: str, folder: Path) -> None:
        self._write("models", {**self._downloads, model: str(folder)})

    @property
    def _downloads(self) -> dict[str, str]:
        downloads = self._read("models")
        return downloads if isinstance(downloads, dict) else {}

    def _read(self, record: str) -> object:
        try:
            return json.loads((self.folder / f"llm-lab-{record}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def _write(self, record: str, value: object) -> None:
        (self.folder / f"llm-lab-{record}.json").write_text(json.dumps(value), encoding="utf-8")
