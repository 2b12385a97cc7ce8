"""Writes the methods as prose for a paper. Each sentence rests on the data or the logs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from importlib.metadata import version
from types import ModuleType

import pandas as pd
from babel import Locale

from llm_bots._base.package import NAME
from llm_bots.reporting.parts import Part, Remark, Table
from llm_bots.reporting.respondents import respondents_in
from llm_bots.reporting.words import name_in_words, series
from llm_bots.results.answers import FORM
from llm_bots.results.apps import declared_settings
from llm_bots.results.frames import has_key
from llm_bots.settings.shared import SHARED
from llm_lab.analysis.observations import Observed
from llm_lab.report import estimation
from llm_lab.report.facts import Facts, either, is_persons_seat, values_of
from llm_lab.study.progress import counted, dollars

OTREE = (
    "Chen, D. L., Schonger, M. and Wickens, C. (2016). oTree: An open-source platform for "
    "laboratory, online, and field experiments. Journal of Behavioral and Experimental Finance, "
    "9, 88–97."
)
_METHODS = {
    "direct": "its answer alone",
    "explain": "a short explanation and its answer",
    "few_shot": "its answer after seeing examples",
    "chain_of_thought": "its reasoning and its answer after seeing examples with reasons",
}
_ON_FAILURE = {
    "retry": "the decision was recorded as missing",
    "fallback": "another model decided as a stand-in",
    "baseline": "a rule decided as a stand-in",
    "pause": "the seat waited for the experimenter",
}
_DISCLOSURE = {
    "seats": "which of the other players were machines",
    "possible": "that any other player might be a machine",
    "end": "only at the end that machines had taken part",
}
_HELP = {
    "advice": "suggested an answer",
    "chat": "answered their questions",
    "delegate": "decided for them if they asked it to",
}
_OUTCOMES = {
    "accepted": "accepted",
    "rejected": "rejected by the page's checks",
    "truncated": "cut off at the limit on tokens",
    "error": "failed at the provider",
    "late": "too late",
    "superseded": "unused as another call was answered first",
}
_LIBRARIES = ("pandas", "scipy", "statsmodels", "scikit-learn")


def report(
    facts: Facts, games: Mapping[str, ModuleType], seed: int, observed: Mapping[str, Observed]
) -> Iterator[Part]:
    played = {app: games[app] for app in facts.results.apps if app in games}
    paragraphs = [
        _design(facts, played, observed),
        procedure(facts),
        *(_about_model(facts, m) for m in facts.models),
    ]
    paragraphs.append(f"{failures(facts)} {_left_out(facts)}")
    paragraphs += [*map(estimation.describe, observed.values()), _software(facts, seed)]
    yield from (Remark(text.strip()) for text in paragraphs if text.strip())
    own = (text for game in played.values() for text in getattr(game, "REFERENCES", ()))
    yield Remark(" ".join(["References:", *sorted({OTREE, *own})]))


def _in_words(rows: pd.DataFrame, name: str, words: Mapping[str, str]) -> str:
    """Puts a setting's values into words. Of several, each holds in some of the sessions."""
    texts = [words[value] for value in values_of(rows, name) if value in words]
    return series(texts, "or") + (", depending on the condition" if len(texts) > 1 else "")


def _numbers(values: pd.Series) -> str:
    distinct = sorted(set(values))
    return series(distinct, "or") if len(distinct) < 4 else f"{distinct[0]} to {distinct[-1]}"


