"""Runs one session from the admin's side: creates it, meddles, sees it end, and takes its data."""

import asyncio
import time

from benchmarks.storm import exports, stranger
from benchmarks.storm.browser import client
from benchmarks.storm.checks.endings import is_at_rest
from benchmarks.storm.person import Person
from benchmarks.storm.records import Action, SessionRecord
from benchmarks.storm.timeline import own_seconds
from tests.support.lab import PRODUCTION, csrf_token

REST_KEY = {"otree-rest-key": PRODUCTION["OTREE_REST_KEY"]}
_LOOK_SECONDS = 3
_STORING_SECONDS = 20
#: A session counts as stuck if no seat moves for this time and three timers, or if it lasts long.
_STUCK_SECONDS, _LONGEST_SECONDS = 45, 900


class Experimenter:
    def __init__(self, plan, port, outages, timer):
        self._plan, self._outages, self._timer = plan, outages, timer
        self._http = client(port, REST_KEY)
        self.record = SessionRecord(
            plan.name, plan.size, plan.group_size, list(plan.machines), plan.settings
        )
        self.record.outages = outages.past
        self._people, self._playing = {}, {}
        self._token = None

    async def run(self):
        await asyncio.sleep(self._plan.starts)
        try:
            async with asyncio.timeout(_LONGEST_SECONDS):
                await self._create()
                await self._see_it_through()
                await self._collect()
        except Exception as error:
            self.record.breakdown = repr(error)
        for person in self._people.values():
            await person.go_home()
        await self._http.aclose()

    async def _request(self, method, path, **options):
        async with self._outages.held_off():
            response = await self._http.request(method, path, **options)
        return response.raise_for_status()

    async def _get(self, path, **query):
        return (await self._request("GET", path, params=query)).text

    async def _log_in(self):
        form = {"username": "admin", "password": PRODUCTION["OTREE_ADMIN_PASSWORD"]}
        form["csrftoken"] = csrf_token(await self._get("/login"))
        async with self._outages.held_off():
            await self._http.post("/login", data=form)

    async def _create(self):
        plan = self._plan
        body = {"session_config_name": plan.config, "num_participants": plan.size}
        body |= {"room_name": plan.room, "modified_session_config_fields": plan.settings}
        created = (await self._request("POST", "/api/sessions", json=body)).json()
        self.record.code = created["code"]
        await self._log_in()
        self._token = csrf_token(await self._get(f"/llm_bots/console/{created['code']}"))
        about = (await self._request("POST", f"/api/get_session/{created['code']}")).json()
        codes = {each["id_in_session"]: each["code"] for each in about["participants"]}
        entrance = f"/room/{plan.room}" if plan.room else created["session_wide_url"]
        for each in plan.people:
            path = f"/InitializeParticipant/{codes[each.seat]}" if each.seat else entrance
            key = "PROLIFIC_PID" if each.is_recruit else "participant_label"
            study = f"study{len(self._people) % 2}" if each.is_recruit else ""
            link = f"{path}?{key}={each.label}" + (study and f"&STUDY_ID={study}")
            person = Person(
                each, link, self._http.base_url.port, self._timer, plan.settings["seed"]
            )
            person.record.study = study
            self._people[each.label] = person
            self.record.people.append(person.record)

    async def _see_it_through(self):
        self._playing = {label: asyncio.create_task(p.come()) for label, p in self._people.items()}
        meddling = asyncio.create_task(self._meddle())
        began = moved_at = time.time()
        patience, pages = _STUCK_SECONDS + 3 * self._timer, None
        try:
            while own_seconds(self.record, moved_at, time.time()) < patience:
                await asyncio.sleep(_LOOK_SECONDS)
                # A look at the console costs the server as much as a page, so they are kept rare.
                await asyncio.wait([meddling, *self._playing.values()], timeout=self._timer / 2)
                tasks = [meddling, *self._playing.values()]
                are_done = [task.done() and not task.result() for task in tasks]
                await self._look()
                if all(are_done) and is_at_rest(self.record):
                    return
                if pages != (pages := [seat["page"] for seat in self.record.seats]):
                    moved_at = time.time()
                # A busy server that has just started takes long to load an SDK.
                moved_at = max([moved_at, *(outage.ended for outage in self.record.outages)])
                await self._help(is_overdue=time.time() - began > 2 * self._timer)
        finally:
            for task in [meddling, *self._playing.values()]:
                task.cancel()

    async def _look(self):
        state = await self._request("GET", f"/llm_bots/console/{self.record.code}/state")
        self.record.seats = state.json()["seats"]

    async def _help(self, is_overdue):
        """Do what the manual leaves to the experimenter, and nothing that a timer should do."""
        for seat in self.record.seats:
            if seat["kind"] != "human":
                if "No reply for" in seat["error"]:
                    await self._act("retry", seat["number"])
                continue
            person = self._people.get(seat["label"]) or next(
                (p for p in self._people.values() if p.plan.seat == seat["number"]), None
            )
            is_online = self._plan.settings["llm_online"]
            never_came = seat["state"] == "not arrived" and not is_online
            has_no_timer = self._plan.game == "plain" and seat["state"] != "finished"
            # Online, whoever is waited for is the lab's to deal with.
            has_no_timer &= not (is_online and self._has_a_person_beside(seat))
            if is_overdue and (never_came or (has_no_timer and person and person.record.has_left)):
                await self._hand_over(seat["number"])

    def _has_a_person_beside(self, seat):
        playing = {label for label, task in self._playing.items() if not task.done()}
        return any(
            (other["group"], other["kind"]) == (seat["group"], "human")
            and other["label"] in playing
            for other in self.record.seats
        )

    async def _meddle(self):
        for each in self._plan.interventions:
            await asyncio.sleep(each.after)
            if each.kind == "advance":
                await self._act("advance", each.seat)
            elif each.kind == "close_room":
                await self._close_room()
            elif each.kind == "stranger":
                async with self._outages.held_off():
                    self.record.strangers += await stranger.try_sockets(
                        self._http, self.record.code
                    )
            elif each.kind == "add_time":
                await self._act("add_time", seconds=round(each.seconds) + 1)
            elif each.kind in ("pause", "pause_machines"):
                is_whole = each.kind == "pause"
                await self._act("pause_session" if is_whole else "pause")
                await asyncio.sleep(each.seconds * (self._timer / 2 if is_whole else 1))
                await self._act("resume_session" if is_whole else "retry")
            elif await self._is_a_persons(each.seat):
                await self._hand_over(each.seat)
                if each.kind == "lend":
                    await asyncio.sleep(each.seconds)
                    await self._hand_back(each.seat)

    async def _close_room(self):
        async with self._outages.held_off():
            sent_at = time.time()
            await self._http.post(f"/CloseRoom/{self._plan.room}", data={"csrftoken": self._token})
        self.record.actions.append(Action("close_room", None, sent_at, time.time()))

    async def _is_a_persons(self, number):
        await self._look()
        seat = self.record.seats[number - 1]
        return seat["kind"] == "human" and seat["label"]

    async def _hand_over(self, number):
        await self._act("model", number, model=self._plan.settings["llm_model"])

    async def _hand_back(self, number):
        person = self._people.get(self.record.seats[number - 1]["label"])
        if person and await self._act("hand_back", number):
            label = person.plan.label
            self._playing[label] = asyncio.create_task(_play_on(person, self._playing[label]))

    async def _act(self, name, seat=None, **form):
        """Press a button in the console. False if the lab refuses."""
        code = self.record.code
        form |= {"action": name, "seat": seat or "all", "csrftoken": self._token}
        async with self._outages.held_off():
            sent_at = time.time()
            response = await self._http.post(f"/llm_bots/act/{code}", data=form)
        if "json" not in response.headers.get("content-type", ""):
            response.raise_for_status()
        refusal = response.json().get("error") or ""
        self.record.actions.append(Action(name, seat, sent_at, time.time(), refusal))
        return not refusal

    async def _collect(self):
        if is_at_rest(self.record):
            for person in self._people.values():
                await person.look_once_more()
            await self._let_calls_end()
        self.record.exports = await exports.download(self._get, self.record.code, self._plan.game)

    async def _let_calls_end(self):
        """A call goes on after its page has timed out, so it can outlast the session."""
        began, patience = time.time(), self._plan.settings["llm_call_seconds"] + _STORING_SECONDS
        while own_seconds(self.record, began, time.time()) < patience:
            calls = await exports.calls(self._get, self.record.code)
            if not any(call["outcome"] in ("pending", "answered") for call in calls):
                return
            await asyncio.sleep(1)


async def _play_on(person, playing):
    """Someone who was told that their part had ended is asked to open their link again."""
    await playing
    if not person.record.has_left:
        await person.play()
