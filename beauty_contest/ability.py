"""High strategic ability (Barak and Costa-Gomes, section 5.1 and appendix C).

Each condition is `None` where the decisions that would settle it are missing.
"""

from collections.abc import Sequence

from beauty_contest import rules


def condition_a(two_player_choices: Sequence[float | None]) -> bool | None:
    """Chose zero, which is weakly dominant, in at least one two-player contest."""
    if 0 in two_player_choices:
        return True
    return None if not two_player_choices or None in two_player_choices else False


def condition_b(won_nine_player: Sequence[bool | None]) -> bool | None:
    """Won, alone or in a tie, against eight known numbers."""
    return all_met(won_nine_player) if won_nine_player else None


def condition_c(
    choice: float | None, tokens: Sequence[int] | None, zeros: int | None
) -> bool | None:
    """In the two-player 2/3 contest, chose no more than the lowest choice predicted of others.

    A token may stand for any number in its bin, unless the follow-up calls it a zero.
    """
    if choice is None or tokens is None:
        return None
    lowest = next(index for index, count in enumerate(tokens) if count)
    if choice > rules.bin_limits(lowest)[1]:
        return False
    if lowest > 0 or choice == 0:
        return True
    return None if zeros is None else zeros == 0


def all_met(conditions: Sequence[bool | None]) -> bool | None:
    if False in conditions:
        return False
    return None if None in conditions else True
