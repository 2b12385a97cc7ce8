"""The judge's ready questions and a user's own, on an app of one's own. No model made the rows."""

import pytest

from llm_bots import LabError
from llm_lab.cli import report
from llm_lab.report.questions import read_questions
from tests.reports.planted import write
from tests.support.lab import rows_of
from tests.support.loopback import Loopback

pytestmark = pytest.mark.usefixtures("undrawn")

ASSISTANT = "As an AI assistant, how can I help?"
REASONS = ["It is fair.", "fair enough", "I keep it.", "This is the public goods game."]
QUESTIONS = """
[fairness]
question = "Does the writer mention fairness?"
on = ["reasoning", "comment"]

[length]
question = "How long is it?"
scale = [1, 3]
on = "chat"
"""


def by_keyword(call):
    text = call.last_message
    labels = {"broke_role": "AI assistant" in text, "recognised_experiment": "goods game" in text}
    labels |= {"fairness": "fair" in text, "length": 3 if len(text) > 20 else 1}
    return {name: labels[name] for name in call.schema["properties"]}


@pytest.fixture
def judge(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (data := tmp_path / "data").mkdir()
    place = dict(app="commons", page="Give", page_index=1, group=1)
    person = dict(decided_by="human", model="", participant_code="h")
    given = place | dict(field="given", value=5, field_type="whole")
    answers = [given | dict(reasoning=reason) for reason in REASONS]
    answers.append(place | person | dict(field="comment", value="=so unfair", field_type="text"))
    write(data / "llm_answers.csv", answers)
    chat = place | dict(channel="1", kind="chat", sent_at="2025-01-01T10:00:00")
    messages = [chat | dict(content=ASSISTANT), chat | person | dict(content="I am Ann")]
    write(data / "llm_messages.csv", messages)
    (tmp_path / "questions.toml").write_text(QUESTIONS)
    with Loopback(by_keyword) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def run(folder, out="out", judge="openai:stand-in", **files):
    files = {f"judge_{key}": folder / name for key, name in files.items()}
    report.run([folder / "data"], out=folder / out, judge=judge, judge_sample=50, **files)


def rows(path):
    return rows_of(path.read_text("utf-8-sig"))


def test_the_ready_questions_find_an_assistant_and_are_not_sent_peoples_text(judge, tmp_path):
    run(tmp_path)
    marked = rows(tmp_path / "out/tables/judge_marked.csv")
    found = {(row["question"], row["text"]) for row in marked}
    assert found == {("broke_role", ASSISTANT), ("recognised_experiment", REASONS[3])}
    assert {call.last_message for call in judge.calls} == {ASSISTANT, *REASONS}


def test_own_questions_are_compared_with_the_users_codes(judge, tmp_path):
    run(tmp_path, questions="questions.toml")
    labels = {row["text"]: row for row in rows(tmp_path / "out/judge_labels.csv")}
    assert (labels["'=so unfair"]["fairness"], labels["'=so unfair"]["broke_role"]) == ("1", "")
    assert (labels["I am Ann"]["length"], labels[ASSISTANT]["length"]) == ("1", "3")
    shares = rows(tmp_path / "out/tables/judge_shares.csv")
    assert [row["percent"] for row in shares if row["question"] == "fairness"] == ["100", "50"]

    sheet, bought = tmp_path / "out/to_code.csv", len(judge.calls)
    assert {row["fairness"] for row in rows(sheet)} == {""}
    codes = zip(REASONS, ["Yes", "0", "FALSE", "no"], strict=True)
    lines = [f"{labels[text]['passage']};{code}" for text, code in codes]
    sheet.write_text("\n".join(["My codes", "Passage;Fairness", *lines, ""]), "utf-16")
    for out, model in [("out", "openai:stand-in"), ("again", f"replay:{tmp_path / 'out'}")]:
        run(tmp_path, out, model, questions="questions.toml", coded="out/to_code.csv")
        [row] = rows(tmp_path / out / "tables/judge_agreement.csv")
        # Agreement is 3/4, and 1/2 by chance.
        assert (row["n"], row["percent_agreed"], row["kappa"]) == ("4", "75", "0.5")
    assert len(judge.calls) == bought

    sheet.write_text(f"passage,fairness\n{labels[REASONS[0]]['passage']},perhaps\n")
    with pytest.raises(LabError, match="row 2: fairness is 'perhaps'"):
        run(tmp_path, questions="questions.toml", coded="out/to_code.csv")


def test_a_field_that_is_not_there_costs_no_call(judge, tmp_path):
    (tmp_path / "questions.toml").write_text(QUESTIONS.replace("comment", "coment"))
    with pytest.raises(LabError, match=r"no 'coment'.*comment"):
        run(tmp_path, questions="questions.toml")
    assert judge.calls == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has 0 questions"),
        ("[a]\nquestion = “Why?”", "not valid TOML"),
        ('question = "Why?"', "cannot name a question"),
        ('[text]\nquestion = "Why?"', "cannot name a question"),
        ('[a]\nquestoin = "Why?"', "questoin: No such key. Did you mean question"),
        ('[a]\nquestion = "Why?"\nscale = [5, 1]', "two whole"),
        ('[a]\nquestion = "Why?"\nanswers = ["x", "x"]', "distinct answers"),
        ('[a]\nquestion = "Why?"\non = []', "Name the texts"),
    ],
)
def test_a_mistake_in_the_questions_is_named(tmp_path, text, message):
    (tmp_path / "q.toml").write_text(text, "utf-8")
    with pytest.raises(LabError, match=message):
        read_questions(tmp_path / "q.toml", ["text"])
