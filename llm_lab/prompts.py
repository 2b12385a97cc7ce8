"""`llm-lab prompts`: prints what a model would be sent."""

from json import dumps
from typing import TYPE_CHECKING

from llm_bots.otree_internals.standalone import load_project_in_memory

if TYPE_CHECKING:
    from llm_bots.preview import Preview


def run(config: str, participants: int | None, seat: list[int] | None, json: bool) -> None:
    load_project_in_memory()
    from llm_bots.preview import preview_prompts  # needs the project loaded

    previews, stand_in = preview_prompts(config, participants, seat)
    if not json:
        print(
            f"No call is made. {stand_in} answers in each model's place, so the assistant "
            "turns and the other seats' decisions below are that rule's."
        )
    for preview in previews:
        print(dumps(vars(preview)) if json else _as_text(preview))


def _as_text(preview: "Preview") -> str:
    role = f" ({preview.role})" if preview.role else ""
    heading = f"P{preview.seat}{role}: {preview.app}, round {preview.round_number}, {preview.page}"
    parts = [f"\n{'=' * 80}\n{heading}\n{'=' * 80}"]
    parts += [f"--- {message['role']} ---\n{message['content']}" for message in preview.messages]
    parts.append(f"--- schema ---\n{dumps(preview.schema, ensure_ascii=False)}")
    parts.append(f"--- options ---\n{dumps(preview.options)}")
    return "\n".join(parts)
