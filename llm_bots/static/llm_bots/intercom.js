// A person's button to call the experimenter, and the experimenter's messages to them.
// They are built here, outside oTree's form, so that no model is shown them.

import { element, setText } from "./dom.js";

const button = (words, style) => element("button", { type: "button", class: `btn btn-sm ${style}` }, words);

/** `tell(note)` sends to the lab. Gives the function that shows the page's state. */
export function addIntercom(tell, words) {
  const messages = element("div", { id: "llm-messages", role: "alert" });
  const topic = element("input", { class: "form-control", maxlength: 1000, autocomplete: "off" });
  const [call, cancel] = [button(words.call, "btn-dark"), button(words.cancel, "btn-outline-dark")];
  const summary = element("summary", {}, words.summary);
  const asking = element("details", {}, summary, element("label", {}, words.about, topic), call);
  const status = element("span", { role: "status" });
  document.head.append(element("link", { rel: "stylesheet", href: new URL("intercom.css", import.meta.url) }));
  document.body.prepend(messages);
  document.body.append(element("aside", { id: "llm-call", "aria-label": words.help }, asking, status, " ", cancel));

  const send = (note) => tell(note) || setText(status, words.unreached);
  call.addEventListener("click", () => send({ call: topic.value }));
  topic.addEventListener("keydown", ({ key }) => key === "Enter" && call.click());
  cancel.addEventListener("click", () => send({ cancel: true }));

  function messageBox(text) {
    const close = button(words.close, "btn-outline-dark");
    close.addEventListener("click", () => send({ read: text }));
    return element("div", { class: "alert alert-primary" }, element("p", {}, element("strong", {}, `${words.from} `), text), close);
  }

  let shown = { has_called: null, messages: "" };
  return (state) => {
    if (state.has_called !== shown.has_called) {
      const hadFocus = document.activeElement.closest("#llm-call");
      setText(status, state.has_called ? words.called : "");
      Object.assign(asking, { hidden: state.has_called, open: false });
      cancel.hidden = !state.has_called;
      topic.value = "";
      if (hadFocus) (state.has_called ? cancel : summary).focus();
    }
    if (JSON.stringify(state.messages) !== shown.messages) messages.replaceChildren(...state.messages.map(messageBox));
    shown = { has_called: state.has_called, messages: JSON.stringify(state.messages) };
  };
}