def _design(facts: Facts, games: Mapping[str, ModuleType], observed: Mapping[str, Observed]) -> str:
    forms = facts.forms[facts.forms["participant_code"] != ""]
    came = forms[forms.reindex(columns=["ending"])["ending"] != "never_came"]
    seats = came.drop_duplicates("subject")
    holders = [
        f"{count:,} by {'people' if who == 'People' else who.replace('Rule: ', 'the rule ')}"
        for who, count in sorted(
            Counter(seats["who"].mask(is_persons_seat(seats), "People")).items()
        )
    ]
    sentences = [
        "The experiment was programmed in oTree (Chen, Schonger and Wickens, 2016). It had "
        f"{counted(forms['session_code'].nunique(), 'session')} with "
        f"{counted(len(seats), 'seat')}, held as follows: {series(holders)}."
    ]
    for app in facts.results.apps:
        rounds = facts.results.rounds(app)
        if describe := getattr(games.get(app), "describe", None):
            sentences.append(describe(partial(either, facts.answers[facts.answers["app"] == app])))
        if len(rounds):
            sentences.append(_structure(app, rounds, facts.results.joined.stock_sessions))
    sentences += dict.fromkeys(s for each in observed.values() for s in estimation.assignment(each))
    if set(codes := values_of(facts.answers, "llm_language")) - {"en", "off", ""}:
        names = {code: _language_name(code) for code in codes}
        sentences.append(f"The language was {_in_words(facts.answers, 'llm_language', names)}.")
    if (forms["kind"] == "baseline").any():
        sentences.append("A rule is a program that follows a formula, and no language model.")
    if (forms["kind"] == "agent").any():
        sentences.append("An agent is a program of the authors' own, which may call a model.")
    if offered := _in_words(facts.answers, "help_offered", _HELP):
        helper = facts.helpers or "a machine"
        sentences.append(f"Where people had help, it came from {helper}, which {offered}.")
    if facts.has_people and not is_persons_seat(forms).all():
        people = facts.answers[facts.answers["company"] == "mixed"]
        if told := _in_words(people[people["kind"] == "human"], "llm_disclosure", _DISCLOSURE):
            sentences.append(f"In the sessions with both, people were told {told}.")
    return " ".join(sentences)


def _language_name(code: str) -> str:
    known = Locale("en").languages
    return "not recorded" if code == "off" else known.get(code.partition("-")[0], code)


def _structure(app: str, rounds: pd.DataFrame, stock: set[str]) -> str:
    lengths = _numbers(rounds.groupby("session_code")["round_number"].nunique())
    length = "1 round" if lengths == "1" else f"{lengths} rounds"
    grouped = rounds.dropna(subset="group")
    if not (rounds["partners"] != "none").any():
        return f"The {name_in_words(app)} task had {length}, in which each seat decided alone."
    members = grouped.groupby(["session_code", "round_number", "group"])["participant_code"]
    about = f"The {name_in_words(app)} task"
    # oTree puts everyone into one group also where nobody meets, and its own export cannot tell.
    is_one_group = grouped["group"].nunique() == 1 and set(rounds["session_code"]) <= stock
    # A group of one is what a seat that nobody took leaves behind.
    counts = members.nunique()
    if is_one_group or not (sizes := _numbers(counts[counts > 1])):
        return f"{about} had {length}."
    partners = members.transform(lambda codes: " ".join(sorted(map(str, codes))))
    are_fixed = partners.groupby(grouped["participant_code"]).nunique().max() == 1
    matching = ", which stayed together" if are_fixed else ", which changed between rounds"
    return f"{about} had {length}, in groups of {sizes}{'' if lengths == '1' else matching}."


def memory(facts: Facts) -> str:
    kept = {"full": "all of its own earlier decisions", "none": "none of its earlier decisions"}
    for value in values_of(facts.of_models, "llm_memory"):
        if value.startswith("last:"):
            kept[value] = f"its last {counted(int(value[5:]), 'decision')}"
    recalled = _in_words(facts.of_models, "llm_memory", kept)
    return recalled and f"Each prompt reminded the model of {recalled}."


