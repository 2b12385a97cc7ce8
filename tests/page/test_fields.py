from decimal import Decimal

import pytest

from llm_bots.page import FormField
from tests.page.reading import options, read, texts


def radio(value, name="a", extra=""):
    return f"<input type=radio name={name} value={value} {extra}>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<label for=i>Age</label><div><input id=i name=a value=7></div>", ["Age [field: a]"]),
        ("<label><b>Age</b> <input name=a></label>", ["Age [field: a]"]),
        ("<input name=a aria-label=Age>", ["Age [field: a]"]),
        ("<label for=i class=visually-hidden>Age</label><input id=i name=a>", ["Age [field: a]"]),
        (
            "<label class=visually-hidden id=l>Age</label><input aria-labelledby=l name=a>",
            ["Age [field: a]"],
        ),
        (
            "<p id=l>Age</p><p>Hint</p><input aria-labelledby=l name=a>",
            ["Age", "Hint", "[field: a]"],
        ),
        ("<fieldset><legend>Age</legend><input name=a></fieldset>", ["Age [field: a]"]),
        ("<p>Age <input name=a> years</p>", ["Age [field: a] years"]),
        ("<p>Hello</p><p>Age</p><div><input name=a></div>", ["Hello", "Age", "[field: a]"]),
        ("<input type=checkbox name=a checked> Age<br>More", ["Age [field: a]\nMore"]),
        ("<table><tr><td>Age<td><input name=a></table>", ["| Age | [field: a] |"]),
    ],
)
def test_a_field_stands_once_at_its_place_with_its_label(html, text):
    view = read(html, a="integer")
    assert (view.fields[0].label, texts(view)) == ("Age", text)


@pytest.mark.parametrize(
    "controls",
    [
        f"<label>{radio(1, extra='checked')} Buy</label><label>{radio(2)} Sell</label>",
        f"{radio(1)} Buy<br>{radio(2)} <i>Sell</i>",
        f"<p>Buy {radio(1)} Sell {radio(2)}</p>",
        f"<label>{radio(1)} Buy {radio(2)} Sell</label>",
        f"{radio(1)}<label>Buy</label>{radio(2)}<label>Sell</label>",
        f"{radio(1, extra='id=x hidden')}<label for=x>Buy</label>"
        f"{radio(2, extra='id=y style=opacity:0')}<label for=y>Sell</label>"
        + radio(3, extra="hidden"),
        radio(1, extra="aria-label=Buy") + radio(2, extra="aria-label=Sell"),
        "<button name=a value=1>Buy</button><button name=a value=2>Sell</button>" * 2,
        "<button name=a value=1>Buy</button><button name=a value=2>Sell</button>"
        "<button name=a value=3 disabled>Next</button><input type=hidden name=b value=4>",
        "<select name=a><option value=''>--<option value=1 selected>Buy<option value=2>Sell"
        "<option value=3 disabled>Hold</select>",
    ],
)
def test_options_are_labelled_and_kept_out_of_the_text(controls):
    view = read(f"<p>Trade?</p>{controls}", a="integer")
    (field,) = view.fields
    assert (field.label, options(field)) == ("Trade?", [("Buy", "1"), ("Sell", "2")])
    assert texts(view) == ["Trade?", "[field: a]"]


def test_options_that_look_alike_are_told_apart_by_place_and_not_by_value():
    labels = ["Box", "Box", "", "Box (option 1)"]
    html = "".join(f"<label>{radio(f'prize{n}')}{label}</label>" for n, label in enumerate(labels))
    shown = [choice.label for choice in read(html, a="text").fields[0].choices]
    assert shown == ["Box (option 1) (option 1)", "Box (option 2)", "option 3", "Box (option 1)"]


@pytest.mark.parametrize("head", ["th", "td"])
@pytest.mark.parametrize("scale", [["No", "Yes"], ["Never", "Rarely", "Often", "Always"]])
def test_a_radio_table_gives_row_labels_and_column_heads(head, scale):
    heads = "".join(f"<{head}>{word}" for word in ["How often do you", *scale])
    rows = "".join(
        f"<tr><td>Item {row}" + "".join(f"<td>{radio(n, f'q{row}')}" for n in range(len(scale)))
        for row in range(10)
    )
    view = read(f"<table><tr>{heads}{rows}</table>", **{f"q{n}": "integer" for n in range(10)})
    assert [field.label for field in view.fields] == [f"Item {row}" for row in range(10)]
    expected = [(word, str(n)) for n, word in enumerate(scale)]
    assert all(options(field) == expected for field in view.fields)


