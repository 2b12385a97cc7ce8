"""Buttons whose click handler fills a hidden input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.page.reading import options, read

HIDDEN = "<input type=hidden name=a id=pick value=9><input type=hidden name=ms id=ms>"
SET = "document.getElementById('pick').value"


def buttons(handler, script="", tag='<button type=button value={0} onclick="{1}">{2}</button>'):
    two = (tag.format(n, handler.replace("N", n), word) for n, word in (("1", "Up"), ("2", "Down")))
    return read(f"{HIDDEN}{''.join(two)}<script>{script}</script>", a="integer", ms="integer")


@pytest.mark.parametrize(
    ("handler", "script"),
    [
        (f"{SET} = N; document.getElementById('form').submit()", ""),
        ("$('#pick').val('N')", ""),
        ("document.querySelector('input[name=a]').value='N';", ""),
        ("formInputs.a.value = this.value", ""),
        ("choose(N)", f"function choose(n) {{\n // note it\n {SET} = n\n form.submit(); }}"),
        ("return choose('x, y', 'N')", "function choose(w, n) { $(\"[name='a']\").val(n); }"),
        ("choose(this)", "function choose(b) { forminputs.a.value = b.value; }"),
        ("choose(N)", f"function choose(n) {{ {SET} = n; formInputs.ms.value = Date.now(); }}"),
    ],
)
def test_buttons_that_set_a_hidden_input_are_its_options(handler, script):
    view = buttons(handler, script)
    assert [options(field) for field in view.fields] == [[("Up", "1"), ("Down", "2")]]
    assert view.unseen_fields == ("ms",)


def test_an_input_that_is_a_button_keeps_its_words():
    view = buttons(f"{SET}=N", tag='<input type=button value={2} onclick="{1}">')
    assert options(view.fields[0]) == [("Up", "1"), ("Down", "2")]


@pytest.mark.parametrize(
    ("handler", "script"),
    [
        (f"{SET} = N * 10", ""),
        (f"{SET} += N", ""),
        (f"{SET} = 1", ""),
        (f"{SET} = N; {SET} = 5", ""),
        (f"{SET} = N; formInputs.ms.value = N", ""),
        (f"if (late) {SET} = N", ""),
        ("choose(N)", f"function choose(n) {{ n = 3 - n; {SET} = n; }}"),
        ("choose(N)", f"function choose(n) {{ if (flip)\n {SET} = n; }}"),
        ("choose(N)", f"function choose(n) {{ {SET} = order[n]; }}"),
        ("choose(N + 1)", f"function choose(n) {{ {SET} = n; }}"),
        ("choose(N)", ""),
    ],
)
def test_a_value_that_only_running_the_script_would_give_is_not_guessed(handler, script):
    assert buttons(handler, script).fields == ()


def test_no_option_is_offered_unless_all_can_be():
    html = "".join(f'<button onclick="{SET}={n}">{n}</button>' for n in ("1", "2", "draw()"))
    assert read(HIDDEN + html, a="integer").fields == ()


def test_a_checkbox_with_a_hidden_twin_can_be_left_unticked():
    html = "<label><input type=checkbox name=a value=1> Insure</label>"
    (field,) = read(f"{html}<input type=hidden name=a value=0>", a="boolean").fields
    assert (field.label, options(field)) == ("Insure", [("Ticked", "1"), ("Not ticked", "0")])


PIECES = [SET, "=", "N", ";", "(", ")", "f", "'", ",", "{", "}", "\n", "this", "n", ".val(", "//"]
code = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(code, code)
def test_any_handler_gives_the_buttons_own_words_or_nothing(handler, body):
    fields = buttons(handler, f"function f(n) {{{body}}}").fields
    assert [[c.label for c in field.choices] for field in fields] in ([], [["Up", "Down"]])
