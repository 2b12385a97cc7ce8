// Finds what a person could press, which on a scripted page need not be a button.

const PRESSES = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"];
// Pressing also rests the mouse on an element, which opens a box in a study of attention.
const HOVERS = ["mouseover", "mouseenter", "pointerenter"];
const KEYS = ["keydown", "keyup", "keypress"];
const OTHER_USES = ["drop", "contextmenu"];
const BUTTONS =
  "button, input:is([type=button], [type=submit], [type=image], [type=reset]), " +
  "a[href^='javascript:'], [data-bs-toggle]:not([data-bs-toggle=tooltip]), [data-bs-dismiss], " +
  "[data-bs-slide], [data-bs-slide-to], [role=tab], [role=button]:not(a[href]:not([href^='#']))";
const BACKDROPS = ".modal-backdrop, .offcanvas-backdrop";
// A chart listens to the mouse for its tooltips, and Back would undo a recorded decision.
const NOT_PRESSED =
  "[data-highcharts-chart], .js-plotly-plot, [_echarts_instance_], .otree-chat, .otree-btn-back, " +
  ".powered-by-otree, .debug-info, [onclick*='back_button('], [data-llm-ignore]";
const NEVER_BUTTONS =
  "html, body, form, label, select, option, textarea, summary, details, .modal, .modal-backdrop, .offcanvas-backdrop";
// jQuery lists its handlers itself, and the others' decide nothing.
const LIBRARIES =
  /\/(jquery|bootstrap|highcharts|plotly|echarts|popper|sortable)([-@][\d.]+|[-.](slim|bundle|min|latest))*\.js|\/mathjax[@/]/i;
const listeners = new WeakMap();

wrap(EventTarget.prototype, "addEventListener", function (original, type, listener) {
  const isUse = listener && [PRESSES, HOVERS, KEYS, OTHER_USES].some((types) => types.includes(type));
  if (isUse && !LIBRARIES.test(callersFile())) {
    const target = this ?? window;
    listeners.set(target, [...(listeners.get(target) ?? []), { type, listener }]);
  }
  original();
});
wrap(EventTarget.prototype, "removeEventListener", function (original, type, listener) {
  const kept = listeners
    .get(this ?? window)
    ?.filter((l) => l.type !== type || l.listener !== listener);
  if (kept) listeners.set(this ?? window, kept);
  original();
});

function sourceOf(listener) {
  return typeof listener === "function" ? Function.prototype.toString.call(listener) : "";
}

/** Each with the `selector` of the elements that it is for, if it is delegated. */
function handlersOn(target, types) {
  const jquerys = window.jQuery?._data?.(target, "events") ?? {};
  return types.flatMap((type) => [
    ...(listeners.get(target) ?? []).filter((one) => one.type === type),
    ...(jquerys[type] ?? []).map(({ handler, selector }) => ({ listener: handler, selector })),
    ...(target[`on${type}`] ? [{ listener: target[`on${type}`] }] : []),
  ]);
}

function needsDoubleClick(element) {
  const doubles = handlersOn(element, ["dblclick"]).length;
  return start.rules > 1 && doubles > 0 && doubles === handlersOn(element, PRESSES).length;
}

function hasOwnPointer(element) {
  const pointer = (one) => one && getComputedStyle(one).cursor === "pointer";
  return pointer(element) && !pointer(element.parentElement);
}

/** Such a drawing is pressed at a point, as a canvas is. */
function hasShapesToPress(element) {
  if (start.rules === 1 || !element.matches("svg")) return false;
  const isDelegate = ({ selector }) => selector && element.querySelector(selector);
  return (
    [...element.querySelectorAll("*")].some((shape) => handlersOn(shape, PRESSES).length) ||
    handlersOn(element, PRESSES).some(isDelegate)
  );
}