@pytest.mark.parametrize(
    ("rows", "label", "labels"),
    [
        ("<tr><td>Lottery<td>{}<td>{}<td>$5", "", ["Lottery", "$5"]),
        ("<tr><td>Lottery<td>{}{}<td>$5", "", ["Lottery", "$5"]),
        ("<tr><td>Row 1<td>{}<td>Lottery<td>{}<td>$5", "Row 1", ["Lottery", "$5"]),
        ("<tr><td>Row 1<td>Lottery<td>{}<td>$5<td>{}", "Row 1", ["Lottery", "$5"]),
        (
            "<tr><th colspan=2>A<th colspan=2>B<tr><td>Lottery<td>{}<td>{}<td>$5",
            "",
            ["A: Lottery", "B: $5"],
        ),
        (
            "<tr><th>Risky<th>A<th>B<th>Safe<tr><td>Lottery<td>{}<td>{}<td>$5",
            "Risky: Lottery; Safe: $5",
            ["A", "B"],
        ),
        ("<tr><th>Offer<th>Yes<th>No<tr><td>10<td>{}<td>{}", "Offer: 10", ["Yes", "No"]),
        ("<tr><th>Pick<th>Prize<tr><td>{}<td>Mug<tr><td>{}<td>Pen", "Pick", ["Mug", "Pen"]),
        (
            "<tr><td>Cold<td>{}<td>{}<td>{}<td>Warm",
            "Cold; Warm",
            ["option 1", "option 2", "option 3"],
        ),
    ],
)
def test_a_price_list_takes_its_options_from_the_cells_around(rows, label, labels):
    (field,) = read(f"<table>{rows.format(*map(radio, 'xyz'))}</table>", a="text").fields
    assert (field.label, [choice.label for choice in field.choices]) == (label, labels)


def test_fields_that_share_a_row_are_told_apart_by_their_column():
    html = "<table><tr><th><th>Bid<th>Ask<tr><th>Mug<td><input name=b><td><input name=a></table>"
    fields = read(html, a="integer", b="integer").fields
    assert [(f.name, f.label) for f in fields] == [("b", "Mug, Bid"), ("a", "Mug, Ask")]


@pytest.mark.parametrize(
    ("attributes", "stored", "expected"),
    [
        ("type=range", "integer", ("integer", "0", "100", None)),
        ("type=range min=5 max=50 step=5 value=25", "decimal", ("integer", "5", "50", "5")),
        ("type=range max=1 step=0.1", "decimal", ("decimal", "0", "1", "0.1")),
        ("type=range max=9 step=1.5", "integer", ("integer", "0", "9", "3")),
        ("type=number step=any min=x max=NaN", "decimal", ("decimal", None, None, None)),
        ("type=number", "decimal", ("integer", None, None, None)),
        ("type=number min=1", "text", ("integer", "1", None, None)),
        ("min=-1 max=1E+2", "decimal", ("decimal", "-1", "100", None)),
        ("min=0.005", FormField("decimal", places=2), ("decimal", "0.01", None, "0.01")),
    ],
)
def test_a_number_has_the_limits_of_the_browser_and_of_otree(attributes, stored, expected):
    (field,) = read(f"<input name=a {attributes}>", a=stored).fields
    kind, *limits = expected
    assert field.kind == kind
    assert [field.minimum, field.maximum, field.step] == [n and Decimal(n) for n in limits]


def test_a_slider_and_a_box_with_one_name_are_one_field():
    view = read("Give <input type=range name=a max=9><input type=number name=a>", a="integer")
    assert ([f.maximum for f in view.fields], texts(view)) == ([9], ["Give [field: a]"])


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<input name=a type=hidden value=1>",
        "<input name=a class=d-none>",
        "<input name=a class=visually-hidden>",
        "<input name=a readonly>",
        "<input name=a disabled>",
        "<input name=a form=other>",
        "<fieldset disabled><input name=a></fieldset>",
        "<div class=collapse><input name=a></div>",
        "<button type=button name=a value=1>One</button>",
        "<label hidden for=i>One</label><input type=radio id=i name=a hidden>",
        "<select name=a></select>",
    ],
)
def test_a_field_that_a_person_cannot_fill_is_reported_as_unseen(html):
    view = read(html, a="integer")
    assert (view.fields, view.unseen_fields) == ((), ("a",))


def test_a_hand_written_error_is_named_after_the_field_before_it():
    html = "<input name=a><div class=form-control-errors>Too<br>low</div><input name=b>"
    view = read(html, a="integer", b="integer")
    assert view.errors == ("a: Too low",)
    assert "low" not in repr((view.blocks, view.fields))


