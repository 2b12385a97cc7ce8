// The experimenter's console. Everything from the server is set as text, never as HTML.

import { figure } from "./charts.js";
import { arrange, button, dollars, seatNumbered, showSeats } from "./console_seats.js";
import { ask, byId, counted, element, getJson, setText, show, sleep } from "./dom.js";

const REFRESH_MS = 2500;
const session = byId("console").dataset.session;
const controls = byId("controls");
const title = document.title;
const clockTime = (seconds) => new Date(seconds * 1000).toLocaleTimeString([], { timeStyle: "short" });
let isFirstState = true;
let drawnCharts = "";

function showCalls(calls, seats) {
  const callBox = ({ seat, text, at }) => {
    const { label } = seats[seat - 1];
    const words = `P${seat}${label ? ` (${label})` : ""} called you at ${clockTime(at)}${text ? `: “${text}”` : "."} `;
    const buttons = [button(seat, "message", "Reply"), " ", button(seat, "page", "See page"), " ", button(seat, "close_call", "Dealt with")];
    return element("div", { id: `call-${seat}-${at}`, class: "alert alert-warning" }, words, ...buttons);
  };
  arrange(byId("calls"), calls.map((call) => byId(`call-${call.seat}-${call.at}`) ?? callBox(call)));
}

function summary({ seats, totals, in_lobby, outage_seconds }) {
  const people = seats.filter((seat) => !seat.model);
  const finished = (some) => some.filter((seat) => seat.state === "finished").length;
  const arrived = people.filter((seat) => seat.has_come).length;
  const endings = new Map([["finished", 0]]);
  for (const { ending } of people) if (ending) endings.set(ending, (endings.get(ending) ?? 0) + 1);
  const ended = [...endings].map(([ending, count]) => `${count} ${ending.replace("_", " ")}`).join(", ");
  const unpriced = totals.calls - totals.priced;
  const cost = (totals.priced ? dollars(totals.cost_usd) : "no known cost") + (unpriced ? ` (${counted(unpriced, "call")} unpriced)` : "");
  return [
    people.length && `${arrived} of ${counted(people.length, "person", "people")} arrived, ${ended}.`,
    people.length < seats.length && `${counted(seats.length - people.length, "machine")}, ${finished(seats) - finished(people)} finished.`,
    in_lobby && `${in_lobby} in the lobby.`,
    totals.calls && `${counted(totals.calls, "model call")}, ${counted(totals.input_tokens + totals.output_tokens, "token")}, ${cost}.`,
    outage_seconds && `The clocks stood still for ${outage_seconds} s of outages.`,
  ].filter(Boolean).join(" ");
}

function showState(state) {
  const { alerts, calls, messages, seats, caps, charts, default_model, is_paused } = state;
  const pause = byId("pause-session");
  setText(pause, is_paused ? "Resume the session" : "Pause the session");
  pause.dataset.action = is_paused ? "resume_session" : "pause_session";
  const needsYou = alerts.length + calls.length > 0;
  const isOver = seats.every((seat) => seat.state === "finished");
  show("all-well", needsYou ? "" : isOver ? "Everyone has finished. Go on to the tabs Payments and Results." : "Nothing needs your attention.");
  show("alerts", alerts.join("\n"));
  showCalls(calls, seats);
  document.title = (needsYou ? "(!) " : "") + title;
  show("totals", summary(state));
  if (isFirstState) {
    for (const [name, value] of Object.entries({ ...caps, model: default_model })) {
      controls.elements[name].value = value;
    }
    isFirstState = false;
  }
  // What mends a paused or holding seat is in there.
  if (/^(Paused|Holding)/m.test(alerts.join("\n"))) controls.querySelector("details").open = true;
  byId("sent").hidden = !messages.length;
  const sent = ([at, text, count, seat]) => element("li", {}, `${clockTime(at)}, to ${count > 1 ? `${count} people` : `P${seat}`}: ${text}`);
  byId("sent-list").replaceChildren(...messages.map(sent));
  showSeats(state);
  if (drawnCharts === JSON.stringify(charts)) return;
  drawnCharts = JSON.stringify(charts);
  byId("charts").replaceChildren(...(charts.length ? charts.map(figure) : ["They appear with the first decisions."]));
}

async function showPage() {
  const { html, note } = await getJson(`/llm_bots/console/${session}/seat/${byId("page").dataset.seat}/page`);
  setText(byId("page-note"), note);
  byId("page-frame").hidden = !html;
  if (byId("page-frame").srcdoc !== html) byId("page-frame").srcdoc = html;
}

async function refresh() {
  try {
    showState(await getJson(`/llm_bots/console/${session}/state`));
    if (byId("page").open) await showPage();
  } catch {
    const health = await getJson("/llm_bots/health").catch(() => null);
    const why = health?.problems.join(" ") || "The lab does not answer, or you are logged out.";
    show("all-well", "");
    show("alerts", `${why} What you see is out of date.`);
    document.title = `(!) ${title}`;
  }
}

function openDialog(id, seat, heading) {
  // A draft is for the one it was written to.
  if (id === "message" && byId(id).dataset.seat !== seat) byId("message-text").value = "";
  byId(id).dataset.seat = seat;
  setText(byId(`${id}-title`), heading);
  setText(byId("message-problem"), "");
  byId("page-frame").hidden = true;
  byId(id).showModal();
  if (id === "page") refresh();
}

function handoverQuestion(number, model) {
  if (number === "all") return `Give every machine's seat to ${model}?`;
  const { kind, could_return, has_come, ending } = seatNumbered(number);
  const question = `Give P${number} to ${model}?`;
  if (kind !== "human" || could_return) return question;
  const why = !has_come ? "Nobody has come to this seat" : ending ? "This person's part has ended" : "This person is still on the first page";
  return `${question}\n\nThis cannot be undone. ${why}, so the seat cannot be handed back.`;
}

byId("console").addEventListener("click", async ({ target }) => {
  if ("close" in target.dataset) target.closest("dialog").close();
  const { action, seat = "" } = target.dataset;
  if (!action) return;
  if (action === "page") return openDialog("page", seat, `The page of P${seat}`);
  if (action === "message") return openDialog("message", seat, `Message to ${seat === "all" ? "all people" : `P${seat}`}`);
  const fields = { ...Object.fromEntries(new FormData(controls)), action, seat };
  if (action === "model" && !confirm(handoverQuestion(seat, fields.model))) return;
  if (action === "advance") {
    fields.page_index = target.closest("tr").dataset.pageIndex;
    if (!confirm(`Move P${seat} past its page? A decision there is recorded as missing.`)) return;
  }
  show("problem", (await ask(session, fields)).error ?? "");
  refresh();
});

byId("message").addEventListener("submit", async (event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  const { error = "" } = await ask(session, { action: "message", seat: byId("message").dataset.seat, text: byId("message-text").value });
  event.submitter.disabled = false;
  setText(byId("message-problem"), error);
  if (error) return;
  byId("message-text").value = "";
  byId("message").close();
  refresh();
});

for (;;) {
  await refresh();
  await sleep(REFRESH_MS);
}
