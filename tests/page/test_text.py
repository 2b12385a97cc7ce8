import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_bots.errors import LabError
from llm_bots.page import Block
from tests.page.reading import read, texts


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<p>You\n have <b>1</b>00&nbsp;coins.</p>Next<br>line",
            ["You have 100 [shown as **1**00] coins.", "Next\nline"],
        ),
        ("<h3>Your <i>task</i></h3><div><div>Go</div></div>", ["### Your task", "Go"]),
        ("<ol start=3><li>a<ul><li>b<li>c</ul><li>d</ol>", ["3. a\n   - b\n   - c\n4. d"]),
        ("<ol type=a><li>x<li hidden>y<li>z</ol>", ["a. x\nb. z"]),
        ("<ol type=I reversed><li>x<li>y</ol>", ["II. x\nI. y"]),
        ("<dl><dt>Fee<dd>5</dd><div><dt>Bonus:<dd>2<dd>3</div></dl>", ["Fee: 5\nBonus: 2\n  3"]),
        ("<pre>\n a  b\n<b>  c</b></pre>", [" a  b\n  **c**"]),
        ("<p style='white-space:pre-line'>a\nb</p>", ["a\nb"]),
        ("10<sup>2</sup> x<sub>i</sub> 1<sup>st</sup> <s>5</s>", ["10^(2) x_(i) 1st ~~5~~"]),
        ("<math><mfrac><mn>2</mn><mn>3</mn></mfrac></math>", ["(2)/(3)"]),
        ("<div class=d-flex style=gap:1em><span>1</span><span>2</span></div>", ["1 2"]),
        ("<span class=badge>1</span><span class=badge>2</span>", ["1 2"]),
        ("<img alt='An urn'><img alt=''><img src=x.png>", ["[image: An urn] [image 1]"]),
        ("<svg role=img aria-label=Prices><text>10</text></svg>", ["[image: Prices]"]),
        ("<svg role=img><title>Prices</title><text>10</text></svg>", ["[image: Prices]"]),
        ("<div role=img aria-label=Split><b>40</b></div>", ["[image: Split] **40**"]),
        ("<button>Next</button><button class=otree-btn-back type=button>Zurück</button>", []),
        ("<button>I consent</button>", ["[button: I consent]"]),
        ("<p>&lt;script&gt; {{ x }} &amp;amp;</p>", ["<script> {{ x }} &amp;"]),
        (
            "<table><caption>Payoffs</caption><tr><th rowspan=2>You<th colspan=2>Other"
            "<tr><th>L<th>R<tr><th>Up<td>1|1<td>a<br>b<tr><td colspan=99>In coins</table>",
            [
                "Payoffs\n| You [spans 2 rows] | Other [spans 2 columns] | [<] |\n| [^] | L | R |\n"
                "| --- | --- | --- |\n| Up | 1\\|1 | a / b |\n"
                "| In coins [spans 3 columns] | [<] | [<] |"
            ],
        ),
        (
            "<table><tfoot><tr><td>Sum<td>3<tbody><tr><td>A<td class=invisible>3</table>",
            ["| A |  |\n| Sum | 3 |"],
        ),
    ],
)
def test_text_keeps_its_order_and_structure(html, expected):
    assert texts(read(html)) == expected


@pytest.mark.parametrize("title", ["<h2 id=_otree-title>Offer</h2>", "<h1>Offer</h1>"])
def test_the_title_is_not_repeated(title):
    view = read(f"{title}<p>Text</p>")
    assert (view.title, texts(view)) == ("Offer", ["Text"])


RULES = '<div class="card instructions"><h3>Rules</h3><p class=instructions-part>Split 100.</div>'


