// Fills the box of advice, replies or delegation. It never touches the page's own form.

const { mode, address } = document.getElementById("llm-help").dataset;
const [rows, text, send, note] = ["rows", "text", "send", "note"].map((id) => document.getElementById(`llm-help-${id}`));
const WORDS = JSON.parse(document.getElementById("llm-help-words").value);
let isAwaited = true;
let isSending = false;
let mustWait = false;

const line = (tag, text) => Object.assign(document.createElement(tag), { textContent: text, className: "d-block mb-1 text-break" });

function lines({ state, asked, answer, lines: chosen, reason }) {
  const first = asked && mode === "chat" ? [line("em", WORDS.asked.replace("{text}", () => asked))] : [];
  if (WORDS[state]) return [...first, line("span", WORDS[state])];
  if (mode === "chat") return [...first, line("span", answer.reply)];
  return [...chosen.map((each) => line("strong", each)), line("span", reason)];
}

function enable() {
  if (send) send.disabled = isSending || mustWait;
}

async function load(options) {
  const state = await fetch(address, options).then((answer) => answer.json()).catch(() => null);
  if (state?.error) note.textContent = state.error;
  else if (options && !state?.rows && !state?.is_over) note.textContent = WORDS.unreached;
  if (state?.is_over) isAwaited = false;
  if (!state?.rows) return false;
  isAwaited = state.rows.some((row) => row.state === "wanted");
  const drawn = state.rows.flatMap(lines);
  if (drawn.map((each) => each.textContent).join("") !== rows.textContent) rows.replaceChildren(...drawn);
  mustWait = isAwaited || state.left <= 0;
  enable();
  if (note) note.textContent = mode === "chat" ? WORDS.left.replace("{count}", state.left) : "";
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
