"""Checks that a server which installs a project's requirements will have the lab."""

from pathlib import Path

from llm_bots._base.package import NAME

LACKS_THE_LAB = (
    f"requirements.txt does not name {NAME}, and a server without it seats no model. "
    "The manual's how-to/install.md shows how to add its wheel."
)


def lack_the_lab() -> bool:
    """Say whether the requirements of the project in the working directory omit the lab.

    A clone needs no such line, since it has the lab's code in it.
    """
    files = list(Path().glob("requirements*.txt"))
    # PowerShell's `pip freeze >` writes UTF-16.
    texts = (file.read_bytes().replace(b"\0", b"").decode(errors="replace") for file in files)
    lines = (line for text in texts for line in text.splitlines() if line.strip()[:1] != "#")
    is_named = any(NAME in line.partition(" #")[0].lower().replace("_", "-") for line in lines)
    return bool(files) and not is_named and not Path("llm_bots").is_dir()
