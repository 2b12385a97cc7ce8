"""Downloads a model that this computer can run, and prints its folder."""

import json
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.utils import disable_progress_bars

from . import sizes

# No pickles and no code: a model from a stranger cannot run anything.
WANTED = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
DUPLICATES = ["*/*", "consolidated*"]


def main(model: str, bits: int) -> None:
    try:
        with disable_progress_bars():
            files = snapshot_download(
                model, allow_patterns=WANTED, ignore_patterns=DUPLICATES, dry_run=True
            )
        stored = sum(file.file_size for file in files if file.filename.endswith(".safetensors"))
        if not stored:
            sys.exit(f"{model} has no safetensors weights. For GGUF files, use Ollama.")
        config = json.loads(Path(hf_hub_download(model, "config.json")).read_bytes())
        sizes.require_memory(config, stored, bits)
        print(f"Downloading {model}: {stored / 1e9:.1f} GB.", file=sys.stderr, flush=True)
        folder = snapshot_download(model, allow_patterns=WANTED, ignore_patterns=DUPLICATES)
    except sizes.TooLittleMemory as error:
        sys.exit(f"{model} was not downloaded. {error}")
    except Exception as error:
        sys.exit(
            f"{model} could not be downloaded. Check the name and the network; a gated model "
            f"needs HF_TOKEN. ({type(error).__name__}: {error})"
        )
    sys.stdout.buffer.write(f"{folder}\n".encode())


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