@pytest.mark.parametrize(
    "html",
    [
        RULES,
        f"<details><summary>Help</summary>{RULES}</details>",
        f"<details class=instructions-reminder><summary>Help</summary>{RULES}</details>",
        "<details data-llm-instructions><summary>Help</summary><h3>Rules</h3>Split 100.</details>",
        "<section id=game_instructions><h3>Rules</h3>Split 100.</section>",
        "<button id=instructions-button data-bs-toggle=modal data-bs-target=.modal>Help</button>"
        f"<div class=modal id=instructions-modal><h5>Reminder</h5>{RULES}</div>",
        f"<div class=instructions-page>{RULES}<input name=a></div>",
        f"<div class=instructions-page>{RULES}<div class=form-control-errors>No</div></div>",
    ],
)
def test_instructions_are_one_block_with_the_same_text_in_any_wrapper(html):
    found = [block for block in read(html, a="text").blocks if block.is_instructions]
    assert found == [Block("### Rules\n\nSplit 100.", is_instructions=True)]


def test_a_longer_word_does_not_mark_instructions():
    assert read("<div class=noinstructions>Text</div>").blocks == (Block("Text"),)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>The end</p>", False),
        ("<button type=button>Calculate</button><template><button></template>", False),
        ("<script>form.addEventListener('submit', check)</script>", False),
        ('<script>var js_vars = {"message": "form.submit()"};</script>', False),
        ("<button hidden disabled>Next</button>", True),
        ("<input type=SUBMIT>", True),
        ("<script>setTimeout(() => form.requestSubmit(), 10)</script>", True),
        ("<a onclick=\"$('#form').submit()\">Go</a>", True),
    ],
)
def test_a_page_can_be_submitted_by_a_button_or_a_script(html, expected):
    assert read(html).can_submit is expected


@pytest.mark.parametrize(
    "html",
    [
        pytest.param("<div>" * 200, id="deep"),
        pytest.param("<div>" * 150_000, id="very deep"),
        pytest.param("<dd><li>" * 60_000, id="optional end tags"),
        pytest.param("<div>" * 200 + "<details>", id="deep opener"),
        pytest.param("<br>" * 200_001, id="tags"),
        pytest.param("x" * 10_000_001, id="characters"),
        pytest.param("<table>" + "<tr><td colspan=1000 rowspan=0>x" * 500, id="cells"),
        pytest.param("<style>" + "a{" * 3000 + "</style>", id="deep rules"),
        pytest.param("<style>" + ":is(" * 3000 + ")" * 3000 + "{}</style>", id="deep selector"),
    ],
)
def test_an_absurd_page_is_refused_with_the_limit(html):
    with pytest.raises(LabError, match="more than"):
        read(html)


@pytest.mark.parametrize(
    "tags", ["<div>", "<sup>", "<ul><li>", "<dl><dd>", "<table><tbody><tr><td>"]
)
def test_nesting_within_the_limit_is_read(tags):
    view = read(tags * (140 // tags.count("<")) + "deep <input name=a>", a="text")
    assert "deep [field: a]" in texts(view)[0]


PIECES = [
    *(f"<{end}{tag}>" for end in ("", "/") for tag in ("p", "label", "table", "tr", "td", "th")),
    *("<ul>", "<li>", "<dl>", "<dd>", "<pre>", "<sup>", "<h1>", "<h3>", "<svg>", "</svg>", "<br>"),
    *("<fieldset>", "<legend>", "<details>", "<summary>", "<td rowspan=2 colspan=2>", "word"),
    *("<input name=a>", "<input name=b type=radio value=1>", "<input name=b type=radio value=2>"),
    *("<select name=a>", "<option>", "</select>", "<button name=b value=3>", "</button>"),
    *("<input type=checkbox name=c id=c>", "<label for=c>", "<div class=instructions>", "</div>"),
    *("<div class=form-control-errors>", "<!--PLANTED-->", "<input type=hidden value=PLANTED>"),
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_tag_soup_gives_each_field_one_place(html):
    view = read(html, a="integer", b="integer", c="boolean")
    names = [field.name for field in view.fields]
    assert sorted([*names, *view.unseen_fields]) == ["a", "b", "c"]
    assert all(f"[field: {name}]" in " ".join(texts(view)) for name in names)
    assert "PLANTED" not in repr(view)
