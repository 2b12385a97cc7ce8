"""Makes a wheel of the code that is running, however that was installed."""

import base64
import csv
import hashlib
import io
import subprocess
import sys
import zipfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from llm_bots import LabError
from llm_bots._base.package import NAME, ROOT, is_checkout

# An installer adds notes of its own, and direct_url.json may hold a private address.
_METADATA = ("METADATA", "WHEEL", "entry_points.txt", "licenses")
_REINSTALL = f"Install {NAME} again, with pip install --force-reinstall."


def make_wheel(folder: Path) -> Path:
    """Write the wheel into an empty folder, and return its path."""
    (_build if is_checkout() else _repack)(folder)
    [wheel] = folder.glob("*.whl")
    return wheel


def _build(folder: Path) -> None:
    if find_spec("hatchling") and find_spec("hatch_requirements_txt"):
        command = ["hatchling", "build", "--target", "wheel", "--directory", str(folder)]
    else:  # pip fetches those two for itself
        command = ["pip", "wheel", "--no-deps", "--wheel-dir", str(folder), "."]
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, capture_output=True, errors="replace"
    )
    if done.returncode:
        raise LabError(
            f"{done.stderr.strip()[-2000:]}\nNo wheel could be built from {ROOT}, for the reason "
            "above. That needs pip and the network. Mend it and run again."
        )


def _repack(folder: Path) -> None:
    installed = next(iter(metadata.distributions(name=NAME, path=[str(ROOT)])), None)
    if installed is None or not (record := installed.read_text("RECORD")):
        raise LabError(f"{ROOT} has no list of the package's files. {_REINSTALL}")
    stem = f"{NAME.replace('-', '_')}-{installed.version}"
    names = sorted(row[0] for row in csv.reader(record.splitlines()) if row and _was_packed(row[0]))
    try:
        files = {name: (ROOT / name).read_bytes() for name in names}
    except FileNotFoundError as error:
        raise LabError(f"{error.filename} is missing. {_REINSTALL}") from None
    record_name = f"{stem}.dist-info/RECORD"
    files[record_name] = _record(files, record_name)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # undated, so that the same code gives the same bytes
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _was_packed(name: str) -> bool:
    top, *rest = name.split("/")
    if top.endswith(".dist-info"):
        return rest[0] in _METADATA
    return top.removesuffix(".pth").isidentifier() and not name.endswith(".pyc")


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
