"""Writes and reads a study's registration, and finds where studies depart from it."""

import hashlib
import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from llm_bots.errors import LabError
from llm_bots.toml_files import read_toml
from llm_lab.study.messages import Json

FORMAT = 1
#: Its name in a study's folder.
IN_A_STUDY = "registration.toml"
#: These say how long to try for a reply. They reach no model and no page.
PATIENCE = ("llm_retries", "llm_call_seconds", "llm_hold_seconds", "llm_alert_seconds")
_HEADER = """\
# The registration of a study, written by llm-lab register. Do not edit it.
# The digest is the SHA-256 of all other keys, as JSON with sorted keys.
# Only a registry's own date can show when this file existed.

"""


@dataclass(frozen=True)
class Departure:
    text: str
    #: Those whose results it makes exploratory.
    of: tuple[str, ...] = ()


def beside(study: Path) -> Path:
    """Gives the usual place of a study file's registration, which `llm-lab run` looks in."""
    is_in_its_folder = (study.parent / "manifest.json").is_file()
    return study.with_name(IN_A_STUDY if is_in_its_folder else f"{study.stem}.registration.txt")


def _digest(content: Json) -> str:
    rest = {key: value for key, value in content.items() if key != "digest"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True, default=str).encode()).hexdigest()


def write_registration(path: Path, content: Json) -> str:
    """Writes a new file, and returns its digest."""
    text = tomli_w.dumps({"format": FORMAT} | content, multiline_strings=True)
    digest = _digest(tomllib.loads(text))
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(f'{_HEADER}digest = "{digest}"\n{text}')
    return digest


def read_registration(path: Path) -> Json:
    content = read_toml(path)
    if not {"digest", "registered_at"} <= content.keys():
        raise LabError(f"{path} is no registration. Name the file that llm-lab register wrote.")
    if content["digest"] != _digest(content):
        raise LabError(f"{path} has been edited since it was registered. Use the registry's copy.")
    if content["format"] > FORMAT:
        raise LabError(f"{path} was written by a newer otree-llm-lab. Install that one.")
    return content


def departures(registration: Json, manifests: Iterable[Json]) -> list[Departure]:
    """Compares the studies that were played with the one that was registered."""
    planned = {cell["cell"]: cell for cell in registration["cells"] if "cell" in cell}
    found, played = list[Departure](), Counter[str]()
    for manifest in manifests:
        found += _of_a_study(registration, manifest)
        for cell in manifest["cells"]:
            played[cell["cell"]] += 1
            if cell["cell"] in planned:
                found += _of_a_cell(registration, planned[cell["cell"]], cell)
            else:
                found.append(_about_cell(cell, "was not registered"))
    for name in (name for name in planned if played[name] != 1):
        problem = f"was played in {played[name]} studies" if played[name] else "was not played"
        found.append(_about_cell(planned[name], problem))
    return found


def _about_cell(cell: Json, problem: str) -> Departure:
    return Departure(f"The cell {cell['cell']} {problem}.", (cell["levels"]["model"],))


def changed(what: str, registered: object, now: object) -> list[str]:
    """Gives a sentence if the two differ."""
    was, used = (
        repr(each)[:200] if each not in (None, []) else "none" for each in (registered, now)
    )
    return [f"{what} was registered as {was}, and is {used}."] if registered != now else []


def _of_a_study(registration: Json, manifest: Json) -> Iterator[Departure]:
    design, files, title = registration["design"], registration["files"], manifest["title"]
    texts = [f"The study “{title}” is a pilot."] if manifest["pilot"] else []
    if manifest["started_at"] < registration["registered_at"]:
        texts.append(f"The study “{title}” began before it was registered.")
    for key in ("config", "apps", "seed"):
        texts += changed(f"The study's {key}", design[key], manifest[key])
    edited = (n for n in files | manifest["sources"] if files.get(n) != manifest["sources"].get(n))
    texts += [f"The file {name} is not as it was registered." for name in edited]
    texts += [
        f"The study was edited after some of it had been played: {'; '.join(entry['what'][:3])}."
        for entry in manifest.get("changes", ())
        if entry["accepted_by"].startswith("--")
    ]
    yield from (Departure(text, tuple(manifest["models"])) for text in texts)
    for model, options in registration["profiles"].items():
        for text in changed(
            f"The profile of {model}", options, manifest["profiles"].get(model, options)
        ):
            yield Departure(text, (model,))
    for name, version in registration["versions"].items():
        yield from map(
            Departure, changed(f"The version of {name}", version, manifest["versions"].get(name))
        )


def _of_a_cell(registration: Json, planned: Json, cell: Json) -> Iterator[Departure]:
    model = (cell["levels"]["model"],)
    for key in ("participants", "replications", "prompt_hash"):
        for text in changed(f"A cell's {key}", planned[key], cell[key]):
            yield Departure(text, model)
    for key, value in (registration["settings"] | planned["settings"]).items():
        for text in changed(f"The setting {key}", value, cell["settings"].get(key)):
            yield Departure(text, () if key in PATIENCE else model)
