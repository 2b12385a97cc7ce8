// The console's table of seats, by group.

import { byId, counted, element, setText } from "./dom.js";

const AT_A_TIME = 100;
const session = byId("console").dataset.session;
const rows = new Map();
const bodies = new Map();
let limit = AT_A_TIME;
let last = { seats: [], calls: [] };

export const dollars = (amount) => `$${amount.toFixed(4)}`;

export const seatNumbered = (number) => last.seats.find((seat) => seat.number === Number(number));

export function button(seat, action, words) {
  return element("button", { type: "button", class: "btn btn-sm btn-outline-secondary", "data-action": action, "data-seat": seat }, words);
}

function actionsFor(seat) {
  const always = [["page", "See page"], ...(seat.kind === "human" ? [["message", "Message"]] : [])];
  if (seat.state === "finished") return always;
  const canMoveOn = !["waiting", "waits for a person"].includes(seat.state);
  const moveOn = canMoveOn ? [["advance", "Move on"]] : [];
  if (seat.kind === "human") return [...always, ["add_time", "Add time"], ["model", "Hand to model"], ...moveOn];
  const isAtPlay = ["waiting", "deciding"].includes(seat.state);
  return [
    ...always,
    ...(isAtPlay ? [["pause", "Pause"]] : []),
    ...(isAtPlay || seat.state === "paused" ? [["retry", "Retry"]] : []),
    ...(seat.state === "waits for its person" ? [["retry", "Play on"]] : []),
    ["model", "Change model"],
    ...(seat.can_hand_back ? [["hand_back", "Hand back"]] : []),
    ...moveOn,
  ];
}

/** Puts these children in this order, and leaves alone those that are in place, which keep the focus. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => parent.children[index] === child || parent.insertBefore(child, parent.children[index] ?? null));
}

function newRow(number) {
  const link = element("a", { href: `/llm_bots/console/${session}/seat/${number}` }, `P${number}`);
  const cells = Array.from({ length: 7 }, () => element("td"));
  cells[0].append(element("span"));
  cells[5].className = "error";
  return element("tr", { id: `seat-${number}` }, element("th", { scope: "row" }, link, " ", element("small", { class: "fw-normal" })), ...cells);
}

/** WaitForTraders is "Wait for traders". */
const pageInWords = (name) => name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

/** A person's ending is the payment list's. The server may have opened a seat that nobody came to. */
function stateInWords({ state, ending, model, has_come }) {
  const words = ending?.replace("_", " ");
  if (model) return words ? `${state} (${words})` : state;
  if (!ending) return has_come ? state : "not arrived";
  return state === "finished" || !has_come ? words : `${state} (${words})`;
}

// Rows change in place, so that a button keeps the focus and a click is never lost.
function rowOf(seat, isCalling) {
  if (!rows.has(seat.number)) rows.set(seat.number, newRow(seat.number));
  const row = rows.get(seat.number);
  const [name, who, ...cells] = row.cells;
  row.className = seat.state === "paused" ? "table-danger" : isCalling ? "table-warning" : "";
  row.dataset.pageIndex = seat.page_index;
  setText(name.lastChild, [seat.label, seat.role].filter(Boolean).join(", "));
  who.firstChild.className = `llm-chip ${seat.model ? "llm-machine" : "llm-person"}`;
  setText(who.firstChild, (seat.model || "a person") + (seat.replaces ? ` (replaces: ${seat.replaces})` : ""));
  who.title = seat.model;
  const cost = seat.cost_usd === null ? "unknown" : dollars(seat.cost_usd);
  [
    stateInWords(seat) + (isCalling ? ", calls you" : ""),
    seat.state === "finished" ? "" : [seat.progress, pageInWords(seat.page_name)].filter(Boolean).join(" · "),
    seat.seconds === null ? "" : `${seat.seconds} s`,
    seat.tokens === null ? "" : `${cost}, ${counted(seat.tokens, "token")}`,
    seat.error,
  ].forEach((text, column) => setText(cells[column], text));
  const had = [...cells[5].children];
  arrange(cells[5], actionsFor(seat).map(([action, words]) => had.find((old) => old.textContent === words) ?? button(seat.number, action, words)));
  return row;
}

function bodyOf(group, members, calling) {
  if (!bodies.has(group)) bodies.set(group, element("tbody", {}, element("tr", {}, element("th", { scope: "rowgroup", colspan: 8 }, `Group ${group}`))));
  const body = bodies.get(group);
  arrange(body, [body.firstChild, ...members.map((seat) => rowOf(seat, calling.has(seat.number)))]);
  return body;
}

function isWanted(seat, calling) {
  const sought = byId("find").value.trim().toLowerCase();
  const names = [`p${seat.number}`, `${seat.number}`, `group ${seat.group}`];
  const isFound = names.includes(sought) || (!/^(p|group )?\d+$/.test(sought) && `${seat.label} ${seat.model} ${seat.role}`.toLowerCase().includes(sought));
  const isInTrouble = Boolean(seat.error) || ["paused", "away"].includes(seat.state) || calling.has(seat.number);
  return isFound && { all: true, people: !seat.model || seat.replaces, playing: seat.state !== "finished", trouble: isInTrouble }[byId("filter").value];
}

export function showSeats({ seats, calls } = last) {
  last = { seats, calls };
  const calling = new Set(calls.map((call) => call.seat));
  const wanted = seats.filter((seat) => isWanted(seat, calling)).sort((a, b) => a.group - b.group || a.number - b.number);
  const groups = new Map();
  for (const seat of wanted.slice(0, limit)) groups.set(seat.group, [...(groups.get(seat.group) ?? []), seat]);
  arrange(byId("seats"), [byId("seats").tHead, ...[...groups].map(([group, members]) => bodyOf(group, members, calling))]);
  setText(byId("shown"), `Showing ${Math.min(limit, wanted.length)} of ${counted(seats.length, "seat")}.`);
  byId("more").hidden = wanted.length <= limit;
}

for (const id of ["find", "filter"]) byId(id).addEventListener("input", () => showSeats());
byId("more").addEventListener("click", () => {
  limit *= 2;
  showSeats();
});
