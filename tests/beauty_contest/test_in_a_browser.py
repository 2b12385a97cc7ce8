import re
from decimal import Decimal

from playwright.sync_api import expect

from beauty_contest.export import COLUMNS
from llm_bots.export.tidy import LEADING, TRAILING
from tests.beauty_contest.stand_in import quiz_score, quiz_winner, quiz_wins, scripted_answer

PHONE = {"viewport": {"width": 360, "height": 740}}
ANSWERS = {"race": "2", "sheep": "8", "class": "29", "pig": "20"}


class Mouse:
    def __init__(self, tab):
        self.tab = tab

    def press(self, control):
        control.click()

    def choose(self, label, number=0):
        self.tab.get_by_label(label, exact=True).nth(number).click()

    def type(self, control, text):
        control.click()
        self.tab.keyboard.type(text)

    def place_all_tokens(self, label):
        slider = self.tab.get_by_label(f"Slider for {label}")
        slider.evaluate("slider => slider.scrollIntoView({block: 'center', behavior: 'instant'})")
        box = slider.bounding_box()
        middle = box["y"] + box["height"] / 2
        self.tab.mouse.move(box["x"] + 5, middle)
        self.tab.mouse.down()
        self.tab.mouse.move(box["x"] + box["width"], middle)
        self.tab.mouse.up()


class Keyboard:
    def __init__(self, tab):
        self.tab = tab

    def reach(self, control, key="Tab"):
        target = control.element_handle()
        for _ in range(80):
            if target.evaluate("control => control === document.activeElement"):
                return
            self.tab.keyboard.press(key)
        raise AssertionError(f"{key} never reaches {control}")

    def press(self, control):
        self.tab.wait_for_function("control => !control.disabled", arg=control.element_handle())
        self.reach(control)
        self.tab.keyboard.press("Enter")

    def choose(self, label, number=0):
        option = self.tab.get_by_label(label, exact=True).nth(number)
        self.reach(self.tab.locator(f"[name={option.get_attribute('name')}]").first)
        self.reach(option, "ArrowDown")
        self.tab.keyboard.press("Space")

    def type(self, control, text):
        self.reach(control)
        self.tab.keyboard.type(text)

    def place_all_tokens(self, label):
        self.type(self.tab.get_by_label(label, exact=True), "17")
        self.tab.keyboard.press("ArrowUp")


class Visit:
    def __init__(self, tab, hands, look):
        self.tab, self.hands, self._look = tab, hands, look

    def on(self, page):
        self.tab.wait_for_url(f"**/{page}/*")
        assert self.tab.locator(".contest-calculator summary").is_visible()
        assert self.tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        self.page = page
        return self.tab.inner_text("form")

    def enter(self, label, text):
        self.hands.type(self.tab.get_by_label(label, exact=True), str(text))

    def look(self, name):
        self._look(self.tab, f"beauty_{name}_{type(self.hands).__name__.lower()}")

    def go_on(self):
        self.look(self.page)
        address = self.tab.url
        self.hands.press(self.tab.get_by_role("button", name="Next"))
        # oTree reloads a page whose socket opens after its form was sent, so it may load twice.
        expect(self.tab).not_to_have_url(address, timeout=30_000)

    def read(self, *pages):
        for page in pages:
            self.on(page)
            self.go_on()


def use_the_calculator(visit):
    tab, hands = visit.tab, visit.hands
    display = tab.get_by_label("Calculation")
    hands.press(tab.locator(".contest-calculator summary"))
    hands.type(display, "(20+70*4)/3")
    shown = []
    for key in ["=", "×2/3", "×", "3", "=", "×1/2", "÷", "0", "="]:
        hands.press(tab.locator(f'[data-key="{key}"]'))
        shown.append(display.input_value())
    assert shown[:2] + shown[4:6] == ["100", "66.666667", "200", "100"]
    assert "cannot be worked out" in tab.inner_text(".contest-calculator")
    hands.press(tab.get_by_role("button", name="Clear"))
    hands.type(display, "Math.PI\n")  # it is not JavaScript
    assert "cannot be worked out" in tab.inner_text(".contest-calculator")


def do_the_contests(visit):
    visit.read("ContestInstructions")
    visit.hands.choose(quiz_winner(visit.on("ContestQuiz")))
    visit.go_on()
    for _ in range(6):
        assert "1 is a person and 17 are AI language models." in visit.on("Contest")
        visit.enter("Your number", 0)
        visit.go_on()


