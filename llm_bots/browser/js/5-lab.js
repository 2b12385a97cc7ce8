// What browser/tab.py calls.

// A state of the screen that lasts this long is one that a person sees.
const GLANCE_MS = 100;
const MOST_NOTICES = 20;
// A change is named by the occasion on which it came, which is the same when a page is played again.
const screenState = { occasion: 0, changes: 0, changedAt: 0 };
const strokes = new WeakMap();
const flat = new WeakSet();

function noteChange() {
  screenState.changes = screenState.occasion;
  screenState.changedAt = clock.now;
}

const isOnTimer = ({ target }) =>
  (target.closest ? target : target.parentElement)?.closest(".otree-timer");
const observer = new MutationObserver((records) => records.every(isOnTimer) || noteChange());
const ANY_CHANGE = { subtree: true, childList: true, attributes: true, characterData: true };
observer.observe(document, ANY_CHANGE);

// A component may close its parts to scripts, but a person sees them.
const { attachShadow } = Element.prototype;
if (start.rules > 1)
  Element.prototype.attachShadow = function (options) {
    const parts = attachShadow.call(this, { ...options, mode: "open" });
    observer.observe(parts, ANY_CHANGE);
    return parts;
  };

for (const [kind, names] of [
  [
    CanvasRenderingContext2D,
    "fill stroke fillRect strokeRect clearRect fillText strokeText drawImage putImageData",
  ],
  [WebGLRenderingContext, "clear drawArrays drawElements"],
  [WebGL2RenderingContext, "clear drawArrays drawElements"],
])
  for (const name of names.split(" "))
    wrap(kind.prototype, name, function (original) {
      strokes.set(this.canvas, (strokes.get(this.canvas) ?? 0) + 1);
      if (kind === CanvasRenderingContext2D) flat.add(this.canvas);
      if (this.canvas.isConnected) noteChange();
      return original();
    });

let lastValues = "";

/** What the controls hold can change with no trace in the document. */
function noteValues() {
  const controls = document.querySelectorAll("input:not([type=hidden]), select, textarea");
  const values = JSON.stringify([...controls].map(valueOf));
  if (values !== lastValues && start.rules > 1) noteChange();
  lastValues = values;
}

/** Style sheets animate in real time, so each animation is put at its end, or at rest. */
function endAnimations() {
  for (const animation of document.getAnimations()) {
    if (isKeptForLater(animation)) continue;
    const ends = Number.isFinite(animation.effect.getComputedTiming().endTime);
    if (ends && animation.playbackRate) animation.finish();
    else animation.cancel();
  }
}

/** Null if anything but its own pixels and a plain ground decides how the canvas looks. */
function pixelsOf(canvas) {
  const style = getComputedStyle(canvas);
  const isAlone = [...canvas.parentElement.children].every(
    (one) => getComputedStyle(one).position !== "absolute",
  );
  const isPlain = style.transform === "none" && style.filter === "none" && style.opacity === "1";
  if (!(isAlone && isPlain && flat.has(canvas))) return null;
  let ground = "#fff";
  for (let one = canvas; one; one = one.parentElement) {
    const { backgroundColor, backgroundImage } = getComputedStyle(one);
    if (backgroundImage !== "none") return null;
    if (isClear(backgroundColor)) continue;
    ground = backgroundColor;
    break;
  }
  const copy = Object.assign(document.createElement("canvas"), {
    width: canvas.offsetWidth,
    height: canvas.offsetHeight,
  });
  const pen = Object.assign(copy.getContext("2d"), { fillStyle: ground });
  pen.fillRect(0, 0, copy.width, copy.height);
  pen.drawImage(canvas, 0, 0, copy.width, copy.height);
  return copy.toDataURL().split(",")[1];
}

function timerWords() {
  const isShown = (one) => one.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return (
    [...document.querySelectorAll(".otree-timer")]
      .find(isShown)
      ?.innerText.trim()
      .replace(/\s+/g, " ") ?? ""
  );
}

let scrolledTo = [0, 0];
let aimedAt = [];
let typedIn = null;

function aimed(place) {
  const { element, path } = aimedAt[place];
  return element?.isConnected ? element : elementAt(path);
}

/** Keeps the mouse from moving a range input to wherever it lands. */
const holdStill = (event) => event.preventDefault();

