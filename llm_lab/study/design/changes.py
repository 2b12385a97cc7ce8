"""Compares the study that is asked for with the one in a folder, by their manifests."""

from dataclasses import dataclass

from llm_bots.errors import LabError
from llm_lab.study.design import sources
from llm_lab.study.design.earlier import SETTINGS_THEN
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.design.registration import PATIENCE
from llm_lab.study.messages import Json

_RELEASE = ("otree-llm-lab", "otree")
_MAX_LINES = 10


@dataclass(frozen=True)
class StudyChanges:
    #: Each of these three is a list of lines for the user. Only `design` needs their consent.
    design: list[str]
    patience: list[str]
    upgrade: list[str]
    #: The names of the files that were edited, added or removed.
    files: list[str]
    #: The project has rules of its own, and the earlier release kept no digest to show an edit.
    own_rules_are_unknown: bool

    @property
    def lines(self) -> list[str]:
        files = [f"the file {name} has changed" for name in self.files]
        return [*self.design, *self.patience, *self.upgrade, *files]

    @property
    def is_upgrade_alone(self) -> bool:
        # project.py is among the files only if no more than its comments have changed.
        is_released = all(map(sources.is_released, set(self.files) - {sources.PROJECT}))
        return bool(self.upgrade) and is_released and not self.design


def compare(stored: Json, wanted: Json, plan: StudyPlan) -> StudyChanges:
    before, after = stored["sources"], wanted["sources"]
    project_is_unknown = "project_code" not in stored
    files = [
        name
        for name in before | after
        if before.get(name) != after.get(name)
        and (name in before or not (project_is_unknown and sources.is_top_module(name)))
    ]
    settings = _changed_settings(stored, wanted, plan)
    design = [line for line, key in settings.items() if key not in PATIENCE]
    design.append(_line("apps", stored["apps"], wanted["apps"]))
    design += [
        _line(f"the options of {model} in llm_profiles.toml", options, wanted["profiles"][model])
        for model, options in stored["profiles"].items()
        if model in wanted["profiles"]
    ]
    # It can register rules and providers, whose changes no prompt would show.
    if sources.PROJECT in files and stored.get("project_code") != wanted["project_code"]:
        files.remove(sources.PROJECT)
        design.append(f"the code in {sources.PROJECT} has changed")
    return StudyChanges(
        design=[line for line in design if line],
        patience=[line for line, key in settings.items() if key in PATIENCE],
        upgrade=upgrade_lines(stored["versions"], wanted["versions"]),
        files=files,
        own_rules_are_unknown=project_is_unknown and sources.has_own_rules(),
    )


def require_room(stored: Json, wanted: Json, folder: object) -> None:
    """Refuses a study that would lose or redraw a session of the folder's. It may gain some."""
    lines = [_line(key, stored[key], wanted[key]) for key in ("config", "seed", "is_replay")]
    if stored["is_replay"]:
        lines.append(_line("the recorded run", stored["run_id"], wanted["run_id"]))
    cells = {cell["cell"]: cell for cell in wanted["cells"]}
    sizes = {_place(session): session["participants"] for session in wanted["sessions"]}
    for session in stored["sessions"]:
        name, size = session["cell"], sizes.get(_place(session))
        if name not in cells:
            lines.append(f"the cell {name} is no longer in it")
        elif session["replication"] > cells[name]["replications"]:
            lines.append(f"the cell {name} now has fewer replications")
        elif size != session["participants"]:
            what = f"participants in a session of {name}"
            lines.append(_line(what, session["participants"], size or 0))
    if found := list(dict.fromkeys(filter(None, lines))):
        fix = "Undo the change to go on, or give a new --out folder."
        if not set(stored["models"]) <= set(wanted["models"]):
            fix += f" To add a model, name it after those so far: {', '.join(stored['models'])}."
        raise LabError(f"{folder} holds another study:\n{listed(found)}\n{fix}")


def listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MAX_LINES} more"] if len(lines) > _MAX_LINES else []
    return "\n".join(f"  {line}" for line in [*lines[:_MAX_LINES], *more])


def _place(session: Json) -> tuple[str, int, int]:
    return session["cell"], session["replication"], session["part"]


def _changed_settings(stored: Json, wanted: Json, plan: StudyPlan) -> dict[str, str]:
    """Gives a line for each changed setting. A new setting counts if the study sets it."""
    earlier = {cell["cell"]: SETTINGS_THEN | cell["settings"] for cell in stored["cells"]}
    cells: dict[tuple[str, str], list[str]] = {}
    for cell in wanted["cells"]:
        if (was := earlier.get(name := cell["cell"])) is None:
            continue
        for key, value in cell["settings"].items():
            is_compared = key in was or key in plan.cells[name].changes
            if key == "llm_shuffle_scales" and not was.get("llm_shuffle_options"):
                continue
            if is_compared and (line := _line(key, was.get(key), value)):
                cells.setdefault((line, key), []).append(name)
    return {
        line if len(names) == len(earlier) else f"{line}, in {'; '.join(names)}"[:500]: key
        for (line, key), names in cells.items()
    }


def upgrade_lines(before: Json, after: Json) -> list[str]:
    # A clone that is not installed has no version, and one that is pulled keeps its version.
    lines = [
        _line(name, before[name], after[name])
        for name in _RELEASE
        if name in before and name in after
    ]
    if not any(lines) and before.get("lab_code") != after["lab_code"]:
        return ["otree-llm-lab has been updated"]
    return [line for line in lines if line]


def _line(what: str, was: object, now: object) -> str:
    shown = ["absent" if value is None else repr(value)[:200] for value in (was, now)]
    return "" if was == now else f"{what}: was {shown[0]}, is {shown[1]}"
