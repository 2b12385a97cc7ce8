// Fills the box of advice, replies or delegation. It never touches the page's own form.

const { mode, address } = document.getElementById("llm-help").dataset;
const [rows, text, send, note] = ["rows", "text", "send", "note"].map((id) => document.getElementById(`llm-help-${id}`));
const WORDS = {
  advice: { wanted: "The suggestion is on its way. You need not wait for it.", failed: "No suggestion has come. Please decide without one." },
  chat: { wanted: "The reply is on its way. You need not wait for it.", failed: "No reply has come. This question is not counted." },
  delegate: { wanted: "It is deciding. Until it has, you can still decide yourself.", failed: "It made no decision. Please decide yourself.", given: "It has chosen." },
}[mode];
let isAwaited = true;
let isSending = false;
let mustWait = false;

const line = (tag, words) => Object.assign(document.createElement(tag), { textContent: words, className: "d-block mb-1 text-break" });

function lines({ state, asked, answer, reason }) {
  const first = asked && mode === "chat" ? [line("em", `You: ${asked}`)] : [];
  if (WORDS[state]) return [...first, line("span", WORDS[state])];
  if (mode === "chat") return [...first, line("span", answer.reply)];
  const shown = (value) => ({ true: "Yes", false: "No", null: "Leave it empty" })[JSON.stringify(value)] ?? value;
  return [...Object.entries(answer).map(([label, value]) => line("strong", `${label} → ${shown(value)}`)), line("span", reason)];
}

function enable() {
  if (send) send.disabled = isSending || mustWait;
}

async function load(options) {
  const state = await fetch(address, options).then((answer) => answer.json()).catch(() => null);
  if (state?.error) note.textContent = state.error;
  else if (options && !state?.rows && !state?.is_over) note.textContent = "The lab could not be reached. Please try again.";
  if (state?.is_over) isAwaited = false;
  if (!state?.rows) return false;
  isAwaited = state.rows.some((row) => row.state === "wanted");
  const drawn = state.rows.flatMap(lines);
  if (drawn.map((each) => each.textContent).join("") !== rows.textContent) rows.replaceChildren(...drawn);
  mustWait = isAwaited || state.left <= 0;
  enable();
  if (note) note.textContent = mode === "chat" ? `Questions left: ${state.left}` : "";
  return true;
}

send?.addEventListener("click", async () => {
  isSending = true;
  enable();
  const hasArrived = await load({ method: "POST", body: text?.value ?? "" });
  // Instructions stay, since a delegate may have to be asked again.
  if (hasArrived && mode === "chat") text.value = "";
  isSending = false;
  enable();
});
for (;;) {
  // Only while it is in view, since the server notes the moment at which an answer is shown.
  if (isAwaited && !document.hidden) await load();
  await new Promise((resolve) => setTimeout(resolve, 1000));
}