const lab = {
  /** oTree's page calls it, in place of naming its seconds, just before it starts its timer. */
  pageTimer(seconds) {
    clock.startsPageTimer = true;
    return seconds;
  },

  /** Let time pass. With `seen`, stop at a later state of the screen, before it can go. */
  async run({ until, received, seen = null, timers: most = Infinity }) {
    let fired = 0;
    await letPromisesSettle();
    screenState.occasion += 1;
    // A chart that is drawn anew with each message would be pictured before it has grown.
    window.Highcharts?.setOptions?.({
      chart: { animation: false },
      plotOptions: { series: { animation: false } },
    });
    if (window.Chart?.defaults) window.Chart.defaults.animation = false;
    if (start.rules > 1) document.getAnimations().forEach(isKeptForLater);
    for (const payload of received) {
      receive(payload);
      await letPromisesSettle();
    }
    for (;;) {
      const timer = nextTimer();
      const glanced = screenState.changedAt + GLANCE_MS;
      const next = Math.min(timer?.at ?? Infinity, until);
      if (posted || report.reloads) break;
      if (seen !== null && screenState.changes !== seen && glanced <= next) {
        clock.now = Math.max(clock.now, glanced);
        break;
      }
      if (!timer || timer.at > until || fired === most) {
        clock.now = Math.max(clock.now, until);
        break;
      }
      screenState.occasion += 1;
      fired += 1;
      fire(timer);
      if (!isOtrees(timer)) await letPromisesSettle();
    }
    for (const closed of document.querySelectorAll("details:not([open])"))
      if ((closed.querySelector(":scope > summary") ?? closed).checkVisibility()) {
        closed.removeAttribute("name"); // or it would close the others of its name
        closed.open = true;
      }
    if (start.rules > 1) scrollThrough();
    endAnimations();
    await letPromisesSettle();
    noteValues();
    screenState.occasion += 1;
    const own = nextTimer((timer) => !isOtrees(timer));
    const delayed = nextTimer((timer) => !isOtrees(timer) && !timer.repeats && timer.ms > 1000);
    return {
      now: clock.now,
      timers: fired,
      changes: screenState.changes,
      next_timer: own?.at ?? null,
      next_delay: delayed?.at ?? null,
      sent: report.sent.splice(0),
      notices: [...new Set(report.notices.splice(0))].slice(0, MOST_NOTICES),
      is_refused: [report.isRefused, (report.isRefused = false)][0],
      reloads: report.reloads,
      calls_out: report.callsOut,
      lacks: [...lacks],
      posted: posted && [...posted].filter(([, value]) => typeof value === "string"),
      storage: storage(),
      timer_words: timerWords(),
      hidden: [...document.querySelectorAll("input[type=hidden]")].map(valueOf),
      receives: typeof liveRecv === "function" || hasOwnReceiver(),
    };
  },

  /** A list that is being sorted moves its items by timers. */
  async pause(ms) {
    const until = clock.now + ms;
    for (let timer; (timer = nextTimer()) && timer.at <= until; await letPromisesSettle())
      fire(timer);
    clock.now = until;
    endAnimations();
  },

  /** From now on, boxes that ask are cancelled. */
  cancelBoxes: () => void (boxes.areCancelled = true),
  hasConfirmed: () => boxes.hasAsked,

  box: (place) => aimed(place)?.getBoundingClientRect().toJSON(),

  describe: () => JSON.stringify(describePage()),

  /** Typing can move elements, so all of one step's are found first. */
  aim(paths) {
    aimedAt = paths.map((path) => ({ path, element: elementAt(path) }));
  },

  /** Where to put the mouse, or null if a click there would reach something else. */
  point(place) {
    const control = aimed(place);
    if (control?.matches(BACKDROPS))
      return { x: innerWidth - 30, y: innerHeight / 2, width: 2, height: 2 };
    for (const target of [control, ...(control?.labels ?? [])].filter(Boolean)) {
      target.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      const box = target.getClientRects()[0];
      const hit =
        box && target.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      if (!(hit && target.contains(hit))) continue;
      const watchesMouse = handlersOn(target, HOVERS).length > 0;
      return { ...box.toJSON(), watchesMouse, clicks: needsDoubleClick(target) ? 2 : 1 };
    }
    return null;
  },

  /** Gives how far it has gone. */
  scrollDown(pixels) {
    const before = scrollY;
    scrollBy({ top: pixels, behavior: "instant" });
    return scrollY - before;
  },

  click: (place) =>
    void aimed(place)?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true })),
  holdStill: (isOn) =>
    void (isOn ? addEventListener : removeEventListener)("mousedown", holdStill, true),

  slider: (place) => aimed(place) && sliderOf(aimed(place)),
  focusHandle: (place) => void aimed(place)?.focus(),

  isTicked: (place) => aimed(place)?.checked,
  leave: (place) => void (typedIn = aimed(place))?.blur(),

  /** A key goes to the box in which a person has been typing, unless they have clicked since. */
  focusAgain() {
    if (start.rules > 1 && document.activeElement === document.body) typedIn?.focus();
  },

  /** Gives whether the control takes typing. */
  focus(place) {
    const control = aimed(place);
    control?.focus();
    const types =
      "[type=range], [type=color], [type^=date], [type=time], [type=month], [type=week]";
    if (!control || control.matches(`select, ${types}`)) return false;
    if (control.isContentEditable) getSelection().selectAllChildren(control);
    else control.select();
    return true;
  },

  set([place, value]) {
    const control = aimed(place);
    if (!control) return;
    // Past any setter that a framework has put on the element itself.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(control), "value").set.call(
      control,
      value,
    );
    for (const type of ["input", "change"])
      control.dispatchEvent(new Event(type, { bubbles: true }));
  },

  /** Bring a drawing into the window. A plain canvas gives its pixels, which costs far less. */
  frame(path) {
    const drawing = elementAt(path);
    const png = drawing.matches("canvas") && pixelsOf(drawing);
    if (png) return { png };
    scrolledTo = [scrollX, scrollY];
    drawing.scrollIntoView({ block: "center", behavior: "instant" });
    const { x, y, width, height, right, bottom } = drawing.getBoundingClientRect();
    const fits = x >= 0 && y >= 0 && right <= innerWidth && bottom <= innerHeight;
    return { fits, clip: { x: x + scrollX, y: y + scrollY, width, height, scale: 1 } };
  },

  scrollBack: () => scrollTo({ left: scrolledTo[0], top: scrolledTo[1], behavior: "instant" }),
};
Object.defineProperty(window, "llmLab", { value: lab });
