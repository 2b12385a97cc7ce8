"""`llm-lab doctor`: finds what would go wrong in a session, before anyone is in the room."""

import sys

from llm_bots._setup.installation import load_project_in_memory
from llm_lab.cli import options


def run(
    config: str | None = None,
    /,
    *,
    participants: options.Participants = None,
    online: bool = False,
    call: bool = False,
) -> None:
    """Check keys, models, limits, the database and deployment, and estimate the cost.

    Args:
        config: A session config, which LLM_LAB_SET can change. Without one, no cost is given.
        online: Check as for a public server.
        call: Make one short, paid call to each model.
    """
    load_project_in_memory()
    from llm_lab.tools.checkup import findings  # needs the project loaded

    problems = 0
    for finding in findings(config, participants, online, call):
        print(f"{finding.verdict:<8}{finding.text}", flush=True)
        problems += finding.verdict == "PROBLEM"
    if problems:
        sys.exit(f"{problems} to put right.")
