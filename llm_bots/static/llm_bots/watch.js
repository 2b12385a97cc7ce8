// Keeps a person's page in step with the lab: its timer, a pause, an outage, who they are with.

import { fillIn, hiddenInput, keepSent, keepUnsent, restore } from "./answers.js";
import { addIntercom } from "./intercom.js";
import { addTypingLine } from "./typists.js";

const data = document.getElementById("llm-watch").dataset;
const first = JSON.parse(data.state);
const words = JSON.parse(data.words);
const form = data.told && document.getElementById("form");
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let state = first;
let socket = null;
let isCutOff = false;
let leftAt = 0;
let heldForm = null;

const bar = Object.assign(document.createElement("div"), { id: "llm-status", hidden: true });
bar.className = "alert alert-warning text-center fw-bold rounded-0 sticky-top mb-0";
bar.setAttribute("role", "alert");
document.body.prepend(bar);

/** Gives whether it could be sent. */
function tell(note) {
  const isOpen = socket?.readyState === WebSocket.OPEN;
  if (isOpen) socket.send(JSON.stringify(note));
  return isOpen;
}

const showIntercom = addIntercom(tell, words);
const showTypists = addTypingLine(tell);

const isLeaving = () => Date.now() - leftAt < 3000;
const isStopped = () => isCutOff || state.lab_is_away || state.paused;

function message() {
  const kept = heldForm ? ` ${words.kept}` : "";
  if (isCutOff) return words.cutOff + kept;
  if (state.lab_is_away) return words.away + kept;
  if (state.paused) return words.paused + kept;
  if (state.is_idle) return words.idle;
  return state.is_hurried ? words.hurried : state.about_time;
}

function draw() {
  bar.textContent = message();
  bar.hidden = !bar.textContent;
  showIntercom(state);
  showTypists(state.about_typists);
  if (form) form.inert = Boolean(state.paused);
}

// oTree's timer is a jQuery countdown, which sends the form when it reaches zero.
function setTimer(seconds) {
  const timer = window.jQuery?.(".otree-timer__time-left");
  if (timer?.data("countdown-instance") === undefined || isLeaving()) return;
  if (seconds != null) timer.countdown(new Date(Date.now() + Math.max(seconds, isStopped() ? 1 : 0) * 1000));
  if (isStopped()) timer.countdown("pause");
}

function take(news) {
  if (news.reload) return isLeaving() || location.reload();
  state = news.lab_is_away ? { ...state, ...news } : news;
  const isThisPage = news.page_index === first.page_index;
  setTimer(isThisPage ? news.seconds_left : null);
  draw();
  const chat = document.getElementById("llm-chat");
  if (chat && isThisPage) Object.assign(chat, { textContent: news.chat, hidden: !news.chat });
  if (heldForm && !isStopped()) sendHeldForm();
  // Another tab of the same person may have had the correction already.
  else if (form && isThisPage && (news.may_be_untrue || news.told !== data.told)) correct();
}

// Only a page that would now read differently is loaded again. With `llm_again`, the server sends
// what the app drew before, unless the app's own words about the others have changed.
async function correct() {
  const again = `${location.pathname}?llm_again=1`;
  const answer = await fetch(again).catch(() => null);
  if (!answer?.ok || answer.redirected) return;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (page.getElementById("llm-watch")?.dataset.told === data.told || isLeaving()) return;
  keepUnsent(form);
  leftAt = Date.now();
  location.replace(document.getElementById("otree-live") ? location.pathname : again);
}

function sendHeldForm() {
  const { submitter } = heldForm;
  heldForm = null;
  if (submitter?.name) hiddenInput(form, submitter.name, submitter.value);
  leftAt = Date.now();
  HTMLFormElement.prototype.submit.call(form);
}

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  socket = new WebSocket(`${scheme}://${location.host}${data.socket}`);
  socket.onmessage = ({ data: text }) => {
    isCutOff = false;
    take(JSON.parse(text));
  };
  socket.onclose = async () => {
    // A network that lets no socket through must not keep a form from being sent.
    const health = await fetch("/llm_bots/health").catch(() => null);
    if (!isLeaving()) {
      isCutOff = !health?.ok;
      if (isCutOff) setTimer(null);
      else if (heldForm && !isStopped()) sendHeldForm();
      draw();
    }
    await sleep(1000);
    connect();
  };
}

if (form) {
  if (location.search.includes("llm_again")) history.replaceState(null, "", location.pathname);
  restore(form, data.posted === "1");
  if (data.answers) fillIn(form, JSON.parse(data.answers));
  hiddenInput(form, "llm_told", data.told);
  window.addEventListener("submit", (event) => {
    if (event.target !== form || event.defaultPrevented || form.hasAttribute("action")) return;
    keepSent(form, event.submitter);
    if (isStopped()) {
      event.preventDefault();
      heldForm = { submitter: event.submitter };
      draw();
    } else {
      leftAt = Date.now();
    }
  });
}

// That the page was touched is all that is noted, never how.
const idle = form && hiddenInput(form, "llm_idle", "1");
for (const name of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  window.addEventListener(name, () => {
    if (idle) idle.value = "";
    if (state.is_idle && tell({})) state = { ...state, is_idle: false };
  }, { passive: true });
}

window.addEventListener("beforeunload", () => (leftAt = Date.now()));
draw();
window.jQuery?.(() => setTimeout(() => isStopped() && setTimer(null)));
connect();
