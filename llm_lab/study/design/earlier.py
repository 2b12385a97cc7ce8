"""Finds the settings that play a study as it began, after a release adds some or changes one."""

from pathlib import Path

from llm_bots import locales
from llm_bots.errors import LabError
from llm_bots.language import OFF
from llm_bots.otree_internals.hooks import creation
from llm_bots.prompt.respondents import UNCHECKED
from llm_lab.study.design.file import Study, as_text, read_study
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.messages import Json

#: A release that lacked these settings behaved as these values do. Any other new setting must
#: have a default that leaves the play as it was.
SETTINGS_THEN: Json = {
    "llm_images": False,
    "llm_max_turns": 0,
    "llm_shuffle_scales": True,
    "llm_field_names": True,
    "llm_dealing": "listed",
    "llm_allow_columns": UNCHECKED,
    "llm_virtual_time": "scripts",
    "llm_scripts": "off",
    "llm_max_steps": 60,
    "llm_script_rules": 1,
    "llm_accept_gaps": "all",
    "llm_accept_zeros": True,
    "llm_language": locales.ENGLISH if locales.project_language() == locales.ENGLISH else OFF,
}
#: Their new defaults could refuse the study, before any other default has been compared.
_CHANGED_WITH_THE_RULES = ("llm_scripts", "llm_max_steps", "llm_max_turns")


def changes_to_play_as(manifest: Json, study: Study) -> dict[str, str]:
    """Gives what to `--set`, so that this release asks its models no more than that one did."""
    settings = manifest["cells"][0]["settings"]
    lacking = {key: str(was) for key, was in SETTINGS_THEN.items() if key not in settings}
    if not any(cell["settings"].get("llm_shuffle_options") for cell in manifest["cells"]):
        lacking.pop("llm_shuffle_scales", None)
    if "llm_script_rules" in lacking:
        unset = (settings.keys() & _CHANGED_WITH_THE_RULES) - _keys_set_by(study)
        lacking |= {key: as_text(settings[key]) for key in sorted(unset)}
    given = {key: text for key, text in manifest["set"].items() if key in SETTINGS_THEN}
    kept = manifest.get("kept_defaults", {})
    return lacking | given | {key: kept[key] for key in kept.keys() - _keys_set_by(study)}


def changed_defaults(manifest: Json, folder: Path, plan: StudyPlan) -> dict[str, str]:
    """Gives the earlier values of the settings that differ, if the study has set none of them."""
    found: set[tuple[str, str]] = {
        (key, as_text(was))
        for cell in manifest["cells"]
        if (planned := plan.cells.get(cell["cell"]))
        for key, now in planned.settings.items()
        if (was := cell["settings"].get(key, now)) != now
    }
    defaults = dict(found)
    try:
        chosen = {*manifest["set"], *_keys_set_by(read_study(folder / "study.toml"))}
    except LabError:
        return {}
    editable = set(creation.editable_keys(creation.config_named(plan.study.config)))
    left_alone = editable - chosen - _keys_set_by(plan.study) - {"llm_model", "llm_seats"}
    return defaults if len(defaults) == len(found) and defaults.keys() <= left_alone else {}


def _keys_set_by(study: Study) -> set[str]:
    levels = (level for levels in study.factors.values() for level in levels)
    return {*study.settings, *(key for level in levels for key in level.changes)}
