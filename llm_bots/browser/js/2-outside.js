// Stands in for all that lies outside the page: chance, storage, the server and pop-up boxes.

// A counter run through a 32-bit hash.
let draws = start.seed;
Math.random = () => {
  let bits = (draws = (draws + 0x9e3779b9) | 0);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
};
crypto.getRandomValues = (numbers) => {
  const bytes = new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength);
  bytes.forEach((_, place) => (bytes[place] = Math.random() * 256));
  return numbers;
};

const cookies = () => document.cookie.split("; ").filter(Boolean);
const storage = () => ({
  local: { ...localStorage },
  session: { ...sessionStorage },
  cookies: cookies(),
  name: window.name,
});

if (window === top) {
  for (const [store, kept] of [
    [localStorage, start.storage.local],
    [sessionStorage, start.storage.session],
  ]) {
    store.clear();
    for (const [key, value] of Object.entries(kept ?? {})) store.setItem(key, value);
  }
  for (const cookie of start.storage.cookies ?? []) document.cookie = `${cookie}; path=/`;
  window.name = start.storage.name ?? "";
}

/** What the lab is still to be told. */
const report = { sent: [], notices: [], isRefused: false, reloads: false, callsOut: false };
const MOST_MESSAGES = 1000;
const liveSockets = new Set();

/** Whether a connection is to another server, which the page then lacks. */
function leadsElsewhere(url) {
  const isElsewhere = new URL(url, location.href).host !== location.host;
  report.callsOut ||= isElsewhere;
  return isElsewhere;
}

window.EventSource = new Proxy(EventSource, {
  construct: (kind, args) => (leadsElsewhere(args[0]), Reflect.construct(kind, args)),
});

/** To the listeners of a stand-in, and to its `on…` handler. */
function emit(target, event) {
  target.dispatchEvent(event);
  target[`on${event.type}`]?.(event);
}

// Only the live page's socket carries anything. The lab reads and writes chats by itself.
window.WebSocket = class extends EventTarget {
  static CONNECTING = 0;
  static OPEN = 1;
  static CLOSING = 2;
  static CLOSED = 3;
  readyState = 0;

  constructor(url) {
    super();
    this.url = String(url);
    if (leadsElsewhere(url)) return;
    if (new URL(url, location.href).pathname.startsWith("/live")) liveSockets.add(this);
    setTimeout(() => {
      this.readyState = 1;
      emit(this, new Event("open"));
    });
  }

  send(text) {
    // `liveSend()` sends undefined, which oTree cannot read either.
    if (liveSockets.has(this) && text && report.sent.length < MOST_MESSAGES) report.sent.push(text);
  }

  close() {
    this.readyState = 3;
    liveSockets.delete(this);
  }
};

/** Whether the page reads its socket by other means than `liveRecv`. */
const hasOwnReceiver = () =>
  liveSockets.size > 1 ||
  (typeof liveSocket === "object" &&
    (socketIsOverheard || !/liveRecv !== undefined/.test(liveSocket.onmessage)));
let socketIsOverheard = false;
wrap(EventTarget.prototype, "addEventListener", function (original, type) {
  socketIsOverheard ||= type === "message" && this !== window && !OTREES_FILES.test(callersFile());
  original();
});

function receive(payload) {
  const data = JSON.stringify({ otree_success: true, live_method_payload: payload });
  for (const socket of liveSockets) {
    try {
      emit(socket, new MessageEvent("message", { data }));
    } catch (error) {
      reportError(error);
    }
  }
}

// These would reach the network by ways that the lab does not see.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"])
  delete window[name];

/** The kinds of gap, as page/gaps.py names them, that the page's scripts have met. */
const lacks = new Set();
window.open = () => (lacks.add("link"), null);
for (const [kind, name] of [
  [AudioScheduledSourceNode, "start"],
  [AudioBufferSourceNode, "start"],
  [HTMLMediaElement, "play"],
  [SpeechSynthesis, "speak"],
])
  wrap(kind.prototype, name, function (original) {
    const isInPage = this.isConnected; // and so is a gap by its tag, unless it is ignored
    if (!isInPage) lacks.add("sound");
    return original();
  });

/** Fills in one of the texts of browser/words.py. */
const say = (name, values) => start.words[name].replace(/\{(\w+)\}/g, (_, key) => `${values[key]}`);

function whyInvalid(control) {
  if (control.validity.customError || !start.words.notValid) return control.validationMessage;
  return say(Object.keys(start.words).find((name) => control.validity[name]) ?? "notValid", control);
}

window.alert = (text = "") => void report.notices.push(say("alert", { text }));
const boxes = { hasAsked: false, areCancelled: false };
window.confirm = (text = "") => {
  report.notices.push(say("confirm", { text }));
  boxes.hasAsked = true;
  return !boxes.areCancelled;
};
window.prompt = (text = "") => {
  lacks.add("box");
  report.notices.push(say("prompt", { text }));
  return null;
};

// A form that is really sent gathers its data, and so does `new FormData(form)`.
let posted = null;
let isCopyingForm = false;
window.FormData = new Proxy(FormData, {
  construct(kind, args, target) {
    isCopyingForm = true;
    try {
      return Reflect.construct(kind, args, target);
    } finally {
      isCopyingForm = false;
    }
  },
});
addEventListener(
  "formdata",
  ({ target, formData }) => {
    const isPost = target.getAttribute("method")?.toLowerCase() === "post";
    const action = new URL(target.getAttribute("action") ?? "", location.href);
    if (isPost && !isCopyingForm && action.host === location.host) posted ??= formData;
  },
  true,
);
addEventListener(
  "invalid",
  ({ target }) => {
    // checkValidity() raises this too, and shows a person nothing.
    if (isCheckingQuietly) return;
    const label = target.labels?.[0]?.innerText.trim() || target.name || say("field");
    report.notices.push(say("invalid", { label, reason: whyInvalid(target) }));
    report.isRefused = true;
  },
  true,
);
let isCheckingQuietly = false;
for (const kind of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement])
  wrap(kind.prototype, "checkValidity", (original) => {
    isCheckingQuietly = true;
    const isValid = original();
    isCheckingQuietly = false;
    return isValid;
  });

navigation.addEventListener("navigate", (event) => {
  if (event.destination.sameDocument || event.destination.url.includes(start.nextPageMark)) return;
  report.reloads ||= event.navigationType === "reload";
  event.preventDefault();
});