def procedure(facts: Facts) -> str:
    rows = facts.of_models
    if rows.empty:
        return ""
    sentences = [
        "A model in a seat was sent, as text, the pages that a person in that seat would see, and "
        "it filled in the same forms, which were checked in the same way."
    ]
    if asked := _in_words(rows, "llm_method", _METHODS):
        sentences.append(f"It was asked for {asked}.")
    sentences.append(memory(facts))
    sentences += _personas(rows)
    if additions := either(rows, "llm_additions"):
        sentences.append(f"Texts that people did not see were added to prompts: {additions}.")
    if "1" in (shuffled := values_of(rows, "llm_shuffle_options")):
        where = "In some conditions, the" if "0" in shuffled else "The"
        sentences.append(f"{where} order of the options was drawn at random.")
    sentences.append("The appendix has the prompts." if facts.page_prompts else "")
    return " ".join(filter(None, sentences))


def _personas(rows: pd.DataFrame) -> Iterator[str]:
    seats = rows[~rows["persona"].isin(["", "none"])].drop_duplicates("subject")
    fixed = []
    for name, own in seats.groupby("persona"):
        respondents = respondents_in(own)
        if respondents.str.startswith("|").any():
            drawn = f"{counted(respondents.nunique(), 'respondent')} from the table “{name}”"
        elif (count := own["persona_text"].nunique()) > 1:
            drawn = f"{count:,} descriptions that were drawn as “{name}”"
        else:
            fixed.append(f"“{name}”")
            continue
        yield f"In {counted(len(own), 'seat')}, it was told to play one of {drawn}."
    if fixed:
        names = series(fixed, "or") if len(fixed) < 9 else f"one of {len(fixed):,}"
        yield f"Where it was given a fixed persona, that was {names}."


def parameters(rows: pd.DataFrame) -> str:
    temperatures = values_of(rows, "llm_temperature")
    parts = [f"a temperature of {either(rows, 'llm_temperature')}"] if any(temperatures) else []
    if "" in temperatures:
        parts.append("the provider's default temperature")
    parts = [series(parts, "or")] if parts else []
    for name, words in {
        "llm_effort": "a reasoning effort of {}",
        "llm_thinking_budget": "a thinking budget of {} tokens",
        "llm_max_tokens": "at most {} tokens a reply",
    }.items():
        parts += [words.format(value)] if (value := either(rows, name)) else []
    return series(parts)


def identity(facts: Facts, model: str) -> str:
    calls = facts.calls.get(model)
    versions = {
        *values_of(facts.of_model(model), "model_version"),
        *(calls.versions if calls else ()),
    }
    named = series(sorted(versions - {""}))
    text = f"The model {model}" + (f", which answered as version {named}," if named else "")
    if calls is None:
        return f"{text} was called on dates that are unknown, as no call log is with the data."
    return f"{text} was called {calls.dates}."


def usage(facts: Facts, model: str) -> str:
    if (calls := facts.calls.get(model)) is None:
        return ""
    outcomes = [f"{n:,} {_OUTCOMES.get(name, name)}" for name, n in calls.outcomes.most_common()]
    text = f"It received {counted(calls.outcomes.total(), 'call')} ({series(outcomes)})"
    if calls.sums["input_tokens"]:
        text += (
            ", with {input_tokens:,.0f} input and {output_tokens:,.0f} output tokens".format_map(
                calls.sums
            )
        )
    if calls.sums["cost_usd"]:
        how = "at least" if calls.unpriced else "about"
        text += f", at a cost of {how} {dollars(calls.sums['cost_usd'])}"
    return f"{text}."


def _about_model(facts: Facts, model: str) -> str:
    rows = facts.of_model(model)
    sentences = [identity(facts, model)]
    if used := parameters(rows):
        sentences.append(f"It ran with {used}.")
    if "1" in values_of(rows, "llm_probabilities"):
        sentences.append(
            "Where it chose one option or one whole number with no explanation, we recorded the "
            "probability of every answer."
        )
    sentences.append(usage(facts, model))
    if changes := either(rows, "changes"):
        sentences.append(f"Some calls departed from these settings: {changes}.")
    return " ".join(filter(None, sentences))


