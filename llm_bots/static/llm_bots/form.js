// The form that creates a session. The server checks each entry, and oTree's socket creates it.

import { ask, byId, counted, element, getJson, setText, show } from "./dom.js";
import { buildFields, typedValues } from "./form_fields.js";
import { clearPreview, preview } from "./form_preview.js";

const TYPING_MS = 400;
const form = byId("form");
const [people, machines, total] = [byId("people"), byId("machines"), form.elements.num_participants];
const [chosen, placement, create] = [byId("session_config"), byId("placement"), byId("btn-create-session")];
const draftKey = `llm-form ${location.pathname}${location.search}`;
const like = new URLSearchParams(location.search).get("like") ?? "";
const { configs, earlier, keys, keys_problem } = await getJson(`/llm_bots/form?like=${encodeURIComponent(like)}`);

/** What has been typed for each config, so that a look at another one loses nothing. */
const drafts = JSON.parse(sessionStorage.getItem(draftKey)) ?? { byConfig: {} };
let hidden = [];
let countsProblem = "";
/** Under a rule that goes by roles or groups: the people and machines of the last rehearsal. */
let proportion = null;
let timer = null;
let latest = 0;
/** The preview and the session share it where no seed is typed, and so get the same draws. */
const drawSeed = () => String(Math.floor(Math.random() * 1e9));
let seed = drawSeed();

const rule = () => byId("setting-llm_seats");
const goesByGroups = () => placement.value === "rule" && /^\s*(role|per-group)/i.test(rule().value);
const count = (input) => (/^\s*\d{1,6}\s*$/.test(input.value) ? Number(input.value) : NaN);

function entries() {
  const settings = typedValues();
  if (!settings.seed?.trim()) settings.seed = seed;
  return { session_config: chosen.value, num_participants: total.value, llm_settings: JSON.stringify(settings) };
}

function load(name, { values = {}, size = configs[name].size } = {}) {
  chosen.value = name;
  buildFields(name, configs[name].fields, values);
  addModelTools(configs[name]);
  for (const about of form.querySelectorAll("[data-about]")) about.hidden = about.dataset.about !== name;
  total.value = size;
  people.value = machines.value = countsProblem = "";
  proportion = null;
  const kind = rule().value.trim().toLowerCase().split(":")[0];
  placement.value = { none: "spread", all: "spread", spread: "spread", share: "share" }[kind] ?? "rule";
  people.disabled = machines.disabled = goesByGroups();
  return check();
}

function addModelTools({ rules, default_model }) {
  const input = byId("setting-llm_model");
  const withKey = Object.keys(keys).filter((name) => keys[name][1]);
  const without = Object.keys(keys).filter((name) => !keys[name][1]);
  const used = earlier.map(({ values }) => values.llm_model).filter((model) => model && !model.includes("baseline:"));
  const options = new Set([default_model, ...used, ...withKey.map((name) => `${name}:`), ...rules]);
  input.placeholder = default_model;
  input.setAttribute("list", "models");
  const button = element("button", { type: "button", class: "btn btn-sm btn-outline-primary" }, "Check the model");
  const result = element("p", { id: "model-check", role: "status" });
  button.addEventListener("click", async () => {
    result.className = "";
    result.textContent = "Checking…";
    const { text, error } = await ask("form/model", entries());
    result.className = error ? "llm-error" : "";
    result.textContent = error ?? text;
  });
  input.addEventListener("input", () => result.replaceChildren());
  byId("field-llm_model").append(
    element("datalist", { id: "models" }, ...[...options].map((value) => element("option", { value }))),
    element("p", { id: "keys", class: "llm-help" }, keys_problem || (withKey.length ? `A key is in place for: ${withKey.join(", ")}.` : "No provider has a key.")),
    element("details", { class: "llm-help" }, element("summary", {}, "Providers without a key"),
      "To use one, write its variable into the file .env, as NAME=your-key, and load this page again: ",
      without.map((name) => `${name} (${keys[name][0]})`).join(", ")),
    element("p", { class: "llm-help" }, button, " It makes one short, paid call to each model."),
    result,
  );
}

/** Brings the other two counts, and the rule, into line with the one that has been typed. */
function recount(typed) {
  countsProblem = "";
  if (typed === total) {
    if (placement.value === "rule" || rule().value === "all" || Number.isNaN(count(total))) return;
    machines.value = Math.min(count(machines) || 0, count(total));
    people.value = count(total) - count(machines);
  } else if (goesByGroups()) {
    const [own, other] = typed === people ? ["people", "machines"] : ["machines", "people"];
    const follows = (count(typed) * proportion[other]) / proportion[own];
    if (!Number.isInteger(follows)) {
      countsProblem = `${rule().value} seats ${counted(proportion.machines, "machine")} with ${counted(proportion.people, "person", "people")}. Keep that proportion, or choose another way for the machines to sit.`;
      return;
    }
    byId(other).value = follows;
  } else if (placement.value === "rule") {
    placement.value = "spread";
  }
  const size = count(people) + count(machines);
  if (Number.isNaN(size)) {
    countsProblem = "Give the people and the machines as whole numbers, 0 or more.";
    return;
  }
  total.value = size;
  if (placement.value === "rule") return;
  const some = placement.value === "share" ? `share:${+(count(machines) / size).toFixed(6)}` : `spread:${count(machines)}`;
  rule().value = !count(machines) ? "none" : !count(people) ? "all" : some;
}