def test_a_checkbox_posts_its_own_value():
    html = "<input type=checkbox name=a value=1><input type=checkbox name=b>"
    assert [f.ticked_value for f in read(html, a="boolean", b="boolean").fields] == ["1", "on"]


@pytest.mark.parametrize(
    ("rows", "label", "labels"),
    [
        ("<tr><td>{}<td>{}<td>{}<tr><td>Low<td><td>High", "Trust?", ["Low", "option 2", "High"]),
        ("<tr><th>Pick<td>{}<td>{}<tr><th>Level<td>4<td>5<tr><th>Cost<td>0", "Pick", ["4", "5"]),
        ("<tr><td>{}<td>{}<tr><td colspan=2>A note", "Trust?", ["option 1", "option 2"]),
        ("<tr><th>Pick<th>Wage<tr><td>{}<td>80", "Pick", ["Wage: 80"]),
    ],
)
def test_a_scale_may_have_its_words_below_it_or_one_option_only(rows, label, labels):
    html = f"<p>Trust?</p><table>{rows.format(*map(radio, 'xyz'))}</table>"
    (field,) = read(html, a="text").fields
    assert (field.label, [choice.label for choice in field.choices]) == (label, labels)


def test_a_button_under_a_table_of_radio_buttons_is_one_more_option():
    rows = f"<tr><th>Pick<th>Firm<tr><td>{radio(1)}<td>Red<tr><td>{radio(2)}<td>Blue"
    html = f"<table>{rows}</table><button name=a value=0>Neither</button><button>Accept</button>"
    (field,) = read(html, a="integer").fields
    assert (field.label, options(field)) == (
        "Pick",
        [("Red", "1"), ("Blue", "2"), ("Neither", "0")],
    )


@pytest.mark.parametrize(
    "option", ["<button name=a value={0}>{0}</button>", "<input type=radio name=a value={0}> {0}"]
)
def test_an_option_that_heads_a_row_of_payoffs_keeps_its_place(option):
    rows = f"<tr><td>{option.format('Up')}<td>3, 3<tr><td>{option.format('Down')}<td>5, 0"
    assert texts(read(f"<table>{rows}</table>", a="text")) == [
        "| [field: a] [option: Up] | 3, 3 |\n| [option: Down] | 5, 0 |"
    ]


def test_buttons_with_the_same_words_stay_under_what_they_choose():
    cards = "".join(
        f"<div><p>{n} days</p><button name=a value={n}>Take</button></div>" for n in "37"
    )
    assert texts(read(cards, a="integer"))[2:] == ["7 days", "[option: Take (option 2)]"]


@pytest.mark.parametrize(("more", "required"), [("", True), ("<button>Skip</button>", False)])
def test_a_choice_of_buttons_can_be_left_blank_only_by_another_button(more, required):
    html = f"<button name=a value=1>A</button><button name=a value=2>B</button>{more}"
    assert read(html, a=FormField("integer", required=False)).fields[0].required == required


@pytest.mark.parametrize(
    ("heads", "labels"),
    [
        ("<th>Now<th>In May", ["Now: €5", "In May: €7"]),
        ("<th colspan=2>Payment", ["€5", "€7"]),
        ("<th>€5<th>€7", ["€5", "€7"]),
    ],
)
def test_a_labelled_option_keeps_the_head_of_its_column(heads, labels):
    cells = (f"<td><label><input type=radio name=a value={n}>€{n}</label>" for n in (5, 7))
    [field] = read(f"<table><tr>{heads}<tr>{''.join(cells)}</table>", a="integer").fields
    assert [choice.label for choice in field.choices] == labels


@pytest.mark.parametrize(
    ("html", "label", "text"),
    [
        (
            "<p><label for=a>Suppose:</label></p><p>You won. Stop? <input id=a name=a></p>",
            "Suppose: You won. Stop?",
            ["Suppose:", "You won. Stop? [field: a]"],
        ),
        (
            "<p><label for=a>Mood</label></p><p>Low <input id=a name=a> High</p>",
            "Mood",
            ["Mood", "Low [field: a] High"],
        ),
        ("<p>Your bid?</p><p>£ <input name=a></p>", "Your bid? £", ["Your bid?", "£ [field: a]"]),
        (
            "<p>Your bid?</p><p><label for=a>EUR</label> <input id=a name=a></p>",
            "Your bid? EUR",
            ["Your bid?", "EUR [field: a]"],
        ),
    ],
)
def test_a_label_holds_the_question_and_the_text_keeps_its_order(html, label, text):
    view = read(html, a="text")
    assert (view.fields[0].label, texts(view)) == (label, text)
