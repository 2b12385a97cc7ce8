"""Prints a figure beside its target."""


def at_most(what, ours, theirs, share, unit):
    """Whether ours is within that share of theirs."""
    met = ours <= share * theirs
    print(
        f"  {what}: {ours:,.4g} against {theirs:,.5g} {unit}, a share of {ours / theirs:.3g} "
        f"(target: {share:g}){'' if met else '  MISSED'}",
        flush=True,
    )
    return met
