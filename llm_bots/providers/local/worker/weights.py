"""Loads a model's weights."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import safetensors
import torch
import transformers

from .integers import IntegerLinear

# PyTorch gives no more numbers than this to a second thread.
_GRAIN = 32_768


def load(folder: Path, dtype: Any, attention: str | None = None) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=dtype,
        attn_implementation=attention,
        use_safetensors=True,
        trust_remote_code=False,
    )


def load_in_8_bits(folder: Path, attention: str) -> Any:
    model = load(folder, "auto", attention)
    files = {
        key: file
        for file in folder.glob("*.safetensors")
        for key in safetensors.safe_open(file, "pt").offset_keys()
    }

    def convert(name: str, module: Any) -> None:
        weight, key = module.weight.detach(), f"{name}.weight"
        if key in files:
            # The model's own view of the file would keep in memory all that it has touched.
            weight = safetensors.safe_open(files[key], "pt").get_tensor(key)
        module.forward, module.weight = IntegerLinear(weight, module.bias), None

    layers = {n: m for n, m in model.named_modules() if isinstance(m, torch.nn.Linear)}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # packing a matrix uses one thread, so each gets its own matrices
    with ThreadPoolExecutor(min(threads, 4)) as pool:
        list(pool.map(convert, layers, layers.values()))
    torch.set_num_threads(threads)
    for name, module in model.named_modules():
        if name.endswith(".act_fn"):
            module.forward = partial(_on_one_thread, module.forward)
    # Few of the table's rows are ever looked up, so it stays as it is stored.
    table = model.get_input_embeddings()
    stored, table.weight = table.weight, None
    model.float()
    table.weight = stored
    table.register_forward_hook(lambda module, tokens, rows: rows.float())
    return model


def _on_one_thread(function: Any, values: Any) -> Any:
    """Applies it in parts. Where a thread's share ends, PyTorch would round another way."""
    return torch.cat([function(part) for part in values.flatten().split(_GRAIN)]).view_as(values)
