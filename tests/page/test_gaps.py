"""What a page takes from elsewhere."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import checks
from llm_bots.page import gaps, needs_a_browser
from tests.page.reading import read


@pytest.mark.parametrize(
    ("html", "needed"),
    [
        ("<p>Words alone.</p>", False),
        ("<script src=https://code.jquery.com/jquery-3.6.0.min.js></script>", False),
        ("<script src=/static/app/task.js data-llm-ignore></script>", False),
        ('<button type=button onclick="back_button()">Back</button>', False),
        ("<script>let unused = 1</script>", True),
        ("<script src=/static/app/jquery.my-task.js></script>", True),
        ("<script src=https://cdn.example/bootstrap-slider.js></script>", True),
        ("<p onpointerdown=pick()>Left</p>", True),
        ("<img src=/static/app/urn.svg alt=Urn>", True),
    ],
)
def test_in_doubt_a_page_goes_to_the_browser(html, needed):
    assert needs_a_browser(read(html)) is needed


@pytest.mark.parametrize(
    ("html", "found"),
    [
        ("<div hidden><video></video></div>", ["video"]),
        (
            "<script type=module>import {a} from 'https://x.example/a.js'</script>",
            ["//x.example/a.js"],
        ),
        ("<style>@import url('https://x.example/a.css');</style>", ["//x.example/a.css"]),
        ("<img src=//x.example/urn.png alt=Urn>", ["//x.example/urn.png"]),
        ("<img src=https://x.example/logo.png alt=''>", []),
        ("<p><noscript><iframe src=https://x.example></iframe></noscript>", []),
        ("<div data-llm-ignore><audio></audio></div>", []),
        ("<!-- <script src=https://x.example/a.js></script> -->", []),
        ("<script>// import 'https://x.example/a.js'</script>", []),
        ("<link rel=stylesheet href=https://fonts.googleapis.com/css>", []),
    ],
)
def test_what_lies_outside_is_found_whether_it_is_shown_or_not(html, found):
    outside = gaps.outside_of(html)
    things = [*outside.tags, *outside.scripts, *outside.styles, *outside.images]
    assert [one.removeprefix("https:") for one in things] == found


@given(st.text("ab/.,?[]:% \\", max_size=20))
def test_any_address_has_a_name_that_accepts_it(rest):
    gap = gaps.file_gap("app.Page", f"https://x.example/{rest}")
    assert gaps.unaccepted([gap], checks.names(f"other,{gap.name}")) == []
