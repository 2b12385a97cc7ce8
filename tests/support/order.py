"""Which tests are quick, and the order of the rest."""

_LONGEST = (
    "test_installs",
    "test_storm",
    "test_under_faults",
    "test_stopping",
    "test_runs",
    "test_contract",
)


# Each of these starts a process.
_SLOW_FIXTURES = {
    *("lab", "server", "chromium", "postgres_url", "local_model", "ollama_address"),
    *("seen", "run", "observed", "running", "crossed", "study"),
}
# These start processes by themselves, or take seconds to import the reports' libraries.
_SLOW_FILES = {
    *_LONGEST,
    "reports",
    "test_wheel",
    "test_new",
    "test_start",
    "test_local",
    "test_local_engine",
}


def is_slow_file(path):
    return path.stem in _SLOW_FILES


def is_quick(item):
    return not _SLOW_FIXTURES & set(item.fixturenames)


def longest_first(items):
    """No core then waits for another at the end.

    Each file goes to one process whole, and so starts its server or its browser once.
    """
    seconds = {}
    for item in items:
        seconds[item.path] = seconds.get(item.path, 0) + _rough_seconds(item)
    return sorted(items, key=lambda item: (item.path.stem not in _LONGEST, -seconds[item.path]))


def _rough_seconds(item):
    costs = {"open_tab": 15, "local_model": 5, "lab": 3, "server": 0.2}
    return 0.01 + sum(costs.get(name, 0) for name in item.fixturenames)
