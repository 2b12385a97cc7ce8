// Says under a group's chat when another member is typing. What they type is never sent.

import { byId, element, setText } from "./dom.js";

const TELL_MS = 2500;

/** `tell(note)` sends to the lab. Gives the function that shows who is typing. */
export function addTypingLine(tell) {
  const chats = document.querySelectorAll(".otree-chat");
  // With several chats, it would give away what passes in another.
  if (!byId("llm-chat") || chats.length !== 1) return () => {};
  const [log, input] = chats[0].querySelectorAll(".otree-chat__messages, .otree-chat__input");
  const line = element("p", { id: "llm-typing" });
  log.after(line);
  chats[0].after(byId("llm-chat"));
  let toldAt = 0;
  input.addEventListener("input", () => {
    if (Date.now() - toldAt > TELL_MS && tell({ typing: true })) toldAt = Date.now();
  });
  new MutationObserver(() => setText(line, "")).observe(log, { childList: true });
  return (words) => setText(line, words);
}
