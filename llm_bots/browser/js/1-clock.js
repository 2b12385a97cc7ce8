// The page's time, which passes only when the lab says so.
// Playwright's own clock belongs to a context for good, and cannot stop at a change of the screen.

const realTimeout = setTimeout.bind(window);
const FRAME_MS = 50;
const OTREES_FILES = /\/static\/otree\/js\/(reconnecting|common)/;
const COUNTDOWN_FILE = /\/static\/otree\/js\/jquery\.countdown/;
const timers = new Map();
const clock = { now: 0, lastId: 0, isFiring: false, startsPageTimer: false };

const callersFile = () => /https?:\/\/\S+/.exec(new Error().stack)?.[0] ?? "";

function schedule(callback, delay, args, repeats) {
  // A timer that sets another with no delay must not stop time.
  const least = repeats || clock.isFiring ? 4 : 0;
  const ms = Math.max(least, Math.floor(Number(delay)) || 0);
  const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
  const file = ms >= 100 ? callersFile() : "";
  const isPageTimer = COUNTDOWN_FILE.test(file) && (clock.startsPageTimer || start.rules === 1);
  clock.startsPageTimer &&= !isPageTimer;
  const watchesSocket = OTREES_FILES.test(file);
  const timer = { at: clock.now + ms, ms, run, args, repeats, isPageTimer, watchesSocket };
  timers.set(++clock.lastId, timer);
  return clock.lastId;
}

/** Whether none of the app's code hangs on this timer. An app may listen to the page's timer. */
function isOtrees(timer) {
  if (!timer.isPageTimer || start.rules === 1) return timer.isPageTimer || timer.watchesSocket;
  const listeners = (one) => window.jQuery?._data(one, "events")?.update?.length ?? 0;
  return [...document.querySelectorAll(".otree-timer__time-left")].every((o) => listeners(o) <= 1);
}

function nextTimer(wanted = () => true) {
  let first = null;
  for (const [id, timer] of timers)
    if (wanted(timer) && (!first || timer.at < first.at)) first = { id, ...timer };
  return first;
}

function fire(timer) {
  clock.now = Math.max(clock.now, timer.at);
  if (timer.repeats) timers.get(timer.id).at = clock.now + timer.ms;
  else timers.delete(timer.id);
  clock.isFiring = true;
  try {
    timer.run.apply(window, timer.args);
  } catch (error) {
    reportError(error);
  }
  clock.isFiring = false;
}

window.setTimeout = (callback, delay, ...args) => schedule(callback, delay, args, false);
window.setInterval = (callback, delay, ...args) => schedule(callback, delay, args, true);
window.requestAnimationFrame = (callback) =>
  schedule(() => callback(clock.now), FRAME_MS - (clock.now % FRAME_MS), [], false);
window.requestIdleCallback = (callback) =>
  schedule(callback, 1, [{ didTimeout: false, timeRemaining: () => FRAME_MS }], false);
for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"])
  window[name] = (id) => void timers.delete(Number(id));

const epochNow = () => start.epochMs + clock.now;
const RealDate = Date;
RealDate.now = epochNow;
window.Date = new Proxy(RealDate, {
  construct: (date, args, kind) => Reflect.construct(date, args.length ? args : [epochNow()], kind),
  apply: () => new RealDate(epochNow()).toString(),
});
performance.now = () => clock.now;
Object.defineProperty(performance, "timeOrigin", { value: start.epochMs });
Object.defineProperty(Event.prototype, "timeStamp", { get: () => clock.now });

// Files take real time to arrive, and the page's time waits for them.
const LONGEST_LOAD_MS = 3000;
const loading = new Set();

function waitFor(promise) {
  const limit = new Promise((done) => realTimeout(done, LONGEST_LOAD_MS));
  const ended = Promise.race([promise.catch(() => {}), limit]).then(() => loading.delete(ended));
  loading.add(ended);
  return promise;
}

function waitForEvent(target, ...names) {
  waitFor(new Promise((done) => names.forEach((name) => target.addEventListener(name, done))));
}

function wrap(owner, name, replacement) {
  const original = owner[name];
  owner[name] = function (...args) {
    return replacement.call(this, () => original.apply(this, args), ...args);
  };
}

wrap(window, "fetch", (original) => waitFor(original()));
for (const name of ["json", "text", "blob", "arrayBuffer"])
  wrap(Response.prototype, name, (original) => waitFor(original()));
wrap(XMLHttpRequest.prototype, "send", function (original) {
  waitForEvent(this, "loadend");
  original();
});
for (const kind of [HTMLImageElement, HTMLScriptElement]) {
  const source = Object.getOwnPropertyDescriptor(kind.prototype, "src");
  Object.defineProperty(kind.prototype, "src", {
    ...source,
    set(address) {
      if (this.loading !== "lazy") waitForEvent(this, "load", "error");
      source.set.call(this, address);
    },
  });
}

const channel = new MessageChannel();

async function letPromisesSettle() {
  do {
    await Promise.all(loading);
    await new Promise((done) => {
      channel.port1.onmessage = done;
      channel.port2.postMessage(0);
    });
  } while (loading.size);
}
