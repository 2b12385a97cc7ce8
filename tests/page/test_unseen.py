import io

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots.page import read_page
from llm_bots.page._scripts import POLLS
from llm_bots.seat import images
from tests.page.reading import page, read

DRAWS, REVEALS = "what a script draws", "what a script shows or hides"


@pytest.mark.parametrize(
    ("html", "unseen"),
    [
        ("<script>price.innerText = js_vars.price</script>", [DRAWS]),
        ("<script>$('#price').text(5)</script>", [DRAWS]),
        ("<script>Highcharts.chart('c', {})</script>", ["a script's chart"]),
        (
            "<div style='width: 9px; background: red'></div><b style='color: red'>No</b>",
            ["the colour of a shape"],
        ),
        ("<script src=/static/app/draw.js></script>", [DRAWS]),
        ("<input oninput='total.textContent = this.value'>", [DRAWS]),
        ("<a onclick=\"hint.style.display = 'block'\">Hint</a>", [REVEALS]),
        ("<script>hint.classList.remove('d-none')</script>", [REVEALS]),
        ("<script src=https://cdn.example/x.js></script>", ["what a script from cdn.example does"]),
        ("<canvas></canvas><video></video><svg></svg>", ["a canvas", "a video", "an SVG drawing"]),
        ("<div style='background: url(urn.png)'></div>", ["a background image"]),
        ("<script>if (a.innerText == $('#b').text()) console.log(1)</script>", []),
        ("<script>$('.otree-timer').show()</script>", []),
        ('<script>var js_vars = {"said": "a.innerHTML = 1"};</script>', []),
        ("<script src=/static/app/draw.js data-llm-ignore></script>", []),
        ("<script src=https://cdn.example/jquery.min.js></script>", []),
        ("<canvas hidden></canvas><svg aria-hidden=true></svg><svg><title>Up</title></svg>", []),
    ],
)
def test_what_a_seat_may_miss_is_noted(html, unseen):
    files = {"/static/app/draw.js": "out.append(row)"}
    assert list(read(html, files).unseen) == unseen


PARTS = """<div class=progress><div id=bar></div></div> <p id=rule hidden>Both pay.</p>
<div id=late hidden><button>Continue</button></div> <button id=on hidden>Next</button>
<div id=choice hidden><button name=a value=1>OK</button></div>
<script src=https://use.fontawesome.com/all.js></script>"""


@pytest.mark.parametrize(
    ("code", "unseen"),
    [
        ("document.getElementById('bar').innerText = '3 of 9'", []),
        ("const b = document.querySelector('#bar'); b.textContent = 1;", []),
        ("$('#late').show(); $('#on').fadeIn()", []),
        ("let b = $('#bar'); b = $('#rule'); b.text(1)", [DRAWS]),
        ("$('#bar').text(1); $('#rule').show()", [REVEALS]),
        ("$('#late').html('Both pay.')", [DRAWS]),
        ("$('#choice').show()", [REVEALS]),
        ("$('#late, #rule').show()", [REVEALS]),
        ("$('#made_later').show()", [REVEALS]),
        ("setInterval(() => liveSend({}), 500)", [POLLS]),
        ("function ask() { liveSend({}) }; setInterval(ask, 500)", [POLLS]),
        ("function tick() { n++ }; setInterval(tick, 500); liveSend({})", []),
    ],
)
def test_a_script_is_judged_by_what_it_acts_on(code, unseen):
    assert list(read(f"{PARTS}<script>{code}</script>").unseen) == unseen


@pytest.mark.parametrize(
    ("html", "only_reports"),
    [
        ("<details ontoggle=liveSend(1)></details>", True),
        ("<script>addEventListener('blur', () => liveSend(1))</script>", True),
        ("<script>liveSend(1); function liveRecv(data) {}</script>", False),
        ("<script>addEventListener('keydown', e => liveSend(e.key))</script>", False),
        ("<script>$('#a').change(() => liveSend(1))</script>", False),
        ("<p onclick=liveSend(1)>Buy</p>", False),
        ("<p>No message in sight.</p>", True),
        ("<p hidden><button type=button onclick=liveSend(1)>Yes</button></p>", True),
        ("<p hidden onclick=liveSend(1)>Buy</p><script>$('p').show()</script>", False),
    ],
)
def test_messages_that_decide_nothing_are_told_apart(html, only_reports):
    assert read(f"{html}<button>Next</button>").may_decide_live is not only_reports


def test_reveals_that_matches_nothing_keeps_the_warning():
    html = page("<p class=more hidden>Both pay.</p><script>$('.more').show()</script>")
    assert read_page(html, {}, {}.get, ".more").unseen == ()
    assert "'.less' matches nothing" in read_page(html, {}, {}.get, ".less").unseen[0]


@pytest.mark.parametrize(
    ("more", "noted"),
    [("", ("a",)), ("<button name=a value=0>Neither</button>", ())],
)
def test_an_option_that_only_a_script_picks_is_noted(more, noted):
    html = "<input type=radio name=a value=1> Hire<input type=radio name=a value=0 class=d-none>"
    assert read(html + more, a="integer").hidden_options == noted


def test_only_images_that_a_person_sees_are_taken():
    view = read("<img src=a alt=A><img src=c hidden><img src=d class=invisible>")
    assert [(picture.source, picture.mark) for picture in view.pictures] == [("a", "[image: A]")]


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_an_image_is_shrunk_and_put_on_white():
    prepared = images.prepare(saved(PIL.Image.new("RGBA", (3136, 100)), "png"))
    sent = PIL.Image.open(io.BytesIO(images.bytes_in(f"data:;base64,{prepared.base64}")))
    assert (sent.size, sent.getpixel((0, 0))) == ((1568, 50), (255, 255, 255))


def test_what_is_no_still_picture_or_is_huge_is_not_sent():
    red, blue = (PIL.Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    moving = saved(red, "gif", save_all=True, append_images=[blue])
    huge = saved(PIL.Image.new("1", (8000, 8000)), "png")
    assert [images.prepare(content) for content in (moving, huge, b"<svg/>")] == [None] * 3


@given(st.sampled_from(["png", "jpeg", "gif"]), st.integers(0, 200), st.binary(max_size=8))
def test_a_damaged_file_is_never_an_error(kind, position, damage):
    whole = saved(PIL.Image.new("RGB", (8, 8), "red"), kind)
    prepared = images.prepare(whole[:position] + damage + whole[position + 3 :])
    assert prepared is None or prepared.format == "png"


@pytest.mark.parametrize(
    ("script", "sends_nothing"), [("", True), ("<script>box.className = ''</script>", False)]
)
def test_a_hidden_button_sends_nothing_only_if_no_script_could_show_it(script, sends_nothing):
    html = "<p id=box class=d-none><a onclick=liveSend(1)>Buy</a></p><button>Next</button>"
    assert read(html + script).sends_nothing is sends_nothing
