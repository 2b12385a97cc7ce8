"""Finds the cohorts: the sets of seats that can play a session without anyone else."""

from collections.abc import Iterable, Sequence


def cohorts(order: Sequence[str], groups: Iterable[set[str]], people: set[str]) -> dict[str, int]:
    """Return the cohort's number for each seat whose cohort has a person.

    Cohorts are numbered from 1, in the seats' order.
    """
    leader = {code: code for code in order}

    def find(code: str) -> str:
        while leader[code] != code:
            leader[code] = code = leader[leader[code]]
        return code

    for first, *others in groups:
        for other in others:
            leader[find(other)] = find(first)
    with_people = dict.fromkeys(find(code) for code in order if code in people)
    numbers = {code: number for number, code in enumerate(with_people, start=1)}
    return {code: numbers[find(code)] for code in order if find(code) in numbers}
