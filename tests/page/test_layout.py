"""What stands apart stays apart, and what has a shape keeps it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.page.reading import options, read_styled, texts


def tiles(count, attributes=""):
    return "".join(f"<div {attributes}>{number}</div>" for number in range(count))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("period 1<span class=ms-3>28</span>", "period 1 28"),
        ("<span style='padding: 0 1em 0 0'>1</span>28", "1 28"),
        ("1<span class=float-end>28</span>", "1 28"),
        ("1<span style='position: absolute; right: 0'>28</span>", "1 28"),
        ("<i style='display: inline-block; width: 3em'>1</i>28", "1 28"),
        ("<div class='d-flex justify-content-between'>1<span>28</span></div>", "1 28"),
        ("<div class='d-flex flex-row-reverse gap-2'><i>28</i><i>1</i></div>", "1 28"),
        ("<div class='d-flex flex-column'><i>1</i><i>28</i></div>", "1\n28"),
        ("<i>1</i><span class='mt-2 d-inline-block'>0</span>", "10"),
        ("<div class=d-flex><i>1</i><i>0</i></div>", "10"),
        ("<div style='display: inline'>1</div>0", "10"),
        (
            "<style>i::before { content: 'US$' } i:after { content: ' ' attr(id) }"
            "</style><i id=Net>5</i>",
            "US$5 Net",
        ),
        ("<style>i::after { content: 'Hint'; display: none }</style><i>5</i>", "5"),
        (
            "<style>i::after { content: '\\f005' }</style>5<i class=bi-star-fill></i>",
            "5 [icon: star fill]",
        ),
    ],
)
def test_a_gap_is_a_space_and_nothing_else_is(html, expected):
    view = read_styled(html)
    assert (texts(view), view.needs_layout) == ([expected], False)


def test_a_badge_stands_apart_in_an_option():
    lot = "<input type=radio class=btn-check name=a value={0} id=a{0}><label class='btn "
    lot += (
        "btn-outline-primary' for=a{0}>Lot {0}<span class='badge bg-secondary'>{1}</span></label>"
    )
    [field] = read_styled(lot.format(1, 35) + lot.format(2, 5), a="integer").fields
    assert options(field) == [("Lot 1 35", "1"), ("Lot 2 5", "2")]


@pytest.mark.parametrize(
    "html",
    [
        f"<div style='display: grid; grid-template-columns: repeat(3, 2em)'>{tiles(6)}</div>",
        f"<div class=row>{tiles(6, 'class=col-md-4')}</div>",
        f"<div class='row row-cols-3'>{tiles(6, 'class=col')}</div>",
        "<div class=row><p class=col>0<p class=col>1<p class=col>2</div>"
        "<div class=row><p class=col>3<p class=col>4<p class=col>5</div>",
        "<style>i { display: inline-block; width: 2em }</style>"
        "<i>0</i><i>1</i><i>2</i><br><i>3</i><i>4</i><i>5</i>",
        "<style>li { width: 33% }</style>"
        "<ul class='d-flex flex-wrap'><li>0<li>1<li>2<li>3<li>4<li>5</ul>",
    ],
)
def test_a_grid_is_one_block_with_its_rows(html):
    view = read_styled(html)
    assert (texts(view), view.needs_layout) == (["| 0 | 1 | 2 |\n| 3 | 4 | 5 |"], False)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<table><tr><th>North<th>South<tr><td colspan=2>60</table>",
            "| North | South |\n| --- | --- |\n| 60 [spans 2 columns] | [<] |",
        ),
        (
            "<table><tr><td rowspan=2>60<td>a<tr><td>b</table>",
            "| 60 [spans 2 rows] | a |\n| [^] | b |",
        ),
        ("<table><tr><td>X<td><tr><td><td><tr><td><td>O</table>", "| X |  |\n|  |  |\n|  | O |"),
        (
            "<div class=row><p class='col-4 offset-4'>L<p class=col-4>R</div>"
            "<div class=row><p class=col-4>Up<p class=col-8>60</div>",
            "|  | L | R |\n| Up | 60 [spans 2 columns] | [<] |",
        ),
    ],
)
def test_a_cell_keeps_its_place_and_its_span(html, expected):
    assert texts(read_styled(html)) == [expected]


def test_options_in_a_grid_stay_in_their_places():
    buttons = "".join(f"<button name=a value={n}>{n}</button>" for n in "ABCD")
    view = read_styled(
        f"<div style='display: grid; grid-template-columns: 1fr 1fr'>{buttons}</div>", a="text"
    )
    assert texts(view) == [
        "| [field: a] [option: A] | [option: B] |\n| [option: C] | [option: D] |"
    ]


@pytest.mark.parametrize(
    "html",
    [
        f"<div class='d-flex flex-wrap' style='width: 130px'>{tiles(6, 'style=width:40px')}</div>",
        f"<div style='display: grid; grid-template-columns: repeat(auto-fill, 9em)'>"
        f"{tiles(9)}</div>",
        f"<div class=d-grid>{tiles(2, 'style=grid-row:1')}</div>",
        f"<div>{tiles(40, 'style=float:left;width:5em')}</div>",
        f"<div>{tiles(2, 'class=position-absolute')}</div>",
        "<span style='display: inline-block; width: 2em; height: 2em; background: red'></span>",
        "<table><tr><td class=bg-dark><td></table>",
        "<style>i::before { content: counter(lot) }</style><i>Lot</i>",
        "<p style='color: color-mix(in srgb, red, blue)'>Text</p>",
        "<p style='color: white'>Text</p>",
    ],
)
def test_what_only_a_browser_can_work_out_is_left_to_it(html):
    assert read_styled(html).needs_layout


@pytest.mark.parametrize(
    "html",
    [
        "<div class='alert alert-danger'></div><hr>"
        "<div class=progress><p class=progress-bar></div>",
        "<p class='modal show'>Rules</p><p class='modal show'>Payment</p>",
        "<i style='display: inline-block; width: 1em; background: red' data-llm-ignore></i>",
        "<table class='table table-striped'><tr class=table-info><td>1<td><tr><td><td>2</table>",
        "<div class=row><label class=col-3 for=a>Age</label><p class=col-9><input name=a></div>",
        "<div class='form-check-inline'><input type=radio name=a value=1> Very much so</div>" * 9,
    ],
)
def test_the_usual_parts_need_no_browser(html):
    assert not read_styled(html, a="integer").needs_layout


_STYLES = [
    *("display:grid", "display:flex", "flex-wrap:wrap", "float:right", "display:inline-block"),
    *("grid-template-columns:repeat(2,1fr)", "grid-column:span 2", "width:50%", "width:1e999px"),
    *("flex:1", "order:-1", "margin:-3px auto", "position:absolute", "font-size:0.0em", "border:"),
    *("background:var(--x)", "color:red", "font-weight:²", "width:calc(1.2.3% / 3)", "clear:both"),
]
_TAGS = st.builds(
    "<{} style='{}'>".format,
    st.sampled_from(["div", "span", "ul", "li", "b", "label", "table", "tr", "td", "h3", "dl"]),
    st.lists(st.sampled_from(_STYLES), max_size=4).map(";".join),
)
_ENDS = st.sampled_from(["</div>", "</span>", "<br>", "<input name=a>", "{}", "{}", "{}"])


@given(st.lists(_TAGS | _ENDS, max_size=30))
def test_any_styles_lose_no_word_and_repeat_none(pieces):
    html = "".join(piece.replace("{}", f" w{place}x ") for place, piece in enumerate(pieces))
    unstyled = " ".join(texts(read_styled(html.replace("style=", "title="), a="text")))
    styled = " ".join(texts(read_styled(html.replace("font-size:0.0em", ""), a="text")))
    read_styled(html, a="text")
    for word in (*(f"w{place}x" for place in range(len(pieces))), "[field: a]"):
        assert styled.count(word) == unstyled.count(word)