def failures(facts: Facts) -> str:
    rows, sentences = facts.of_models, []
    if attempts := either(rows, "llm_attempts"):
        plural = "" if attempts == "1" else "s"
        sentences.append(
            "A reply that could not be read, or that failed the form's checks, was returned to "
            f"the model with the reason, for up to {attempts} attempt{plural} in all."
        )
        if then := _in_words(rows, "llm_on_failure", _ON_FAILURE):
            sentences.append(f"After that, {then}.")
    if retries := either(rows, "llm_retries"):
        sentences.append(f"A call that failed at the provider was repeated up to {retries} times.")
    return " ".join(sentences)


def _left_out(facts: Facts) -> str:
    found, stock = facts.results.found, facts.results.joined.stock_sessions
    forms, sentences = facts.forms[~facts.forms["session_code"].isin(stock)], []
    unanswered = facts.answers[facts.answers["decided_by"] == "missing"]
    for who, own in forms.groupby("who"):
        is_missing = (own["decided_by"] == "missing") | has_key(own, unanswered, FORM)
        counts = {
            "had a missing answer": is_missing.sum(),
            "came after a value that nobody chose": ((own["spoiled"] == "1") & ~is_missing).sum(),
            "came from a stand-in": own["stand_in"].sum(),
        }
        if parts := [f"{n:,} ({n / len(own):.1%}) {what}" for what, n in counts.items() if n]:
            of = f"{counted(len(own), 'form')} of {'people' if who == 'People' else who}"
            sentences.append(f"Of the {of}, {series(parts)}.")
    if sentences:
        sentences.append("These answers enter no result.")
    elif len(forms):
        none = "none had a missing answer or came from a stand-in"
        sentences.append(f"Of the {counted(len(forms), 'form')} that were sent, {none}.")
    unplayed = {"demo session": found.demos, "untaken seat": found.untaken}
    if parts := [counted(len(codes), what) for what, codes in unplayed.items() if codes]:
        sentences.append(f"The analysis leaves out {series(parts)}.")
    if stock:
        sentences.append(
            f"For {counted(len(stock), 'session')} there is only oTree's own export, which does "
            "not record timeouts, so a value that oTree put in counts as a decision."
        )
    for model in sorted(facts.calls.keys() - set(facts.models)):
        sentences.append(f"{model} made no decision in a seat of its own. {usage(facts, model)}")
    if (forms["decided_by"] == "replay").any():
        sentences.append("Replayed decisions stand under the model that first made them.")
    return " ".join(sentences)


def _software(facts: Facts, seed: int) -> str:
    played = {
        f"oTree {each['versions']['otree']} and {NAME} {each['versions'][NAME]}"
        for each in facts.manifests
        if {"otree", NAME} <= each.get("versions", {}).keys()
    }
    libraries = series(f"{name} {version(name)}" for name in _LIBRARIES)
    start = f"The sessions of machines ran on {series(sorted(played), 'or')}. " if played else ""
    return f"{start}The analysis used {libraries}, with the seed {seed}."


def settings(facts: Facts) -> Table:
    """Lists the games' own settings, and those of the lab that were changed."""
    table = []
    for app in facts.results.apps:
        rows = facts.answers[facts.answers["app"] == app]
        own = dict.fromkeys(facts.results.joined.design.settings, "") | declared_settings(app)
        for name, meaning in own.items():
            if values := either(rows, name):
                row = {"setting": name, "values": values, "meaning": meaning.replace("`", "")}
                table.append({"panel": name_in_words(app).capitalize(), **row})
    for name, setting in SHARED.settings.items():
        if setting.group in ("Prompts", "Calls") and (values := either(facts.of_models, name)):
            row = {"setting": name, "values": values, "meaning": setting.help.replace("`", "")}
            table.append({"panel": "Models", **row})
    return Table("settings", "The settings of the sessions", pd.DataFrame(table))
