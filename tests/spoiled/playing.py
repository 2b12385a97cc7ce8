"""The app `spreading`, with a model that has no usable reply for P1's first contribution."""

import re

from tests.support.answers import asks

MODEL = "openai:stand-in"
APPS = ["spreading", "spreading_later"]


def add_apps(lab):
    for app in APPS:
        lab.add_app(app, 4, seconds=0, divides=False)
    lab.add_config(name="both", app_sequence=APPS, num_demo_participants=4, divides=False)
    with (lab.folder / "settings.py").open("a") as settings:
        settings.write("PARTICIPANT_FIELDS = ['totals', 'rounds']\nSESSION_FIELDS = ['record']\n")


def place_of(call):
    seat, number = re.findall(r"You are P(\d+), in round (\d+)", call.text)[-1]
    return int(seat), int(number)


def failing(field="give", place=(1, 1)):
    """Everyone else gives 5 more than their seat's number."""

    def answer(call):
        if not re.search(r"You are P\d", call.text):
            return None
        if asks(call, field) and place_of(call) == place:
            return "I would rather not say."
        return {"give": place_of(call)[0] + 5} if asks(call, "give") else None

    return answer
