"""Fills in a reporting checklist. Its items are GUIDE-LLM's, and its words are our own."""

from collections.abc import Iterable, Iterator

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
    models = sorted({*facts.models, *facts.calls})
    identities = [*(methods.identity(facts, model) for model in models), about_judge]
    adaptation = "The lab trains no model."
    if either(facts.of_models, "llm_persona") not in ("", "none"):
        adaptation += " Personas were given in the prompt."
    memory = _joined([methods.memory(facts), "Nothing else was carried between calls."])
    ethics = "Consent, the ethics approval and the provider's terms." if facts.has_people else ""
    checks = ["Each answer had to pass the form's own checks."] if models else []
    if about_judge:
        checks.append("The judge's chapter says how its labels were checked.")
    replay = "The call log allows a study to be replayed without a key." if facts.manifests else ""
    return [
        ("A.1", "What the models did", _roles(facts, about_judge), "Why models suit the question."),
        (
            "A.2",
            "People's oversight",
            "Replies were used as the models gave them.",
            "Any review by a person.",
        ),
        ("B.1", "Models, versions and dates", _joined(identities), "Why these were chosen."),
        ("B.2", "Access", _joined(map(_access, models)), "The hardware, for a model that you ran."),
        ("B.3", "Parameters", _parameters(facts, models), ""),
        ("B.4", "Adaptation", adaptation, "Whether a model had been fine-tuned."),
        ("B.5", "Memory", memory, ""),
        ("C.1", "Prompts", *_prompts(len(facts.page_prompts), "prompts")),
        ("C.2", "System messages", *_prompts(len(facts.system_prompts), "system messages")),
        ("D.1", "Personal data", _privacy(facts), ethics),
        (
            "E.1",
            "Validation",
            _joined(checks),
            "Why the models' play is informative, and whether they may know the experiment.",
        ),
        ("E.2", "Unusable replies", methods.failures(facts), "Any exclusion of your own."),
        ("F.1", "Code and data", replay, "Where the replication package is deposited."),
        ("G.1", "Competing interests", "", "Funding, free credits, and ties to a provider."),
        ("", "Computing", _joined(f"{m}: {methods.usage(facts, m)}" for m in facts.calls), ""),
    ]


def _roles(facts: Facts, about_judge: str) -> str:
    has_agents = (facts.forms["kind"] == "agent").any()
    evidence = {
        "held seats in the experiment and made its decisions": facts.models,
        "helped people with their decisions": facts.helpers,
        "were called by the authors' agents": facts.calls and has_agents,
        "labelled text for the analysis": about_judge,
    }
    roles = [role for role, is_shown in evidence.items() if is_shown]
    return f"Language models {series(roles)}." if roles else ""


def _parameters(facts: Facts, models: list[str]) -> str:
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
    if seeds:
        settings.append(f"The study's seed was {series(seeds, 'or')}.")
    return _joined(settings)


def _privacy(facts: Facts) -> str:
    if facts.helpers:
        text = "A helper was sent the pages of the people whom it helped, and what they asked it."
    elif not facts.has_people:
        text = "No person took part in the sessions."
    elif (facts.of_models["company"] == "mixed").any():
        text = (
            "Models shared sessions with people, and were sent what their own pages showed of "
            "those people's decisions and messages."
        )
    else:
        text = "People took part, in sessions in which no model held a seat."
    if any(name.startswith("trait_") for name in facts.answers):
        text += " Personas were rows of a table, which may describe real respondents."
    return text


def _access(model: str) -> str:
    is_open = model.partition(":")[0] in _RUN_HERE
    how = "as an open model on a server of the authors' choice" if is_open else "by API"
    return f"{model} was called by a program, {how}."


def _prompts(count: int, kind: str) -> tuple[str, str]:
    if not count:
        return "", f"The {kind}, since no call log has them."
    return f"The appendix prints the {kind}, and the call log has each as it was sent.", ""


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(sentences)))
