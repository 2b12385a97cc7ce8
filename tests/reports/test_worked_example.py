"""The manual's worked example, as it is written. A formula answers for people and models."""

import random
import re
import shlex

import pandas as pd
import pytest

from tests.reports.planted import only
from tests.reports.test_printing import compiled
from tests.support.needs import ROOT
from tests.support.person import Person

PAGE = (ROOT / "docs/how-to/worked-example.md").read_text("utf-8")


def blocks(kind):
    return re.findall(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)


def answer(call):
    draws = random.Random(call.text + call.model)
    known = {"contribution": draws.randint(0, 6) + 9 * ("you 0.8" in call.text), "age": 30}
    return {name: known.get(name, "Why not?") for name in call.schema["properties"]}


def play_with_people(lab):
    """Returns each contribution outside practice, by the return."""
    draws, given = random.Random(1), {0.4: [], 0.8: []}
    with lab.server() as server:
        for seed, (mpcr, own) in enumerate(given.items()):
            session = server.create("public_goods", 6, mpcr=mpcr, seed=seed)
            people = [Person(session.link(seat)) for seat in range(1, 7)]
            for number in range(5):
                for person in people:
                    points = draws.randint(0, round(25 * mpcr)) if number else 20
                    own += [points] if number else []
                    person.submit(contribution=points)
                for person in people:
                    person.wait_for("Results").submit()
            for person in people:
                person.submit(age=draws.randint(18, 60))
            archive = server.http.get(f"/llm_bots/archive/{session.code}")
            lab.write(f"downloads/return {mpcr}.zip", archive.raise_for_status().content)
    return given


def test_it_goes_from_an_app_to_the_papers_table(lab, loopback):
    loopback.answer = answer
    app, config = blocks("python")
    lab.write("public_goods/__init__.py", app)
    for name, text in zip(re.findall(r"^`(\S+html)`:", PAGE, re.M), blocks("html"), strict=True):
        lab.write(name, text)
    with (lab.folder / "settings.py").open("a") as settings:
        settings.write(f"SESSION_CONFIGS.append({config})\n")
    lab.write("returns.toml", blocks("toml")[0].replace("= 12", "= 6"))
    given = play_with_people(lab)
    for line in re.findall(r"^llm-lab (?!package|.*late$).*", PAGE, re.MULTILINE):
        done = lab.run(*shlex.split(line))
        assert done.returncode == 0, done.stdout

    effects = pd.read_csv(lab.folder / "report/tables/public_goods_effects.csv")
    people = only(effects, outcome="contribution", who="People")
    assert people["estimate"] == pytest.approx((sum(given[0.8]) - sum(given[0.4])) / 24)
    assert (len(effects), people["clusters"], people["n"]) == (6, 4, 48)
    assert "mpcr:late" in (lab.folder / "growth/tables/public_goods_effects.csv").read_text("utf-8")
    paper = (lab.folder / "report/paper.tex").read_text("utf-8")
    assert (
        paper.index("Points for the project") < paper.index("{Methods}") < paper.index("Appendix")
    )
    (lab.folder / "report/paper.tex").write_text(
        paper.replace(r"\appendix", r"\typeout{Appendix on page \thepage.}"), "utf-8"
    )
    assert int(re.search(r"Appendix on page (\d+)", compiled(lab.folder / "report"))[1]) <= 4
