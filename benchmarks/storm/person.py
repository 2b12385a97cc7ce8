"""A scripted participant, who notes all that they see and send."""

import asyncio
import time
from contextlib import contextmanager, suppress
from random import Random

from benchmarks.storm.browser import Browser
from benchmarks.storm.records import Form, PersonRecord

_LOBBY_SECONDS = 2


class _LeftError(Exception):
    """The person has closed the tab for good."""


class Person:
    def __init__(self, plan, link, port, timer, seed):
        self.plan, self.record = plan, PersonRecord(plan.label, plan.is_recruit)
        self._link, self._timer = link, timer
        self._draws = Random(f"{seed} {plan.label}")
        self._browser = Browser(port, self.record.errors)
        #: The values entered on each page, which a reload or a second sending does not change.
        self._entered = {}

    async def come(self):
        if self.plan.arrives is None:
            self.record.mishaps.append("never_comes")
            self.record.absences.append([time.time(), None])
            return
        if self.plan.arrives >= self._timer:
            self.record.mishaps.append("arrives_late")
        with self._away():
            await asyncio.sleep(self.plan.arrives)
        await self.play()

    async def play(self):
        """From their link to a page that leads nowhere."""
        with suppress(_LeftError):
            page = await self._open(self._link)
            while page.sight.kind != "end":
                step = {"lobby": self._queue, "wait": self._wait, "form": self._answer}
                page = await step[page.sight.kind](page)

    async def look_once_more(self):
        """To see their pay. Someone who left the lobby would only join it again."""
        if any(sight.kind != "lobby" for sight in self.record.sights):
            self.record.last_look = (await self._browser.open(self._link)).sight

    async def go_home(self):
        await self._browser.close()

    async def _open(self, url):
        return self._seen(await self._browser.open(url))

    def _seen(self, page):
        self.record.sights.append(page.sight)
        if page.is_corrected:
            self.record.mishaps.append("is_corrected")
        return page

    @contextmanager
    def _away(self):
        absence = [time.time(), None]
        self.record.absences.append(absence)
        yield
        absence[1] = time.time()

    def _leave(self):
        self.record.absences.append([time.time(), None])
        raise _LeftError

    async def _queue(self, page):
        mishap = self.plan.mishaps.get("lobby")
        if mishap == "leaves":
            self.record.mishaps.append("leaves_the_lobby")
            self._leave()
        if mishap == "sleeps" and "sleeps_in_the_lobby" not in self.record.mishaps:
            self.record.mishaps.append("sleeps_in_the_lobby")
            with self._away():
                await asyncio.sleep(self._draws.uniform(0.5, 1.5) * self._timer)
        await asyncio.sleep(_LOBBY_SECONDS)
        return await self._open(page.url)

    async def _wait(self, page):
        # Only a socket ends the wait, so a release that is never announced strands the person.
        async with self._browser.showing(page) as reload:
            await reload.wait()
        return await self._open(page.url)

    async def _answer(self, page):
        place, mishap = (page.sight.code, page.sight.index), None
        if place not in self._entered:
            mishap = self.plan.mishaps.get(len(self._entered))
            self.record.mishaps += [mishap] if mishap else []
        if place not in self._entered or page.has_errors:
            self._entered[place] = page.fill_in(
                self._draws, self.plan.declines, self.plan.fails_quiz
            )
        if mishap == "leaves":
            self._leave()
        if mishap in ("returns", "stops_reading"):
            with self._away():
                if mishap == "stops_reading":
                    await self._browser.stop_reading(page)
                await asyncio.sleep(self._draws.choice([0.3, 0.3, 2]) * self._timer)
            return await self._open(self._link)
        if mishap == "loses_sockets":
            # Nothing tells them of a change, so only the server can refuse a form that is stale.
            with self._away():
                await asyncio.sleep(self._timer * 0.6)
        times_out = mishap == "dawdles" and page.sight.seconds_left is not None
        seconds = page.sight.seconds_left if times_out else self._draws.uniform(0.3, 1.5)
        async with self._browser.showing(page, mishap != "loses_sockets") as reload:
            if page.help and not times_out:
                seconds += await self._use_help(page)
            with suppress(TimeoutError):
                await asyncio.wait_for(reload.wait(), seconds)
            if not reload.is_set():
                values = {} if times_out else self._entered[place]
                form = Form(page.sight, values, time.time(), timed_out=times_out)
                response = await self._send(page, form, mishap)
                if not response.is_redirect:
                    again = self._seen(self._browser.read(response, form.sent_at))
                    may_reload = form.values and not again.has_errors and again.sight.kind == "form"
                    if not may_reload or self._draws.random() < 0.5:
                        return again
                    await self._reload(page, form)
                    return await self._open(page.url)
        return await self._open(page.url if reload.is_set() else response.headers["location"])

    async def _reload(self, page, form):
        """A browser that reloads the answer to a form sends that form again."""
        self.record.mishaps.append("reloads_a_sent_form")
        again = Form(form.page, form.values, time.time())
        self.record.reloads.append(again)
        await self._browser.post(page.url, page.hidden_inputs() | form.values)
        again.answered_at = time.time()

    async def _use_help(self, page):
        """Gives the seconds for which they wait for a delegate before they decide themselves."""
        mode, address = page.help
        delegates = mode == "delegate" and self._draws.random() < 0.5
        if delegates or mode == "advice":
            self.record.mishaps.append("delegates" if delegates else "is_advised")
        if delegates:
            self.record.delegations.append([page.sight.code, page.sight.index])
        await self._browser.ask_for_help(address, "Do your best." if delegates else None)
        return self._draws.uniform(0, 3) if delegates else 0

    async def _send(self, page, form, mishap):
        browser, url = self._browser, page.url
        body = (
            page.hidden_inputs() | form.values | ({"timeout_happened": 1} if form.timed_out else {})
        )
        self.record.forms.append(form)
        if mishap in ("stalls", "vanishes"):
            await browser.post_slowly(url, body, self._timer / 3 if mishap == "stalls" else None)
        sendings = [browser.post(url, body) for _ in range(2 if mishap == "double_submits" else 1)]
        response = max(await asyncio.gather(*sendings), key=lambda each: each.is_redirect)
        form.answered_at = time.time()
        form.acknowledged = response.is_redirect and not url.endswith(response.headers["location"])
        if mishap == "double_submits" and form.acknowledged:
            # They go back, change their mind, and send that too. It must change nothing.
            await browser.post(url, body | page.fill_in(self._draws))
        return response
