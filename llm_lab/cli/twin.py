"""`llm-lab twin`."""

from importlib import import_module
from pathlib import Path

from llm_bots._setup.installation import load_project_in_memory


def run(
    source: Path, out: Path, model: str, changes: list[str], budget: str | None, *, yes: bool
) -> None:
    load_project_in_memory()
    pairs = (change.partition("=") for change in changes)
    settings = {key.strip(): value for key, _, value in pairs} | {"llm_budget_usd": budget or ""}
    import_module("llm_lab.tools.twin.running").run(source, out, model, settings, asks=not yes)
