"""`llm-lab prompts`: prints what a model would be sent."""

import os
import sys
from json import dumps
from typing import TYPE_CHECKING

from llm_bots._setup.installation import load_project_in_memory
from llm_lab.cli import options

if TYPE_CHECKING:
    from llm_bots.offline.preview import Preview

# Later ones only add to the same talk.
_TURNS_SHOWN = 2


def run(
    config: str,
    /,
    *,
    participants: options.Participants = None,
    seat: list[int] | None = None,
    json: bool = False,
) -> None:
    """Print what a model would be sent, without making a call.

    Args:
        config: A session config, such as ultimatum, which LLM_LAB_SET can change.
        seat: Print this participant's prompts (default: one of each role). May be repeated.
        json: Print one JSON object for each prompt.
    """
    load_project_in_memory()
    # These need the project loaded.
    from llm_bots.offline.preview import preview_prompts
    from llm_bots.seat import seeing

    seeing.logger.disabled = True  # its warnings follow the prompts
    previews, stand_in, failure = preview_prompts(config, participants, seat)
    if not json and (previews or not failure):
        print(
            f"No call is made. {stand_in} answers in each model's place, so the assistant "
            "turns and the other seats' decisions below are that rule's."
        )
    try:
        for preview in previews:
            if json or preview.turn <= _TURNS_SHOWN:
                print(dumps(vars(preview)) if json else _as_text(preview), flush=True)
    except BrokenPipeError:  # a pager has been closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for warning in (*seeing.warnings(), *seeing.unread_pages()):
        print(f"Warning: {warning}", file=sys.stderr if json else sys.stdout, flush=True)
    if failure:
        raise failure


def _as_text(preview: "Preview") -> str:
    role = f" ({preview.role})" if preview.role else ""
    heading = f"P{preview.seat}{role}: {preview.app}, round {preview.round_number}, {preview.page}"
    heading += f", turn {preview.turn}" if preview.turn else ""
    parts = [f"\n{'=' * 80}\n{heading}\n{'=' * 80}"]
    for message in preview.messages:
        attached = [f"(attached: {image['mark']})" for image in message.get("images", ())]
        parts += [f"--- {message['role']} ---", *attached, message["content"]]
    parts.append(f"--- schema ---\n{dumps(preview.schema, ensure_ascii=False)}")
    parts.append(f"--- options ---\n{dumps(preview.options)}")
    return "\n".join(parts)
