"""Runs in the local environment: downloads a model, and prints its folder."""

import sys
from pathlib import Path

from huggingface_hub import snapshot_download

# No pickles and no code: a model from a stranger cannot run anything.
WANTED = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
DUPLICATES = ["*/*", "consolidated*"]


def main(model: str) -> None:
    try:
        folder = snapshot_download(model, allow_patterns=WANTED, ignore_patterns=DUPLICATES)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    if not any(Path(folder).glob("*.safetensors")):
        sys.exit(f"{model} has no safetensors weights. For GGUF files, use Ollama.")
    sys.stdout.buffer.write(f"{folder}\n".encode())


if __name__ == "__main__":
    main(sys.argv[1])
