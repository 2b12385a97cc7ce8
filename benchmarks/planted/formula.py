"""Makes every answer from a seeded formula. No model or person made them."""

import hashlib

import numpy as np

from benchmarks.planted.designs import LEVELS, PLANTED

#: A null field has no effect of its own treatment, and this much of each of the others.
OTHER_EFFECT = 8.0


class Formula:
    """Answers all fields of a form at once. Each field is an independent draw of the design."""

    def __init__(self, design, seed, nulls):
        self.design, self.seed = design, seed
        self.nulls = design.null_fields(nulls)
        self.fields = [*PLANTED, *self.nulls]
        self._effects = {
            name: np.array(
                [*PLANTED.values(), *(OTHER_EFFECT * (own != name) for own in self.nulls.values())]
            )
            for name in design.treatments
        }

    def answer(self, seen):
        """Returns the form of a seat in these circumstances, or None for an unreadable reply."""
        draws = self._draws("form", seen["session"], seen["seat"], seen["round"])
        if draws.random() < self.design.unreadable.get((seen["arm"], seen["role"]), 0):
            return None
        if self.design.shape.is_trust and seen["role"] == "Sender":
            return {"sent": round(draws.uniform(30, 70), 2)}
        values = self._mean(seen) + self._shocks(seen) + draws.normal(0, 3, len(self.fields))
        return dict(zip(self.fields, values.clip(0, 100).round(2).tolist(), strict=True))

    def _mean(self, seen):
        mean = seen["received"] / 2 + 15 if "received" in seen else 45 - seen["round"]
        treated = [name for name in self._effects if seen[name] == LEVELS[name][1]]
        mean += sum(self._effects[name] for name in treated)
        # These rows must be left out, so they respond to the treatments even in the null fields.
        if seen.get("practice") or self.design.only_role not in ("", seen["role"]):
            mean -= 15 * len(treated)
        return mean + (6 if seen["respondent"] else 0)

    def _shocks(self, seen):
        """Sums what this answer shares with others. Each unit has a response of its own, too."""
        session, size = seen["session"], self.design.shape.matching_size
        units = [("seat", session, seen["seat"])]
        if size:
            units.append(("matching group", session, (seen["seat"] - 1) // size))
        elif self.design.shape.group_size:
            units.append(("group", session, seen["group"]))
        units += [(name, seen[name]) for name in ("respondent", "pie") if seen.get(name)]
        treated = [name for name in self._effects if seen[name] == LEVELS[name][1]]
        keys = [(*unit, cause) for unit in units for cause in ("taste", *treated)]
        if self.design.shape.group_size:
            keys.append(("round", session, seen["group"], seen["round"]))
        return sum(self._draws(*key).normal(0, 2.5, len(self.fields)) for key in keys)

    def _draws(self, *key):
        digest = hashlib.sha256(repr((self.seed, *key)).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))
