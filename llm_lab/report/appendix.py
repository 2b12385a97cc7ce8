"""Writes the appendix of prompts, from the call log."""

from collections.abc import Iterator

from llm_bots.reporting.parts import Listing, Part, Remark
from llm_bots.reporting.words import condition_in_words
from llm_lab.report.facts import MAX_PROMPTS, Facts


def report(facts: Facts) -> Iterator[Part]:
    if not facts.page_prompts:
        yield Remark("The prompts are in the call log. Add llm_calls.jsonl to print them here.")
        return
    yield Remark(
        "A prompt is a system message, then the earlier screens that the model is reminded of "
        "with its answers to them, and then the new screens with the request for an answer. Below "
        "are the system messages, and that last part as it was first sent for each page in each "
        "condition. A text that several conditions share is printed once. The call log holds "
        "every prompt whole."
    )
    for number, (text, cell) in enumerate(facts.system_prompts.items(), 1):
        title = "System message"
        if len(facts.system_prompts) > 1:
            title += f" {number} ({cell})" if cell else f" {number}"
        yield Listing(condition_in_words(title), text)
    for text, place in facts.page_prompts.items():
        yield Listing(condition_in_words(place), text)
    if facts.retry_prompt:
        yield Listing("After a reply that could not be used", facts.retry_prompt)
    if facts.has_more_prompts:
        yield Remark(f"Only the first {MAX_PROMPTS} of a kind are printed. The log has the rest.")
