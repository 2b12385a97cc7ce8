// A web worker's timers would run in real time, so its script runs in the page, on the page's clock.

class WorkerInThePage extends EventTarget {
  #hasEnded = false;
  #scope = new EventTarget();
  #started;

  constructor(address, options) {
    super();
    if (options?.type === "module") lacks.add("worker");
    const scope = this.#scope;
    const timed = (set) => (callback, ...rest) => {
      const id = set((...args) => (this.#hasEnded ? clearTimeout(id) : callback(...args)), ...rest);
      return id;
    };
    Object.assign(scope, {
      self: scope,
      onmessage: null,
      addEventListener: scope.addEventListener.bind(scope),
      dispatchEvent: scope.dispatchEvent.bind(scope),
      postMessage: (data) => this.#pass(this, data),
      close: () => this.terminate(),
      importScripts: () => void lacks.add("worker"),
      setTimeout: timed(setTimeout),
      setInterval: timed(setInterval),
      clearTimeout,
      clearInterval,
      performance,
    });
    this.#started = fetch(address)
      .then((response) => response.text())
      .then((source) => void Function("self", `with (self) {${source}\n}`)(scope))
      .catch(reportError);
    waitFor(this.#started);
  }

  #pass(target, data) {
    const event = new MessageEvent("message", { data });
    this.#started.then(() => this.#hasEnded || emit(target, event)).catch(reportError);
  }

  postMessage(data) {
    this.#pass(this.#scope, data);
  }

  terminate() {
    this.#hasEnded = true;
  }
}

if (start.rules > 1) window.Worker = WorkerInThePage;
