"""Recognizes and tidies Prolific's ids, of people, studies and submissions alike."""

import re

_ID = re.compile("[0-9a-f]{24}")
# What comes along when an id is copied from a page or from Prolific's mail address.
_NOT_PART_OF_IT = re.compile(r"[\s\u200b-\u200d\ufeff]|@email\.prolific\.(com|co|ac)\s*$", re.I)
# A preview makes up a submission, with an id such as 035orbpf1pk3.
_MADE_UP = re.compile("0[0-9a-z]{8,13}")


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def as_issued(typed: str) -> str:
    """Return a typed id as Prolific writes it. Another platform's id keeps its capitals."""
    bare = _NOT_PART_OF_IT.sub("", typed)
    return bare.lower() if is_id(bare.lower()) else bare


def took_part(person: str, study: str, submission: str) -> bool:
    """Say whether these ids can be those of a real submission, which Prolific would pay.

    Those of a preview cannot, nor can a made-up id in a real study.
    """
    if is_id(study):
        return is_id(person) and (is_id(submission) or not submission)
    return not _MADE_UP.fullmatch(submission)
