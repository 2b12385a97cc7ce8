"""Copies a judge's log and the author's own codes, which know a passage by a hash of its text."""

import json
import re
from pathlib import Path

from llm_bots.providers import Message, Options, Request
from llm_bots.reporting.judge import LOG, Judge, digest_of_request
from llm_bots.results.loading import Results
from llm_bots.results.passages import passages
from llm_lab.tools.package.private import Private
from llm_lab.tools.package.project import rewrite


def copy_calls(report: Path, to: Path, private: Private) -> None:
    """Gives each call the hash of its cleaned prompt, so that its passage keeps its labels."""
    to.mkdir(parents=True, exist_ok=True)
    with (to / LOG).open("w", encoding="utf-8", newline="") as log:
        for original in Judge.replaying(report).calls():
            call = json.loads(private.out_of_text(json.dumps(original), to / LOG))
            if call["messages"] != original["messages"] and call["request"]:
                system, passage = (message["content"] for message in call["messages"][:2])
                schema, options = call["request"]["schema"], Options(**call["request"]["options"])
                request = Request(system, (Message("user", passage),), schema, options, seed=0)
                call["digest"] = digest_of_request(call["model"], request)
            log.write(json.dumps(call) + "\n")


def rename_passages(coded: Path, original: Results, cleaned: Results) -> None:
    """Puts the names of the cleaned passages into a copy of `--judge-coded`."""
    place = ["session_code", "participant_code", "round_number", "app", "page", "source"]
    before, after = (
        texts.assign(nth=texts.groupby(place, dropna=False).cumcount())
        for texts in map(passages, (original, cleaned))
    )
    both = before.merge(after, on=[*place, "nth"])
    names = dict(zip(both["passage_x"], both["passage_y"], strict=True))
    name = re.compile(r"\bp[0-9a-f]{10}\b", re.IGNORECASE)
    rewrite(coded, coded, lambda text: name.sub(lambda n: names.get(n[0].lower(), n[0]), text))
