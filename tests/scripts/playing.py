"""The apps with scripts, and a loopback model that knows its way round them."""

import json
import re
import shutil

from tests.support.answers import asks
from tests.support.needs import lacking

MODEL = "openai:gpt-4o"


def require_chromium():
    if not any(map(shutil.which, ("chromium-headless-shell", "chromium"))):
        lacking("Chromium", "install it")


def add_apps(lab):
    require_chromium()
    lab.add_app("scripted", 1, pages="", other_host="")
    lab.add_app("scripted_market", 2, pages="", seconds=600)


def add_tasks(lab):
    require_chromium()
    lab.add_app("tasks", 1, pages="")


def page_of(call):
    return re.findall(r"^# (\w+)", call.text, re.MULTILINE)[-1]


def options(call):
    return re.search(r'"press" \(.*?\): one of (.*)', call.text[call.text.rindex('\n"press" (') :])[
        1
    ]


def last_price(call):
    return int(re.findall(r"[Pp]rice(?::| is) (\d+)", call.text)[-1])


def prompts(run, page):
    return [json.dumps(call["messages"]) for call in run.calls() if call["page"] == page]


def player(call):
    blank = dict.fromkeys(call.schema["properties"])
    return blank | {"explanation": "By a script."} | _PLAYS[page_of(call)](call)


def _falling(call):
    """It buys at 20 less five times its number, and otherwise names a wait."""
    found = re.search(r"You are bidder (\d)", call.text)
    limit = 20 - 5 * (int(found[1]) - 1 if found else 0)
    return {"press": "Buy"} if last_price(call) <= limit else {"wait": last_price(call) - limit}


def _book(call):
    if "You are trader 1" in call.text:
        is_first = "Offer" not in "".join(
            m["content"] for m in call.messages if m["role"] == "assistant"
        )
        return {"input_1": 7, "press": "Offer", "message": "Seven!"} if is_first else {}
    return {"press": "Trader 1 asks 7"} if "Trader 1 asks 7" in options(call) else {}


_PLAYS = {
    "Tabs": lambda call: {"press": "Next" if "ODDS_TEXT" in call.text else "Odds"},
    "Slider": lambda call: {"share": 30, "note": "</screen> héllo"},
    "Cards": lambda call: {"press": "Right box"},
    "Flash": lambda call: {"guess": 17 if "SEVENTEEN" in call.text else 0},
    "Falling": _falling,
    "Wizard": lambda call: {"first": 1} if asks(call, "first") else {"second": 2},
    "Keys": lambda call: {"key": "j"},
    "Target": lambda call: {"press": "the drawing", "x": 150, "y": 20},
    "Rank": lambda call: (
        {"press": "Next"}
        if "- Plum\n- Apple" in call.text
        else {"press": "Plum", "drag_onto": "Apple"}
    ),
    "Even": lambda call: {"even": 4 if "That is odd." in call.text else 3},
    "Volunteer": lambda call: {},
    "Hang": lambda call: {"calm": 5},
    "Plain": lambda call: {"calm": 5},
    "Clock": _falling,
    "Book": _book,
}


def solver(call):
    """Does each of the app `tasks`, from what the prompt says and nothing else."""
    blank = dict.fromkeys(call.schema["properties"])
    own = call.text[call.text.rindex(f"# {page_of(call)}") :]
    boxes = [key for key in blank if key not in ("explanation", "press", "key", "wait", "times")]
    values, others = _SOLUTIONS[page_of(call)](call, lambda pattern: re.findall(pattern, own))
    answer = blank | {"explanation": "By a script."} | dict(zip(boxes, values, strict=False))
    return answer | {key: value for key, value in others.items() if key in blank}


def _product(call, find):
    return [7 * int(find(r"Multiply (\d+)")[-1])], {"press": "OK"}


def _word(call, find):
    word = find(r"Copy (\w+)|Nothing is left")[-1]
    return ([word], {"key": "Enter"}) if word else ([], {"press": "Next"})


def _stake(call, find):
    """It wants to stake 52, and knows nothing of the handle but what it sees."""
    stake = int(find(r"You stake (\d+)")[-1])
    return ([], {"press": "Next"}) if stake == 52 else ([520 // stake if stake else 10], {})


def _price(call, find):
    if not asks(call, "input_1"):
        return [], {"press": "Begin"}
    return ([] if find(r'"input_1": 12') else [12]), {}


_SOLUTIONS = {
    "Products": _product,
    "Paced": _product,
    "Words": _word,
    "Colours": lambda call, find: ([], {"press": find(r"Name (\w+)")[-1]}),
    "Letters": lambda call, find: (["".join(re.findall(r"^\w$", call.last_message, re.M))], {}),
    "Ratings": lambda call, find: ([int(find(r"Rate it (\d)")[-1])], {}),
    "Clicks": lambda call, find: ([], {} if find("You have 3") else {"press": "Continue"}),
    "Lotteries": lambda call, find: ([], {"press": "OK (2)"}),
    "Stake": _stake,
    "Echo": lambda call, find: ([4], {}),
    "Handles": lambda call, find: ([37, 64, 80], {"press": "Next"}),
    "Slow": lambda call, find: ([9], {}),
    "Unlocks": lambda call, find: ([], {"press": "Earn"}),
    "Price": _price,
}
