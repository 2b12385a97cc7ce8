"""`llm-lab serve`: the lab on this computer, with its data on disk."""

import logging
import os
import secrets
import socket
from pathlib import Path

from llm_bots import LabError, load_env
from llm_bots._base.environment import named_model
from llm_bots.otree_internals.standalone import require_project, run_otree

_SECRETS = Path(".lab")


def run(*, port: int = 8000, network: bool = False, local: bool = False) -> None:
    """Start the lab, as python3 start.py does.

    Args:
        port: The port to listen on (default: 8000).
        network: Let other computers in, behind an admin password.
        local: Seat the local model by default.
    """
    require_project()
    load_env()
    if local and not named_model().startswith("local:"):
        os.environ["LLM_MODEL"] = "local:default"
    address = "0.0.0.0" if network else "127.0.0.1"
    _require_free(address, port)
    _ensure_secret("OTREE_SECRET_KEY")
    lines = [f"The lab is at http://localhost:{port} (Ctrl+C stops it)."]
    if network:
        os.environ["OTREE_AUTH_LEVEL"] = "STUDY"
        generated = _ensure_secret("OTREE_ADMIN_PASSWORD")
        lines += [
            f"Log in as admin, with the password {generated or 'in OTREE_ADMIN_PASSWORD'}",
            f"Participants open http://{socket.gethostname()}:{port}/room/lab "
            "(or this computer's IP address in place of its name).",
        ]
    if named_model():
        lines.append(f"Machines' seats are played by {named_model()}.")
    else:
        local_way = ", or run: python3 start.py --local" if Path("start.py").is_file() else ""
        lines += [
            "Machines' seats are played by baseline rules, not by a language model.",
            "To seat a real model, write LLM_MODEL=openai:gpt-6-luna and OPENAI_API_KEY=... "
            f"in the file .env{local_way}",
        ]
    print("\n".join(lines), flush=True)
    _quieten("uvicorn.access")
    run_otree("prodserver", f"{address}:{port}")


def _quieten(logger: str) -> None:
    # A filter, since oTree and uvicorn both set the level afterwards.
    logging.getLogger(logger).addFilter(lambda record: record.levelno > logging.INFO)


def _require_free(address: str, port: int) -> None:
    try:
        socket.create_server((address, port)).close()
    except (OSError, OverflowError) as error:
        raise LabError(
            f"Port {port} cannot be used: {error}. Stop the lab that is running, "
            "or give another port with --port."
        ) from None


def _ensure_secret(variable: str) -> str:
    """Give an unset variable a secret that lasts across restarts, and return that."""
    if os.environ.get(variable):
        return ""
    path = _SECRETS / variable.lower()
    secret = path.read_text("utf-8").strip() if path.is_file() else ""
    if not secret:
        secret = secrets.token_urlsafe(15)
        _SECRETS.mkdir(exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(secret, "utf-8")
    os.environ[variable] = secret
    return secret
