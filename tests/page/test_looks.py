"""A colour, weight or line is told where it sets something off, and nowhere else."""

import pytest

from llm_bots.answer import AnswerFormat
from llm_bots.page._colours import name_of, tint_in
from tests.page.reading import read_styled, texts

ROWS = "<tr><td>1<td>2" * 6


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("Valid: <u>A</u> B <ins>C</ins>", "Valid: [underlined: A] B [underlined: C]"),
        ("Rated <b>***</b> today.", "Rated [bold: ***] today."),
        ("You <b>lose</b> <i class=text-danger>5</i>.", "You **lose** [red: 5]."),
        ("<font color=008000>Up</font> or down", "[green: Up] or down"),
        ("<p class=text-primary>GREEN</p>", "[blue: GREEN]"),
        ("<h3 class=text-danger>BLUE</h3>", "### [red: BLUE]"),
        ("a <i class='badge bg-success'>5</i>", "a [on green, bold: 5]"),
        ("<i class=text-decoration-line-through>9</i> 5", "~~9~~ 5"),
        ("<i class=text-danger>1</i>0.5", "10.5 [shown as [red: 1]0.5]"),
        ("<ul><li>a<li class=fw-bold>b</ul>", "- a\n- **b**"),
        (
            "<table class=table><tr><td>1<td class=table-active>2</table>",
            "| 1 | [on light grey: 2] |",
        ),
        (
            "<table><tr><td>1<td>2<tr bgcolor=yellow><td>3<td>4</table>",
            "| 1 | 2 |\n| 3 | 4 | [this row: on yellow]",
        ),
        (
            "<button class='btn btn-primary'>A</button> <button class='btn btn-danger'>B</button>",
            "[on blue: [button: A]] [on red: [button: B]]",
        ),
        (
            "<label for=a>Name <u>this</u></label><input name=a id=a>",
            "Name [underlined: this] [field: a]",
        ),
        (
            "<i style='background: #9f9'>1</i> <i style='background: #efe'>2</i>",
            "[on light green #99ff99: 1] [on light green #eeffee: 2]",
        ),
        ("<i style='padding: 1em; background: red'></i>", "[red shape]"),
    ],
)
def test_what_sets_something_off_is_told(html, expected):
    assert texts(read_styled(html, a="text")) == [expected]


@pytest.mark.parametrize(
    "html",
    [
        "<h3>Rules</h3><p>Text</p><dl><dt>Fee<dd>5</dl>",
        "See <a href=a>this</a>, <a href=b>that</a> and <code>x</code>.",
        "<p>Text</p><button class='btn btn-primary'>A</button>"
        "<button class='btn btn-primary'>B</button>",
        f"<p>Text</p><table class='table table-striped'><tr><th>a<th>b{ROWS}</table>",
        f"<style>tr:nth-child(odd) {{ background: lightblue }}</style><table>{ROWS}</table>",
        "<p>Text</p><div class='card bg-light'><div class=card-header>A</div>B</div>",
        "<style>body { color: navy; background: ivory }</style><p>A</p><p>B</p>",
    ],
)
def test_what_sets_nothing_off_is_not(html):
    text = " ".join(texts(read_styled(html))).replace("[button:", "")
    assert not {"[", "*"} & set(text)


def radio(value, label, wrapper=""):
    return f"<div {wrapper}><input type=radio name=a value={value} id=a{value}>{label}</div>"


@pytest.mark.parametrize(
    ("html", "labels"),
    [
        (
            "<button name=a value=1 class='btn btn-primary'>This</button>"
            "<button name=a value=2 class='btn btn-success'>This</button>",
            ["This [on blue]", "This [on green]"],
        ),
        (
            radio(1, "<label for=a1>Go</label>", "class=text-danger")
            + radio(2, "<label for=a2>Go</label>"),
            ["Go [red]", "Go"],
        ),
        (
            radio(1, "Move <u>up</u>") + radio(2, "Move down"),
            ["Move up [“up” underlined]", "Move down"],
        ),
        (radio(1, "<b>Up</b>") + radio(2, "<b>Down</b>"), ["Up", "Down"]),
        (
            radio(1, "", "class=bg-danger") + radio(2, "", "class=bg-warning"),
            ["[on red]", "[on yellow]"],
        ),
        ("<select name=a><option style='color: blue'>A<option>B</select>", ["A [blue]", "B"]),
    ],
)
def test_options_say_how_they_differ(html, labels):
    view = read_styled(f"<p>Choose.</p>{html}", a="text")
    assert [choice.label for choice in view.fields[0].choices] == labels
    assert texts(view) == ["Choose.", "[field: a]"]


def test_an_option_may_be_named_without_its_looks():
    view = read_styled(radio(1, "<u>Up</u>") + radio(2, "<b>7</b>"), a="text")
    form = AnswerFormat(view.fields, "none")
    assert [form.read(reply).form["a"] for reply in ('{"a": "up"}', '{"a": 7}')] == ["1", "2"]


@pytest.mark.parametrize(
    "name",
    [
        *("red", "orange", "yellow", "green", "cyan", "teal", "blue", "purple", "pink", "olive"),
        *("black", "grey", "white", "light blue", "light green", "light grey", "dark green"),
    ],
)
def test_a_colour_of_css_is_called_by_its_own_name(name):
    assert name_of(tint_in(name.replace(" ", ""))[0]) == name


@pytest.mark.parametrize(
    ("html", "is_sent"),
    [
        ("<img src=a alt=''>", True),
        ("Your signal: <img src=a width=20>", True),
        ("<table><tr><td><img src=a alt='' width=20> is in the first urn</table>", True),
        ("<p>Which brand? <img src=logo_a.png></p>", True),
        ("<img src=a alt='' role=presentation>", False),
        ("<img src=a width=600 height=1>", False),
        ("<img src=a style='position: fixed; z-index: -1'>", False),
        ("<h3><img src=a width=24> Your task</h3>", False),
        ("<p><img src=a alt='' width=16> Read each line with care.</p>", False),
        ("<footer><img src=uni_logo.png></footer>", False),
    ],
)
def test_an_image_is_sent_unless_it_is_plainly_a_decoration(html, is_sent):
    assert len(read_styled(html).pictures) == is_sent


def test_an_image_that_is_repeated_is_sent_once_and_can_be_counted():
    view = read_styled("<img src=coin>" * 15)
    assert (len(view.pictures), texts(view)[0].count("[image 1]")) == (1, 15)
