"""Makes a project of a checkout of oTree's sample games, https://github.com/oTree-org/oTree."""

import re
from pathlib import Path

from benchmarks.same_app.records import Case, Project

_PLAYS_OF_A_GAME = 3
_LOG = "samples"
# The games seed no draws of their own.
_WATCH = f"\n\nimport tracing\n\ntracing.watch(globals(), {_LOG!r}, seeds_each_call=True)\n"
_SETTINGS = """
SESSION_CONFIGS = {configs!r}
SESSION_CONFIG_DEFAULTS.update(num_demo_participants=1, stake=10, rate=0.5)
"""


def sample_project(folder: Path, first_seed: int) -> Project:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    files: dict[str, str | bytes] = {
        path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not path.parts[0].startswith(".") and path.suffix not in (".pyc", ".sqlite3")
    }
    cases: list[Case] = []
    configs = []
    for path in sorted(folder.glob("*/__init__.py")):
        game, source = path.parent.name, path.read_text("utf-8")
        files[f"{game}/__init__.py"] = source + _WATCH
        configs.append({"name": game, "app_sequence": [game]})
        size = re.search(r"PLAYERS_PER_GROUP = (\d+)", source)
        people = 2 * int(size[1]) if size else 3
        for _ in range(_PLAYS_OF_A_GAME):
            cases.append(Case(first_seed + len(cases), game, [game], people, _LOG))
    settings = (folder / "settings.py").read_text("utf-8")
    files["settings.py"] = settings + _SETTINGS.format(configs=configs)
    return Project("samples", files, cases)
