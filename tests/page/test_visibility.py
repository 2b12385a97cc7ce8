import pytest

from tests.page.reading import read, texts
from tests.page.visibility_cases import HIDDEN, ONE_CLICK_AWAY, SHOWN


@pytest.mark.parametrize("html", HIDDEN)
def test_what_a_person_cannot_see_is_nowhere_in_the_view(html):
    # The bare input borrows its label from the text before it, so that path is tried too.
    view = read(f"{html}<input name=a>", a="text")
    assert len(view.fields) == 1
    assert "PLANTED" not in repr(view)


@pytest.mark.parametrize("html", SHOWN + ONE_CLICK_AWAY)
def test_what_a_person_can_see_or_open_is_read(html):
    assert "PLANTED" in " ".join(texts(read(html)))


@pytest.mark.parametrize(
    "html",
    [
        '<div class="card debug-info">PLANTED</div>',
        '<div class="otree-timer alert">PLANTED</div>',
        '<div class="powered-by-otree">PLANTED</div>',
        '<p class="sr-only">PLANTED</p>',
        "<input value=PLANTED placeholder=PLANTED><textarea>PLANTED</textarea>",
        "<select><option selected>PLANTED</select><output>PLANTED</output>",
        "<input name=a value=PLANTED>",
        "<textarea name=a>PLANTED</textarea>",
        "<select name=a><option>x<option hidden>PLANTED</select>",
        "<select name=a><option>x<option hidden label=PLANTED>y</select>",
        "<label for=i hidden>PLANTED</label><input id=i name=a>",
        "<label for=i>Age <b hidden>PLANTED</b></label><input id=i name=a>",
        "<label for=i>Age <b class=sr-only>PLANTED</b></label><input id=i name=a>",
        "<p id=l hidden>PLANTED</p><input name=a aria-labelledby=l>",
        "<div class=form-control-errors hidden>PLANTED</div>",
        "<h2 id=_otree-title class=sr-only>PLANTED</h2>",
        "<svg><text>PLANTED</text></svg>",
        "<svg aria-hidden=true role=img aria-label=PLANTED></svg>",
    ],
)
def test_values_furniture_and_hidden_labels_are_left_out(html):
    assert "PLANTED" not in repr(read(html, a="text"))


def test_linked_sheets_and_their_imports_take_part_in_the_cascade():
    sheets = {
        "/static/a.css": '@import "b.css"; @import url(p.css) print; .two {display:block}',
        "/static/b.css": "@import url('a.css'); .one, .two {display:none}",
        "/static/p.css": ".three {display:none}",
    }
    html = """<link rel=stylesheet href=/static/a.css><link rel=stylesheet href=//other/x.css>
        <link rel=stylesheet media=print href=/static/p.css>
        <p class=one>1</p><p class=two>2</p><p class=three>3</p>"""
    assert texts(read(html, sheets)) == ["2", "3"]


def test_a_changed_sheet_is_not_served_from_the_cache():
    html = "<link rel=stylesheet href=/a.css><p>text</p>"
    assert texts(read(html, {"/a.css": "p {margin:0}"})) == ["text"]
    assert texts(read(html, {"/a.css": "p {display:none}"})) == []
