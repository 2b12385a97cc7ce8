"""Finds out how this package was installed, so that advice names a command that works."""

from importlib import metadata
from pathlib import Path

NAME = "otree-llm-lab"
ROOT = Path(__file__).resolve().parents[2]


def is_checkout() -> bool:
    # Only a wheel has this folder.
    return not (ROOT / "llm_bots" / "look").is_dir()


def how_to_add(extra: str) -> str:
    """Return a sentence with the command that installs one of the package's extras."""
    if is_checkout():
        return f'In {ROOT}, with the lab\'s environment active, run: pip install -e ".[{extra}]"'
    # The package is on no index, so its own name could fetch a stranger's.
    needs = [line.partition(";") for line in metadata.requires(NAME) or []]
    pins = [pin.strip() for pin, _, marker in needs if f"'{extra}'" in marker.replace('"', "'")]
    return f"With the lab's environment active, run: pip install {' '.join(pins)}"
