"""Plants known effects, and none, in seven designs, and follows them from play to table.

    python -m benchmarks.planted [--seed N] [--nulls N] [--only DESIGN] [--keep DIR]

Every answer is drawn from a formula. No model or person made them. Each row of the lab's table
must equal the one that is worked out from the benchmark's own record, and at most 7% of the true
nulls may be rejected at the 5% level. With far fewer than 1,000 nulls, chance alone can pass that.
"""

import argparse
import contextlib
import io
import math
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.planted.comparing import compare, computed, reported
from benchmarks.planted.designs import DESIGNS, PLANTED
from benchmarks.planted.expected import expected_effects
from benchmarks.planted.formula import Formula
from benchmarks.planted.playing import play
from tests.support.lab import Lab

FIELDS_IN_A_PLAY = 125
MOST_REJECTED = 0.07


@dataclass
class Findings:
    """Holds what the plays of one design have shown."""

    estimates: int = 0
    largest_gap: float = 0.0
    faults: list = field(default_factory=list)
    #: The lab's estimates of the effect that was planted in `rises`.
    planted: list = field(default_factory=list)
    null_p_values: list = field(default_factory=list)

    def check(self, got, expected):
        gap, faults = compare(got, expected)
        self.estimates += len(expected)
        self.largest_gap = max(self.largest_gap, gap)
        self.faults += faults


def examine(design, seed, nulls, folder):
    """Plays the design until it has tested so many true nulls. The first play gets a report."""
    findings = Findings()
    # Where people and machines both play, a field gives a test for each.
    fields = math.ceil(nulls / 2) if any(live.machines for live in design.live) else nulls
    for number, start in enumerate(range(0, max(fields, 1), FIELDS_IN_A_PLAY)):
        formula = Formula(design, 1000 * seed + number, min(FIELDS_IN_A_PLAY, fields - start))
        lab = Lab(folder / f"play{number + 1}")
        with contextlib.redirect_stdout(io.StringIO()):  # A server's log is in the lab's folder.
            data, record = play(lab, formula)
        record.to_csv(lab.folder / "record.csv", index=False)
        expected = expected_effects(record, design, formula.fields)
        if number == 0:
            written = reported(lab, data, design, PLANTED)
            findings.check(written, expected[expected["outcome"].isin(PLANTED)])
        got = computed(data, design, formula.fields)
        findings.check(got, expected)
        findings.planted += list(got.loc[got["outcome"] == "rises", "estimate"])
        is_null = got["outcome"].map(formula.nulls) == got["treatment"]
        findings.null_p_values += list(got.loc[is_null, "p"])
    return findings


def print_row(name, findings):
    """Prints the design's line and its first faults, and tells whether it has passed."""
    nulls, faults = len(findings.null_p_values), findings.faults
    rejected = sum(p < 0.05 for p in findings.null_p_values) / max(nulls, 1)
    found = sum(findings.planted) / max(len(findings.planted), 1)
    print(
        f"{name:10}{findings.estimates:10,}{findings.largest_gap:13.1e}"
        f"{PLANTED['rises']:9.1f}{found:7.1f}{nulls:7,}{rejected:10.1%}"
    )
    if faults:
        print(f"  {len(faults):,} figures or rows disagree. These are the first:")
        print("\n".join(f"  {fault}" for fault in faults[:10]))
    if rejected > MOST_REJECTED:
        print(f"  Over {MOST_REJECTED:.0%} of the true nulls were rejected.")
    sys.stdout.flush()
    return not faults and rejected <= MOST_REJECTED


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--nulls", type=int, default=1000, help="true nulls in each design")
    parser.add_argument("--only", choices=DESIGNS, metavar="DESIGN", help=", ".join(DESIGNS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for all the files")
    options = parser.parse_args()
    if min(options.seed, options.nulls) < 0:
        parser.error("--seed and --nulls cannot be negative.")
    if options.keep and any(options.keep.glob("*")):
        parser.error(f"{options.keep} is not empty. Name a new folder.")
    print("design     estimates  largest gap  planted  found  nulls  rejected", flush=True)
    passed = []
    for name in [options.only] if options.only else DESIGNS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).resolve() / name
            folder.mkdir(parents=True)
            findings = examine(DESIGNS[name], options.seed, options.nulls, folder)
        passed.append(print_row(name, findings))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
