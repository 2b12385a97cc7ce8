"""What a test does when the machine lacks something: skip at home, fail in CI."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def lacking(what, fix):
    message = f"{what} is missing: {fix}"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def reference_file(name):
    """A public data file that may not be redistributed, from LLM_LAB_REFERENCE_DATA."""
    path = Path(os.environ.get("LLM_LAB_REFERENCE_DATA", ROOT.parent / "shared" / "data"), name)
    if not path.is_file():
        pytest.skip(f"{name} is not shipped: name its folder in LLM_LAB_REFERENCE_DATA")
    return path
