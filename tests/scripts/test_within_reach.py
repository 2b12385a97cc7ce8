"""What a person gets by the mouse, by scrolling or by waiting is given to a model, or refused."""

import pytest

from tests.scripts.playing import MODEL, page_of, require_chromium
from tests.support.lab import Lab
from tests.support.loopback import Loopback, valid_answer

FORM = "{{ formfields }}{{ next_button }}"
HIDDEN = "<input type=hidden name=said id=said_box>"
PLAYED = {
    "Hover": "<style>p b {visibility: hidden} p:hover b {visibility: visible}</style>"
    f"<p>Box <b>PRIZE</b></p>{FORM}",
    "Tooltip": f'<abbr title="Ten to a euro">ECU</abbr>{FORM}',
    "Bars": '<div class=progress><div class=progress-bar style="width: 70%"></div>'
    '<div class="progress-bar bg-danger" style="width: 30%"></div></div>'
    f"<meter value=.4></meter>{FORM}",
    "Later": "<style>@keyframes come {to {visibility: visible} }"
    "@keyframes go {to {visibility: hidden} }"
    '</style><p style="animation: go 0s 2s forwards">EARLY</p>'
    f'<p style="visibility: hidden; animation: come 0s 3s forwards">LATE</p>{FORM}',
    "Terms": '<div style="height: 50px; overflow: auto" onscroll="on.disabled = false">TOP'
    '<p style="margin-top: 900px">END</div>{{ formfields }}<button id=on disabled>Next</button>',
    "Editor": f'<p contenteditable oninput="said_box.value = this.innerText"></p>{HIDDEN}'
    "{{ next_button }}",
    "Sure": "{{ formfields }}<button onclick=\"return confirm('Sure?')\">Next</button>",
    "Worker": "<p id=left></p>{{ formfields }}<button id=on disabled>Next</button><script>"
    "const code = `onmessage = ({data}) => setInterval(() => self.postMessage(--data), 1000)`;"
    "const worker = new Worker(URL.createObjectURL(new Blob([code]))); worker.postMessage(5);"
    "worker.onmessage = ({data}) => { left.textContent = data || 'OPEN';"
    "if (!data) { on.disabled = false; worker.terminate() } }</script>",
    "Parts": "<div id=host></div><script>const parts = host.attachShadow({mode: 'closed'});"
    f"setTimeout(() => parts.innerHTML = '<p>WITHIN</p>', 2000)</script>{FORM}",
    "Twice": f"{HIDDEN}<p ondblclick=\"said_box.value = 'ace'; form.submit()\">Ace</p>"
    "<p ondblclick=\"said_box.value = 'king'; form.submit()\">King</p>",
    "Fixed": f"<p>You have <input readonly value=25> and <input disabled value=7></p>{FORM}",
    "Filled": f"<textarea readonly>A LETTER</textarea>{FORM}",
    "Map": f"{HIDDEN}<svg width=200 height=100><rect width=200 height=100 "
    "onclick=\"said_box.value = 'here'; form.submit()\" /></svg>",
    "Sold": "<p>Which?</p><input type=radio name=said value=a id=a disabled><label for=a>Gone"
    "</label><input type=radio name=said value=b id=b><label for=b>Left</label>{{ next_button }}",
    "Consent": "<label><input type=checkbox name=own required> I agree</label>" + FORM,
}
REFUSED = {
    "Waiting:chat": "{{ chat }}",
    "Pdf:link": "<a href=\"{{ static 'rules.pdf' }}\">The rules</a>" + FORM,
    "Beep:sound": f"<script>new AudioContext().createOscillator().start()</script>{FORM}",
    "Split:worker": "<script>new Worker(URL.createObjectURL(new Blob(['importScripts(`a.js`)'])))"
    f"</script>{FORM}",
    "Flag:mouse": f'{HIDDEN}<p onclick="form.submit()" oncontextmenu="said_box.value = 1">Tile</p>',
    "Offer:box": f"{HIDDEN}<button onclick=\"said_box.value = prompt('Bid?') || 0\">Next</button>",
    "Gift:box": f"{HIDDEN}<button onclick=\"said_box.value = confirm('Give?')\">Next</button>",
}
APP = """
from otree.api import *
class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "reach", None, 1
class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer):
    said = models.StringField()
def page(name):
    def is_displayed(player):
        return name in player.session.config["pages"].split(",")
    members = dict(__module__=__name__, is_displayed=staticmethod(is_displayed))
    if name == "Waiting":
        return type(name, (WaitPage,), members)
    return type(name, (Page,), dict(members, form_model="player", form_fields=["said"]))
page_sequence = [page(name) for name in NAMES]
"""


@pytest.fixture(scope="module")
def reach(tmp_path_factory):
    require_chromium()
    lab = Lab(tmp_path_factory.mktemp("reach"))
    pages = {name.partition(":")[0]: html for name, html in (PLAYED | REFUSED).items()}
    lab.write("reach/__init__.py", APP.replace("NAMES", repr([*pages])))
    lab.write("_static/rules.pdf", "%PDF")
    for name, html in pages.items():
        blocks = "{{ block title }}%s{{ endblock }}{{ block content }}%s{{ endblock }}"
        lab.write(f"reach/{name}.html", blocks % (name, html))
    lab.add_config(name="reach", app_sequence=["reach"], num_demo_participants=1, pages="")
    with Loopback(lambda call: valid_answer(call.schema)) as server:
        lab.env |= server.env
        yield lab, server


def test_a_model_gets_what_a_person_can_reach(reach):
    lab, server = reach
    run = lab.test("reach", model=MODEL, settings=f"pages={','.join(PLAYED)}")
    told = {page_of(call): call.last_message for call in server.calls if call.schema}
    assert "PRIZE" in told["Hover"]
    assert "ECU [tooltip: Ten to a euro]" in told["Tooltip"]
    assert all(f"[a bar of {share}%]" in told["Bars"] for share in (70, 30, 40))
    assert told["Later"].index("EARLY") < told["Later"].index("LATE")
    assert told["Terms"].index("TOP") < told["Terms"].index("END")
    assert "OPEN" in told["Worker"]
    assert "WITHIN" in told["Parts"]
    assert "You have 25 and 7" in told["Fixed"]
    assert "A LETTER" in told["Filled"]
    assert '(Which?): one of "Left"' in told["Sold"]
    assert "I agree [field: input_1]" in told["Consent"]
    assert [row["decided_by"] for row in run.rows("llm_decisions")] == ["llm"] * len(PLAYED)


@pytest.mark.parametrize("gap", REFUSED)
def test_what_it_cannot_reach_is_refused(reach, gap):
    lab, server = reach
    server.calls.clear()
    done = lab.run("otree", "test", "reach", model=MODEL, settings=f"pages={gap.partition(':')[0]}")
    assert done.returncode == 1
    assert f"llm_accept_gaps: reach.{gap}\n" in done.stdout
    assert not server.calls