function findButtons(shown) {
  const found = new Set(shown.filter((one) => one.matches(BUTTONS) || hasShapesToPress(one)));
  let isDelegated = false;
  for (const target of [window, document, ...shown]) {
    for (const { listener, selector } of handlersOn(target, PRESSES)) {
      const isWhole = !(target instanceof Element) || target.matches(NEVER_BUTTONS);
      if (selector)
        jQuery(target)
          .find(selector)
          .each((_, one) => void found.add(one));
      else if (isWhole) isDelegated = true;
      else if (/\.target\b/.test(sourceOf(listener)) && target.childElementCount > 1)
        partsOf(target).forEach((part) => found.add(part));
      else found.add(target);
      isDelegated ||= !selector && target.childElementCount > 1;
    }
  }
  const isTip = (one) => one.matches("[data-bs-toggle], [data-toggle], tr, a");
  shown
    .filter((one) => handlersOn(one, HOVERS).some(({ selector }) => !selector) && !isTip(one))
    .forEach((one) => found.add(one));
  if (isDelegated)
    shown
      .filter((one) => !one.matches("a[href]") && hasOwnPointer(one))
      .forEach((one) => found.add(one));
  const drawn = new Set(shown);
  const buttons = [...found].filter(
    (one) =>
      drawn.has(one) &&
      !one.closest(NOT_PRESSED) &&
      !window.Chart?.getChart?.(one) &&
      !one.matches(`${NEVER_BUTTONS}, input:not(${BUTTONS})`) &&
      !one.parentElement?.closest("button, label") &&
      // A card round a radio button is a larger target for the same choice.
      !one.querySelector("input:not([type=hidden]), select, textarea"),
  );
  const outer = new Set();
  for (const one of buttons)
    for (let above = one.parentElement; above; above = above.parentElement) outer.add(above);
  return new Set(buttons.filter((one) => !outer.has(one)));
}

/** Of an element whose one handler looks at which part was pressed. */
function partsOf(whole) {
  const marked = [...whole.querySelectorAll("*")].filter(
    (one) => one.matches(BUTTONS) || hasOwnPointer(one),
  );
  const cells = [...whole.querySelectorAll("td, li")];
  return marked.length ? marked : cells.length ? cells : [...whole.children];
}

/** What can be dragged, and where it can be dropped: on another of its kind, or in an empty place. */
function findDrags(shown) {
  const isList = (one) =>
    one &&
    (one.matches(".ui-sortable") || Object.keys(one).some((key) => key.startsWith("Sortable")));
  const dragged = shown.filter(
    (one) => one.matches("[draggable=true], .ui-draggable") || isList(one.parentElement),
  );
  const takesDrops = (one) =>
    isList(one) || one.matches(".ui-droppable") || handlersOn(one, ["drop"]).length;
  const isEmpty = (place) => !dragged.some((one) => place.contains(one));
  const places = dragged.length ? shown.filter((one) => takesDrops(one) && isEmpty(one)) : [];
  return { dragged: new Set(dragged), places: new Set(places) };
}

/** Such as oTree's own listener, which keeps Enter from sending the form. */
function onlyBlocks(listener) {
  const source = sourceOf(listener).replace(/^[^{]*\{|preventDefault\(|\bif\s*\(/g, "");
  return (
    /preventDefault|return false/.test(sourceOf(listener)) &&
    !/\w\s*\(|[^=!]=[^=]|\+\+/.test(source)
  );
}

/** Pages often turn the right button off, but only on a thing that is pressed does it decide. */
const takesRightClick = (button) =>
  handlersOn(button, ["contextmenu"]).some(
    ({ listener }) => !onlyBlocks(listener) && !/=>\s*(\w+\.preventDefault\(\)|false)$/.test(sourceOf(listener)),
  );

function takesKeys(shown) {
  const all = [window, document, ...shown].flatMap((target) =>
    handlersOn(target, KEYS).map((one) => ({ target, ...one })),
  );
  // A handler on a text box follows typing, unless it looks for Enter.
  return all.some(
    ({ target, listener }) =>
      !target.closest?.(".otree-chat, .modal, .offcanvas") &&
      !onlyBlocks(listener) &&
      (!target.matches?.("input, textarea, select") || /Enter|\b13\b/.test(sourceOf(listener))),
  );
}

function pathOf(element) {
  const steps = [];
  for (
    let one = element;
    one !== document.documentElement;
    one = one.parentNode.host ?? one.parentNode
  )
    steps.unshift([...one.parentNode.children].indexOf(one));
  return steps.join(".");
}

function elementAt(path) {
  const step = (one, place) => (one?.shadowRoot ?? one)?.children[place];
  return path.split(".").reduce(step, document.documentElement);
}

/** The fixed or floating element, if any, that lies over the middle of this one. */
function coverOf(element) {
  const box = element.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const isInView = x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
  let over = isInView
    ? document.elementFromPoint(x, y)
    : document.elementFromPoint(1, innerHeight / 2);
  if (element.contains(over) || over?.closest("label")?.control === element) return null;
  for (; over && !over.contains(element); over = over.parentElement) {
    const { position } = getComputedStyle(over);
    const cover = over.getBoundingClientRect();
    // A person scrolls out from under a bar that is fixed to the window's edge.
    if (position === "fixed" && cover.height >= innerHeight * 0.9) return over;
    if (
      position === "absolute" &&
      isInView &&
      cover.width >= box.width - 1 &&
      cover.height >= box.height - 1
    )
      return over;
  }
  return null;
}
