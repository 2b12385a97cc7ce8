// A room's links, ready to copy, and the desks that have opened theirs.

import { byId, element, getJson, sleep } from "./dom.js";

const address = byId("lab-address");
const { pathname } = new URL(byId("room-links").dataset.roomUrl);

function listLinks() {
  // Behind a proxy, only the browser knows that the lab is reached by https.
  const origin = `${location.protocol}//${address.value.trim().replace(/^https?:\/\/|\/+$/g, "")}`;
  byId("only-here").hidden = !/\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:|$)/.test(origin);
  for (const box of document.querySelectorAll("#room-links textarea")) {
    box.value = box.defaultValue.replaceAll(/^https?:\/\/[^/]+/gm, () => origin).trim();
  }
  if (!byId("desks")) return;
  const room = origin + pathname;
  const count = Math.min(1000, Math.max(1, Math.floor(byId("desks").value) || 1));
  byId("desk-links").value = Array.from({ length: count }, (_, n) => `${room}?participant_label=PC${n + 1}`).join("\n");
  byId("prolific-link").value = `${room}?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}`;
}

address.value = location.host;
listLinks();
byId("room-links").addEventListener("input", listLinks);
byId("use-name").addEventListener("click", () => {
  address.value = [byId("llm-admin").dataset.host, location.port].filter(Boolean).join(":");
  address.focus();
  listLinks();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  const words = button.textContent;
  button.addEventListener("click", async () => {
    byId(button.dataset.copy).select();
    // navigator.clipboard exists only under https, which a lab's own network lacks.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
    await sleep(2000);
    button.textContent = words;
  });
}

const present = byId("present-desks");
for (let shown; ; await sleep(2000)) {
  const { labels } = await getJson(`/llm_bots/desks?room=${present.dataset.room}`).catch(() => ({}));
  const now = JSON.stringify(labels ?? null);
  if (now === shown) continue;
  shown = now;
  const chips = labels?.map((label) => element("span", { class: "llm-chip llm-person" }, label));
  present.replaceChildren(...(chips?.length ? chips : [chips ? "None." : "The lab does not answer, or you are logged out."]));
}
