// A web worker's timers would run in real time, so its script runs in the page, on the page's clock.

function deliver(target, data) {
  const event = new MessageEvent("message", { data });
  target.dispatchEvent(event);
  target.onmessage?.(event);
}

class WorkerInThePage extends EventTarget {
  #hasEnded = false;
  #scope;
  #started;

  constructor(address, options) {
    super();
    if (options?.type === "module") lacks.add("worker");
    const inside = new EventTarget();
    const timed = (set) => (callback, ...rest) => {
      const id = set((...args) => (this.#hasEnded ? clearTimeout(id) : callback(...args)), ...rest);
      return id;
    };
    const own = Object.assign(inside, {
      onmessage: null,
      addEventListener: inside.addEventListener.bind(inside),
      dispatchEvent: inside.dispatchEvent.bind(inside),
      postMessage: (data) => this.#pass(this, data),
      close: () => this.terminate(),
      importScripts: () => void lacks.add("worker"),
      setTimeout: timed(setTimeout),
      setInterval: timed(setInterval),
      clearTimeout,
      clearInterval,
      performance,
    });
    this.#scope = Object.assign(own, { self: own });
    this.#started = fetch(address)
      .then((response) => response.text())
      .then((source) => void Function("self", `with (self) {${source}\n}`)(own))
      .catch(reportError);
    waitFor(this.#started);
  }

  #pass(target, data) {
    this.#started.then(() => this.#hasEnded || deliver(target, data)).catch(reportError);
  }

  postMessage(data) {
    this.#pass(this.#scope, data);
  }

  terminate() {
    this.#hasEnded = true;
  }
}

if (start.rules > 1) window.Worker = WorkerInThePage;
