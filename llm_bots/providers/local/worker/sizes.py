"""Says how a model will be run, and whether this computer has the memory for it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

#: For the keys and values of what has been read. Only one longer prompt takes more.
CACHE_BYTES = 1_620_000_000
LOGIT_BYTES = 64_000_000
# PyTorch, a step's own numbers, and the lab.
_OTHER_BYTES = 1_300_000_000
# The tests compare each of these with transformers' own way of running it.
SHARING = ("gemma3_text", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")


class TooLittleMemory(Exception):
    pass


def shares_work(config: Mapping[str, Any]) -> bool:
    """Tells whether a model with this `config.json` runs in 8 bits, with a shared cache."""
    positions = f"{config.get('rope_scaling')} {config.get('rope_parameters')}"
    # These two code a token's position by the longest text in the batch.
    by_length = "dynamic" in positions or "longrope" in positions
    return config.get("model_type") in SHARING and not by_length


def memory_bytes() -> int:
    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # a container's limit, if there is one
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def stored_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.safetensors"))


def require_memory(config: Mapping[str, Any], stored: int, bits: int) -> None:
    is_wide = "float32" in (config.get("dtype"), config.get("torch_dtype"))
    weights = stored // (4 if is_wide else 2) * bits // 8
    if bits == 8 and not shares_work(config):
        weights = stored
    needed = weights + min(CACHE_BYTES, 6 * weights)
    if os.name == "nt":  # where transformers reads the whole file first
        needed = max(needed, stored)
    if (needed := needed + _OTHER_BYTES) > memory_bytes():
        raise TooLittleMemory(
            f"The model needs about {needed / 1e9:.1f} GB of memory, and this computer has "
            f"{memory_bytes() / 1e9:.1f} GB. Choose a smaller model."
        )