def do_the_predictions(visit):
    tab, hands = visit.tab, visit.hands
    visit.on("PredictionInstructions")
    visit.enter("21–25", 4)
    assert tab.get_by_label("Slider for 21–25").input_value() == "4"
    assert tab.inner_text("#token-total") == "Placed: 4 of 18. 14 left."
    visit.go_on()
    assert "44.4%" in visit.on("ScoringInstructions")
    visit.go_on()
    text = visit.on("PredictionQuiz")
    visit.enter("What is your score?", quiz_score(text))
    hands.choose("Yes" if quiz_wins(text) else "No")
    visit.go_on()
    for label in ("26–30", "26–30", "0–5"):
        visit.on("Prediction")
        hands.place_all_tokens(label)
        assert tab.inner_text("#token-total") == "Placed: 18 of 18. None left."
        visit.go_on()
    visit.on("Zeros")
    visit.enter("How many of them chose exactly 0?", 5)
    visit.go_on()


def do_the_other_tasks(visit):
    visit.read("ModelInstructions")
    assert "model first and the AI language model second" in visit.on("ModelContest")
    visit.enter("Your number", 17)
    visit.go_on()
    visit.on("Motive")
    visit.enter("Why did you choose this number?", "=I expected 30.")
    visit.go_on()
    visit.read("KnownInstructions")
    for size in (3, 9):
        visit.on("KnownContest")
        known = sum(map(int, visit.tab.inner_text("#known").split(",")))
        visit.enter("Your number", round(2 * known / (3 * size - 2)))
        visit.go_on()
    visit.read("ReflectionInstructions")
    for _ in range(4):
        text = visit.on("Reflection")
        visit.enter("Your answer", next(ANSWERS[word] for word in ANSWERS if word in text))
        visit.go_on()
    visit.on("Demographics")
    visit.enter("How old are you?", 23)
    visit.hands.choose("PhD")
    visit.go_on()


def begin(visit):
    visit.on("Consent")
    visit.hands.choose("Yes, I agree to take part")
    visit.go_on()
    visit.on("Welcome")
    use_the_calculator(visit)
    visit.go_on()


def read_the_payment(visit):
    visit.on("Payment")
    for task in visit.tab.locator(".contest-history summary").all():
        visit.hands.press(task)
    assert "A <b>scripted</b> reply." in visit.on("Payment")
    visit.look("Payment")
    *items, total = map(Decimal, re.findall(r"£([\d.]+)", visit.tab.inner_text("#payment")))
    assert (len(items), sum(items)) == (10, total)
    return total


def test_the_whole_session_among_17_models_by_mouse_and_by_keyboard_alone(
    lab, loopback, open_tab, screenshot
):
    loopback.answer = scripted_answer
    with lab.server("serve") as server:
        models = dict(
            llm_model="openai:peer",
            opponent_models="openai:first,anthropic:second",
            llm_dealing="listed",
        )
        session = server.create(
            "beauty_contest", 19, llm_seats="3-19", min_seconds=1, seed=1, **models
        )
        desktop, phone = open_tab(session.join_url), open_tab(session.join_url, **PHONE)
        visits = [
            Visit(desktop, Mouse(desktop), screenshot),
            Visit(phone, Keyboard(phone), screenshot),
        ]
        for part in (begin, do_the_contests, do_the_predictions, do_the_other_tasks):
            for visit in visits:
                part(visit)
        totals = list(map(read_the_payment, visits))
        rows = session.tidy("beauty_contest")

    assert list(rows[0]) == [*LEADING, *COLUMNS, *TRAILING]
    assert [row["decided_by"] for row in rows] == ["human"] * 2 * 16 + ["llm"] * (17 * 16 + 2)
    for own, total in zip([rows[:16], rows[16:32]], totals, strict=True):
        assert Decimal(own[0]["total_payment"]) == total
        assert [row["score"] for row in own[6:9]] == ["17", "17", "1"]
        assert [row["winnings"] for row in own[9:10] + own[12:]] == ["3.00"] + ["1.00"] * 4
        assert own[9]["motive"] == "'=I expected 30."
        assert [own[0][c] for c in ("high_ability", "age", "degree")] == ["1", "23", "PhD"]
        assert all(float(row["seconds_taken"]) >= 1 for row in own[:6])
