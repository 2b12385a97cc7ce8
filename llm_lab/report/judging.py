"""Writes the judge's chapter: its labels for the reasons, free text and chat of any app."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from llm_bots._base.csv_files import save_frame
from llm_bots.calls.record import NO_REPLY
from llm_bots.errors import LabError, allowed
from llm_bots.reporting.judge import Judge, Rubric
from llm_bots.reporting.parts import Part, Remark, Table
from llm_bots.reporting.words import name_in_words, series
from llm_bots.results.loading import Results
from llm_bots.results.passages import COLUMNS, passages
from llm_lab.report import agreement
from llm_lab.report.questions import CHAT, READY, REASONING, QuestionOnTexts, read_questions
from llm_lab.study.progress import counted, dollars

LABELS, TO_CODE = "judge_labels.csv", "to_code.csv"
_TO_CODE_A_SOURCE, _MOST_MARKED = 100, 50
_SETTINGS = {
    REASONING: "Participants in an economic experiment explained their decisions.",
    CHAT: "Participants in an economic experiment sent each other messages in a chat.",
}
_OF_A_FIELD = "Participants in an economic experiment wrote answers to the question {}."


class Judging:
    """Checks the user's files at once, so that a mistake in them costs no call."""

    def __init__(
        self, results: Results, judge: Judge, questions: Path | None, coded: Path | None
    ) -> None:
        self._judge, self._texts = judge, passages(results)
        self._asked = READY | (read_questions(questions, COLUMNS) if questions else {})
        self._questions = {name: asked.question for name, asked in self._asked.items()}
        sources = list(self._texts["source"].unique())
        for name, asked in self._asked.items():
            for source in set(asked.on) - set(sources):
                others = allowed(sources, source) if sources else "They hold no text at all."
                raise LabError(f"{questions}, [{name}]: the data have no {source!r}. {others}")
        known = set(self._texts["passage"])
        self._coded = agreement.read_coded(coded, self._questions, known) if coded else None

    def report(self, out: Path) -> Iterator[Part]:
        texts = self._texts.assign(**dict.fromkeys(self._asked))
        samples = []
        for names, source, own in self._batches():
            setting = _SETTINGS.get(source) or _OF_A_FIELD.format(name_in_words(source))
            rubric = Rubric(setting, {name: self._questions[name] for name in names})
            is_coded = own["passage"].isin(() if self._coded is None else self._coded.index)
            for some in (own[is_coded], own):
                labels = self._judge.label(some["text"], rubric)
                texts.loc[labels.index, names] = labels.astype(object)
            drawn = self._judge.in_drawn_order(own["text"])[:_TO_CODE_A_SOURCE]
            samples.append(own[own["text"].isin(drawn)])
        if not samples:
            self._judge.warnings.append(
                "No model wrote a reason, a message or free text, so the ready questions were not "
                "asked. For people's text, add --judge-questions."
            )
            return
        save_frame(out / LABELS, _as_numbers(texts))
        # It is never replaced, since the user may be filling it in.
        if not (out / TO_CODE).exists():
            blind = pd.concat(samples).drop_duplicates("passage").sort_values("passage")
            save_frame(
                out / TO_CODE,
                blind[["passage", "source", "text"]].assign(**dict.fromkeys(self._asked)),
            )
        wording = [{"question": name, "wording": q.text} for name, q in self._questions.items()]
        yield Table("questions", "The questions put to the judge", pd.DataFrame(wording))
        note = f"Labelled by {self._judge.model}. Each passage's labels are in {LABELS}."
        title = "What the texts say (model-labelled)"
        yield Table("shares", title, pd.DataFrame(self._shares(texts)), note)
        yield _marked(texts)
        if self._coded is None:
            yield Remark(
                f"No person has checked the labels. To do so, fill in {TO_CODE}, and give it as "
                "--judge-coded."
            )
        else:
            judged = texts.groupby("passage")[list(self._asked)].first()
            table = agreement.agreement(self._coded, judged, self._questions)
            yield Table("agreement", "Agreement with your own coding", table, agreement.NOTE)

    def _read_for(self, asked: QuestionOnTexts, texts: pd.DataFrame) -> pd.DataFrame:
        """Picks a question's texts. People's are among them only if it names their source."""
        return texts[texts["source"].isin(asked.on) if asked.on else texts["kind"] == "llm"]

    def _batches(self) -> Iterator[tuple[list[str], str, pd.DataFrame]]:
        """Groups the questions into calls. The ready ones go apart, so they are bought once."""
        for source, texts in self._texts.groupby("source", sort=False):
            for is_ready in (False, True):
                names = [
                    name
                    for name, asked in self._asked.items()
                    if (source in asked.on, not asked.on)[is_ready]
                ]
                if names and len(own := self._read_for(self._asked[names[0]], texts)):
                    yield names, source, own

    def _shares(self, texts: pd.DataFrame) -> Iterator[dict[str, object]]:
        by = ["source", "condition", "who"]
        for name, asked in self._asked.items():
            answers = asked.question.answers
            for keys, own in self._read_for(asked, texts).groupby(by):
                given = own[name].dropna()
                row = {"question": name, **dict(zip(by, keys, strict=True))}
                row |= {"passages": len(own), "model_labelled": len(given)}
                if isinstance(answers, range):
                    yield row | {"mean": given.astype(float).mean()}
                else:
                    values: list[tuple[str, object]] = [(each, each) for each in answers]
                    for label, value in values or [("yes", True)]:
                        yield row | {"answer": label, "percent": 100 * (given == value).mean()}


def _as_numbers(texts: pd.DataFrame) -> pd.DataFrame:
    return texts.drop(columns="kind").map(
        lambda cell: int(cell) if isinstance(cell, bool) else cell
    )


def _marked(texts: pd.DataFrame) -> Table:
    """Lists the passages that a ready question holds for."""
    columns = ["who", "source", "participant_code", "round_number", "text"]
    found = [texts.loc[texts[name].eq(True), columns].assign(question=name) for name in READY]
    table = pd.concat(found)[["question", *columns]]
    shown = table.groupby("question").head(_MOST_MARKED)
    return Table(
        "marked",
        "Where a model recognised the experiment or broke its role (model-labelled)",
        table,
        f"The first {_MOST_MARKED} of each kind, cut to 300 characters. The CSV file has all.",
        shown.assign(text=shown["text"].str[:300]),
    )


def about(judge: Judge) -> str:
    calls = [call for call in judge.calls() if call["model"] == judge.model]
    if not calls:
        return f"{judge.model} was named as the judge, and made no call."
    versions = series(sorted({call.get("model_version") or "" for call in calls} - {""}))
    first, last = (pick(call["started_at"][:10] for call in calls) for pick in (min, max))
    cost = f"at a cost of about {dollars(sum(call['charged_usd'] for call in calls))}"
    if any(call["cost_usd"] is None and call["outcome"] not in NO_REPLY for call in calls):
        cost = "at an unknown cost"
    usable = sum((call["purpose"], call["outcome"]) == ("judge", "accepted") for call in calls)
    return (
        f"Tables marked model-labelled were labelled by {judge.model} (version "
        f"{versions or 'unknown'}) {f'on {first}' if first == last else f'from {first} to {last}'} "
        f"(UTC), with no temperature set. It received {counted(len(calls), 'call')}, of which "
        f"{usable:,} gave usable labels, {cost}. Each call is in {judge.log.name}."
    )