function takeCounts(numMachines) {
  machines.value = numMachines;
  people.value = count(total) - numMachines;
}

function mark(errors) {
  const problem = countsProblem || errors.num_participants || "";
  setText(byId("counts-error"), problem && !countsProblem ? `People and machines together: ${problem}` : problem);
  total.setAttribute("aria-invalid", Boolean(problem));
  for (const input of form.querySelectorAll("[data-setting]")) {
    const name = input.dataset.setting;
    const isHidden = name === "llm_seats" ? placement.value !== "rule" : hidden.includes(name);
    setText(byId(`${input.id}-error`), errors[name] ?? "");
    input.setAttribute("aria-invalid", name in errors);
    byId(`field-${name}`).hidden = isHidden && !(name in errors) && input !== document.activeElement;
    if (name in errors) input.closest("details")?.setAttribute("open", "");
  }
  for (const group of byId("groups").children) group.hidden = !group.querySelector(".llm-field:not([hidden])");
  people.disabled = machines.disabled = goesByGroups() && !proportion;
  show("create-session-error", errors[""] ?? "");
}

/** Marks an error from the rehearsal or the creation beside the field that it names. */
function markNamed(error) {
  const [, name, problem] = error.match(/(\w+)=(?:'.*?'|\S*?): (.+)/s) ?? [];
  const isField = name === "num_participants" || byId(`setting-${name}`);
  mark({ "": error, ...(isField ? { [name]: problem } : {}) });
}

/** Gives whether all is well. */
async function check({ rehearse = true } = {}) {
  clearTimeout(timer);
  const mine = ++latest;
  drafts.chosen = chosen.value;
  drafts.byConfig[chosen.value] = { values: typedValues(), size: total.value };
  sessionStorage.setItem(draftKey, JSON.stringify(drafts));
  const answer = await ask("form/check", entries());
  if (mine !== latest) return false;
  const errors = answer.errors ?? { "": answer.error };
  hidden = answer.hidden ?? hidden;
  if (!countsProblem && answer.machines != null) takeCounts(answer.machines);
  mark(errors);
  if (countsProblem || Object.keys(errors).length) {
    clearPreview("Correct what is marked, and the preview follows.");
    return false;
  }
  if (rehearse) {
    preview(entries(), ({ seating, error }) => {
      if (error && /^\w+=/.test(error)) markNamed(error);
      if (!seating) return;
      proportion = seating;
      takeCounts(seating.machines);
      people.disabled = machines.disabled = false;
    });
  }
  return true;
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target === chosen) return load(chosen.value, drafts.byConfig[chosen.value]);
  if (target.id === "earlier") return useEarlier();
  if (target === rule()) [proportion, countsProblem] = [null, ""];
  if ([people, machines, total].includes(target)) recount(target);
  if (target === placement && placement.value !== "rule") recount(machines);
  latest++;
  clearPreview("");
  clearTimeout(timer);
  timer = setTimeout(check, TYPING_MS);
});

function useEarlier() {
  const session = earlier.find(({ code }) => code === byId("earlier").value);
  return load(session?.config ?? chosen.value, session);
}

const socket = makeReconnectingWebSocket("/create_session");
let isCreating = false;

function setCreating(words) {
  create.disabled = isCreating = Boolean(words);
  setText(byId("create-session-progress"), words);
}

create.addEventListener("click", async () => {
  setCreating("Creating the session…");
  if (!(await check({ rehearse: false }))) {
    setCreating("");
    if (byId("create-session-error").hidden) show("create-session-error", "No session was created. Correct what is marked.");
    return form.querySelector("[aria-invalid=true]")?.focus();
  }
  const { room_name, is_mturk } = Object.fromEntries(new FormData(form));
  socket.send(JSON.stringify({ ...entries(), room_name, is_mturk }));
});

// oTree sends these to every open form, whoever has pressed its button.
socket.onmessage = ({ data }) => {
  const { progress, session_url, error, traceback = "", validation_errors } = JSON.parse(data);
  if (!isCreating) return;
  if (progress) return setCreating(progress);
  if (session_url) sessionStorage.removeItem(draftKey);
  if (session_url) return location.assign(session_url);
  setCreating("");
  markNamed(error ?? JSON.stringify(validation_errors));
  // The server has escaped it for oTree's own form.
  const lines = new DOMParser().parseFromString(traceback, "text/html").body.textContent;
  if (lines.trim()) byId("create-session-error").append(element("pre", { tabindex: 0 }, lines));
  form.querySelector("[aria-invalid=true]")?.focus();
};
window.addEventListener("pageshow", ({ persisted }) => {
  setCreating("");
  if (!persisted) return;
  seed = drawSeed(); // after Back, or the next session would repeat the last one's draws
  check();
});

for (const { code, label, created_at, config, size } of earlier) {
  const day = new Date(created_at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  byId("earlier").add(new Option(`${day}: ${config}, ${counted(size, "seat")} (${label || code})`, code, false, code === like));
}
byId("earlier-field").hidden = !earlier.length;
await (drafts.chosen in configs ? load(drafts.chosen, drafts.byConfig[drafts.chosen]) : useEarlier());
// Only now, or what is typed first would be overwritten, and a click would go unheard.
byId("form-loading").remove();
form.hidden = false;
