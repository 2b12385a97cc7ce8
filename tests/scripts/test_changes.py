"""What a seat is told of a screen that has changed."""

from hypothesis import given
from hypothesis import strategies as st

from llm_bots.seat.scripted.changes import difference, shape_of, shows_more

RULES = "These instructions stay as they are. " * 20
tiles = st.lists(st.sampled_from("123"), min_size=1, max_size=12)


@given(tiles, tiles)
def test_a_new_stimulus_arrives_whole_whatever_it_shares_with_the_last(old, new):
    told = difference([RULES, *old], [RULES, *new], ())
    assert [line for line in told if line in "123"] == ([] if old == new else new)


def test_a_clock_comes_alone_and_long_instructions_are_not_repeated():
    before, after = ([RULES, f"Time: {seconds}", "2 + 2"] for seconds in (9, 8))
    assert difference(before, after, {shape_of("Time: 9")}) == ["Time: 8"]
    assert difference(before, after, ()) == ["Time: 8", "2 + 2"]


def test_an_echo_of_an_entry_is_nothing_new_and_what_follows_from_it_is():
    assert not shows_more(["You give $5.00"], ["You give $30.00"], ["30"])
    assert shows_more(["You give 5, and keep 95"], ["You give 30, and keep 70"], ["30"])
