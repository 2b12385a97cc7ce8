"""A reporting checklist. Its items are GUIDE-LLM's, and its words are our own."""

from collections.abc import Iterator

import pandas as pd

from llm_bots.reporting.parts import Part, Remark, Table
from llm_bots.reporting.words import series
from llm_lab.report import methods
from llm_lab.report.facts import Facts, either

_SOURCE = (
    "Feuerriegel, S. et al. (2026). A reporting checklist for large language models in "
    "behavioural science. Nature Human Behaviour. doi:10.1038/s41562-026-02492-7."
)
_RUN_HERE = ("local", "ollama", "lmstudio")


def report(facts: Facts, about_judge: str) -> Iterator[Part]:
    yield Remark(
        "The items follow GUIDE-LLM (Feuerriegel et al., 2026), in our own words. If a journal "
        "asks for its official form, copy the answers into that."
    )
    columns = ["item", "topic", "from_the_logs", "for_the_authors_to_add"]
    table = pd.DataFrame(_items(facts, about_judge), columns=columns)
    yield Table("items", "Reporting checklist", table)
    yield Remark(_SOURCE)


def _items(facts: Facts, about_judge: str) -> list[tuple[str, str, str, str]]:
    models, rows = sorted({*facts.models, *facts.calls}), facts.of_models
    roles = ["held seats in the experiment and made its decisions"] * bool(facts.models)
    roles += ["helped people with their decisions"] * bool(facts.helpers)
    roles += ["were called by the authors' agents"] * bool(
        facts.calls and (facts.forms["kind"] == "agent").any()
    )
    roles += ["labelled text for the analysis"] * bool(about_judge)
    access = [
        f"{model} was called by a program"
        + (
            ", as an open model on a server of the authors' choice."
            if _is_open(model)
            else ", by API."
        )
        for model in models
    ]
    settings = [
        f"{m} ran with {used}." for m in models if (used := methods.parameters(facts.of_model(m)))
    ]
    settings += [
        f"Each request to {model} also had the options {options}."
        for manifest in facts.manifests
        for model, options in manifest.get("profiles", {}).items()
        if options
    ]
    seeds = sorted({str(each["seed"]) for each in facts.manifests if "seed" in each})
    settings += [f"The study's seed was {series(seeds, 'or')}."] * bool(seeds)
    personas = either(rows, "llm_persona") not in ("", "none")
    is_mixed = bool((rows["company"] == "mixed").any())
    privacy = "No person took part in the sessions."
    if facts.has_people:
        privacy = (
            "Models shared sessions with people, and were sent what their own pages showed of "
            "those people's decisions and messages."
            if is_mixed
            else "People took part, in sessions in which no model held a seat."
        )
    if facts.helpers:
        privacy = (
            "A helper was sent the pages of the people whom it helped, and what they asked it."
        )
    if any(name.startswith("trait_") for name in rows):
        privacy += " Personas were rows of a table, which may describe real respondents."
    checks = "Each answer had to pass the form's own checks." * bool(models)
    return [
        (
            "A.1",
            "What the models did",
            f"Language models {series(roles)}." * bool(roles),
            "Why models suit the question.",
        ),
        (
            "A.2",
            "People's oversight",
            "Replies were used as the models gave them.",
            "Any review by a person.",
        ),
        (
            "B.1",
            "Models, versions and dates",
            _joined([*(methods.identity(facts, m) for m in models), about_judge]),
            "Why these were chosen.",
        ),
        ("B.2", "Access", _joined(access), "The hardware, for a model that you ran."),
        ("B.3", "Parameters", _joined(settings), ""),
        (
            "B.4",
            "Adaptation",
            "The lab trains no model." + " Personas were given in the prompt." * personas,
            "Whether a model had been fine-tuned.",
        ),
        (
            "B.5",
            "Memory",
            _joined([methods.memory(facts), "Nothing else was carried between calls."]),
            "",
        ),
        ("C.1", "Prompts", *_prompts(len(facts.page_prompts), "prompts")),
        ("C.2", "System messages", *_prompts(len(facts.system_prompts), "system messages")),
        (
            "D.1",
            "Personal data",
            privacy,
            "Consent, the ethics approval and the provider's terms." * facts.has_people,
        ),
        (
            "E.1",
            "Validation",
            _joined(
                [
                    checks,
                    "The judge's chapter says how its labels were checked." * bool(about_judge),
                ]
            ),
            "Why the models' play is informative, and whether they may know the experiment.",
        ),
        ("E.2", "Unusable replies", methods.failures(facts), "Any exclusion of your own."),
        (
            "F.1",
            "Code and data",
            "The call log allows a study to be replayed without a key." * bool(facts.manifests),
            "Where the replication package is deposited.",
        ),
        ("G.1", "Competing interests", "", "Funding, free credits, and ties to a provider."),
        ("", "Computing", _joined([f"{m}: {methods.usage(facts, m)}" for m in facts.calls]), ""),
    ]


def _is_open(model: str) -> bool:
    return model.partition(":")[0] in _RUN_HERE


def _prompts(count: int, kind: str) -> tuple[str, str]:
    if not count:
        return "", f"The {kind}, since no call log has them."
    return f"The appendix prints the {kind}, and the call log has each as it was sent.", ""


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(sentences)))
