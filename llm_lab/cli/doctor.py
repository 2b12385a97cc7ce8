"""`llm-lab doctor`: finds what would go wrong in a session, before anyone is in the room."""

import sys

from llm_bots._setup.installation import load_project_in_memory


def run(config: str | None, participants: int | None, online: bool, call: bool = False) -> None:
    load_project_in_memory()
    from llm_lab.cli.checkup import findings  # needs the project loaded

    problems = 0
    for finding in findings(config, participants, online, call):
        print(f"{finding.verdict:<8}{finding.text}", flush=True)
        problems += finding.verdict == "PROBLEM"
    if problems:
        sys.exit(f"{problems} to put right.")
