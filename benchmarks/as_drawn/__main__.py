"""Judges both page readers by what Chromium has laid out and painted, on seeded pages.

python -m benchmarks.as_drawn [--pages 500] [--first-seed 0] [--show 3]

Pages are generated from a seed, with Bootstrap's and oTree's usual parts: lines of badges, options,
buttons, tables with spanning cells, and boards of 17 kinds. The judge takes each word's box and
style from Chromium's layout tree and its background from a screenshot, and shares no code with the
readers.

A page is wrong if a word is lost or added, two words run together or are split, a row or a span
differs, a plain difference in looks is not told, a look is told that sets nothing off, or a colour
is misnamed.

The judge lets a space stand between two words that touch if the HTML has one, or if one of them
floats or has a width of its own. The test suite runs 16 seeds, and spoils the text in eight ways to
see that each is caught.
"""

import argparse
from collections import Counter

from playwright.sync_api import sync_playwright

from benchmarks.as_drawn.reading import judge
from benchmarks.as_drawn.screen import Screen
from benchmarks.as_drawn.verdicts import KINDS
from tests.support.needs import chromium_path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=3, help="how many wrong pages to print")
    options = parser.parse_args()
    counts = {"plain": Counter[str](), "browser": Counter[str]()}
    seeds, to_show = range(options.first_seed, options.first_seed + options.pages), options.show
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(playwright))
        for judged in judge(Screen(browser), seeds):
            found = judged.faults()
            verdict = (
                "left to the browser" if judged.is_passed_on else "wrong" if found else "right"
            )
            counts[judged.reader].update({verdict, *(kind for _, (kind, _) in found)})
            if found and (to_show := to_show - 1) >= 0:
                part, fault = found[0]
                texts = [block.text for block in judged.view.blocks]
                texts += [choice.label for field in judged.view.fields for choice in field.choices]
                read = "\n\n".join(text for text in texts if any(w in text for w in part.words))
                print(f"Seed {judged.seed}, {judged.reader}: {fault}\n{part.html}\n{read}\n")
    for reader, count in counts.items():
        verdicts = ", ".join(f"{count[v]} {v}" for v in ("right", "left to the browser", "wrong"))
        kinds = ", ".join(f"{kind} {count[kind]}" for kind in KINDS if count[kind])
        print(f"The {reader} reader: {verdicts}." + f" Pages by fault: {kinds}." * bool(kinds))
    return int(any(count["wrong"] for count in counts.values()))


if __name__ == "__main__":
    raise SystemExit(main())
