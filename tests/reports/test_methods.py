"""The methods and the checklist say who took part, whatever part the machines had."""

from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_lab.analysis.observations import observe_all
from llm_lab.report import checklist, methods
from llm_lab.report.facts import Facts
from llm_lab.tools.package import free_text
from tests.reports.planted import write

PLACE = dict(app="commons", page="Give", page_index=1, group=1, field="given", value=5)


def prose(results):
    return " ".join(
        getattr(part, "text", "")
        for part in methods.report(Facts(results), {}, 1, observe_all(results, StudyQuestion()))
    )


def test_a_model_that_decides_for_a_person_holds_no_seat(tmp_path):
    person = PLACE | dict(seat="human", llm_help="delegate")
    handed_over = person | dict(help_model="planted:a", help_instructions="Be kind to Ann")
    own = person | dict(decided_by="human", model="")
    results = Results([write(tmp_path / "llm_answers.csv", [handed_over, own])])
    assert "2 seats, held as follows: 2 by people." in prose(results)
    assert "from planted:a, which decided for them if they asked it to" in prose(results)
    assert "A model in a seat" not in prose(results)
    items = [*checklist.report(Facts(results), "")][1].frame.set_index("item")["from_the_logs"]
    assert items["A.1"] == "Language models helped people with their decisions."
    assert "Be kind to Ann" in [row[-1] for row in free_text.rows_of(results)]


def test_groups_that_change_and_missing_answers_are_stated(tmp_path):
    rows = [
        PLACE
        | dict(participant_code=f"p{seat}", round_number=number, page_index=number, group=group)
        for number, groups in enumerate([(1, 1, 2, 2), (1, 2, 1, 2)], 1)
        for seat, group in enumerate(groups)
    ]
    rows[-1] |= dict(decided_by="missing", value="")
    text = prose(Results([write(tmp_path / "llm_answers.csv", rows)]))
    assert "2 rounds, in groups of 2, which changed between rounds" in text
    assert "Of the 8 forms of planted:a, 1 (12.5%) had a missing answer" in text
    assert "dates that are unknown" in text
