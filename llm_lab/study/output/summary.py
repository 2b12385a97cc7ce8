"""Words the lines that a run ends with."""

from llm_lab.study.messages import Json
from llm_lab.study.progress import counted, dollars


def summary(manifest: Json) -> str:
    totals = manifest["totals"]
    forms, reasons = totals["forms"], totals["missing_reasons"]
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    parts = [
        f"{totals['finished_sessions']:,} of {counted(len(manifest['sessions']), 'session')}",
        f"{counted(sum(forms.values()), 'form')}, {forms.get('missing', 0):,} missing"
        + (f" ({why})" if why else ""),
    ]
    if manifest["is_replay"]:
        return "; ".join([*parts, f"{counted(totals['calls'], 'call')} replayed"])
    parts.append(
        f"{counted(totals['calls'], 'call')}, {totals['input_tokens']:,} input and "
        f"{totals['output_tokens']:,} output tokens"
    )
    unpriced = totals["unpriced_calls"]
    if unpriced and not totals["cost_usd"]:
        parts.append("cost unknown")
    elif totals["calls"]:
        more = f" and {counted(unpriced, 'call')} unpriced" if unpriced else ""
        parts.append(dollars(totals["cost_usd"]) + more)
    changed = [
        f"Warning: {model} answered as {' and as '.join(versions)}. See model_version."
        for model, versions in totals["model_versions"].items()
        if len(versions) > 1
    ]
    if pages := totals.get("partly_seen_pages"):
        changed.append(
            f"Warning: models did not get all of {', '.join(pages)}. See llm-lab doctor."
        )
    return "\n".join(["; ".join(parts), *changed])
