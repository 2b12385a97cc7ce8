// Describes what is drawn, for page/drawn.py. What is hidden never leaves the browser.

const UNREAD =
  "script, style, template, noscript, head, datalist, rp, .debug-info, .powered-by-otree, .otree-timer";
const CONTROLS = "input, select, textarea, button";
const HOLDS_NO_TEXT =
  "textarea, progress, meter, canvas, svg, iframe, object, video, audio, annotation, .otree-chat";
const SMALLEST_DRAWING = 40;
const SMALLEST_SHAPE = 8;
const LARGEST_ICON = 64;

const isClear = (colour) => /^rgba\(.*, 0\)$/.test(colour);
const isOpaque = (colour) => colour.startsWith("rgb(");
const isApart = (box, frame) =>
  box.right <= frame.left ||
  box.left >= frame.right ||
  box.bottom <= frame.top ||
  box.top >= frame.bottom;

function childrenOf(element) {
  if (element.localName === "slot" && element.assignedNodes().length)
    return element.assignedNodes();
  return [...(element.shadowRoot ?? element).childNodes];
}

function isTurnedAway(element, style) {
  if (style.backfaceVisibility !== "hidden") return false;
  let turned = new DOMMatrix();
  for (let one = element; one; one = one.parentElement)
    turned = new DOMMatrix(getComputedStyle(one).transform).multiply(turned);
  return turned.m33 < 0;
}

function isScaledAway(style) {
  if (style.scale === "0") return true;
  const { a, b, c, d } =
    style.transform === "none" ? { a: 1, b: 0, c: 0, d: 1 } : new DOMMatrix(style.transform);
  return Math.abs(a * d - b * c) < 1e-4;
}

/** How an element looks, given how its parent does. The names are those of `Appearance`. */
function lookOf(element, style, above) {
  const box = element.getBoundingClientRect();
  const isOption = element.matches("option, optgroup");
  const blur = Number(/blur\(([\d.]+)px/.exec(style.filter)?.[1] ?? 0);
  const gone =
    above.gone ||
    style.display === "none" ||
    style.contentVisibility === "hidden" ||
    (Number(style.opacity) <= 0.01 && style.animationName === "none") ||
    style.filter.includes("opacity(0)") ||
    blur >= 3 ||
    isScaledAway(style) ||
    isTurnedAway(element, style);
  const floats = ["absolute", "fixed"].includes(style.position);
  const clips = ["hidden", "clip"].includes(style.overflowX) && !element.matches("html, body");
  const frame =
    style.position === "fixed" || (floats && !above.frameHoldsFloats) ? null : above.frame;
  const hasSize = box.width > 0 && box.height > 0;
  // What has been scrolled out of a box can be scrolled back.
  const [left, up] = above.scrolled ?? [scrollX, scrollY];
  const scrolls = start.rules > 1 && /auto|scroll/.test(style.overflow);
  const isOff =
    (hasSize && (box.right + left <= 0 || box.bottom + up <= 0 || (frame && isApart(box, frame)))) ||
    (style.position === "fixed" && (box.left >= innerWidth || box.top >= innerHeight)) ||
    (floats && box.left + scrollX >= innerWidth && parseFloat(style.left) >= innerWidth) ||
    Math.min(parseFloat(style.textIndent), parseFloat(style.marginLeft)) <= -900 ||
    (floats && /^rect\(([01]px,? ?){4}\)/.test(style.clip)) ||
    /^(inset\((50|100)%\)|circle\(0(px|%)?[ )])/.test(style.clipPath) ||
    (style.overflow !== "visible" &&
      !/inline$|contents/.test(style.display) &&
      Math.min(box.width, box.height) <= 1 &&
      !element.matches("html, body"));
  // Behind a floating element or a background image, any colour may show.
  const inherited = floats || style.backgroundImage !== "none" ? "" : above.ground;
  const own =
    style.backgroundImage === "none" && isOpaque(style.backgroundColor) && style.backgroundColor;
  const ground = own || (isClear(style.backgroundColor) ? inherited : "");
  return {
    gone,
    off_screen: above.off_screen || (!isOption && Boolean(isOff)),
    invisible: style.visibility !== "visible",
    tiny: parseFloat(style.fontSize) <= 1,
    transparent:
      !isOption &&
      style.textShadow === "none" &&
      ((isClear(style.color) && style.backgroundClip !== "text") || style.color === ground),
    keeps_lines: /^(pre|break-spaces)/.test(style.whiteSpace),
    ground,
    scrolled: scrolls ? [left + element.scrollLeft, up + element.scrollTop] : above.scrolled,
    isShape:
      Math.min(box.width, box.height) >= SMALLEST_SHAPE &&
      box.width < innerWidth * 0.9 &&
      (style.backgroundImage !== "none" ||
        (!isClear(style.backgroundColor) && style.backgroundColor !== above.ground)),
    frame: clips ? box : style.overflow === "visible" ? frame : null,
    frameHoldsFloats: clips
      ? style.position !== "static"
      : above.frameHoldsFloats || style.position !== "static",
    laysOut: /flex|grid/.test(style.display),
    // The browser makes a block of whatever floats or stands in a flexible box.
    display:
      above.laysOut || floats || style.float !== "none"
        ? style.display.replace(/^block$/, "")
        : style.display,
  };
}

function isUnderSomethingOpaque(element) {
  const cover = coverOf(element);
  return (
    Boolean(cover) &&
    isOpaque(getComputedStyle(cover).backgroundColor) &&
    getComputedStyle(cover).opacity === "1"
  );
}

function describe(element, above, nodes) {
  if (element.matches(UNREAD)) return null;
  const style = getComputedStyle(element);
  const look = lookOf(element, style, above);
  // A styled box is hidden, and is ticked through its label.
  if (look.gone && !element.matches("input[type=radio], input[type=checkbox]")) return null;
  const attributes = Object.fromEntries(
    [...element.attributes].map(({ name, value }) => [name, value]),
  );
  const node = { tag: element.localName, attributes, look, children: [] };
  node.style = paintOf(element, style);
  if (isTile(element, style, look, above)) node.box = placeOf(element);
  nodes.set(element, node);
  count(style);
  addGenerated(node, element, "::before");
  const hasText = !(look.invisible || look.tiny || look.transparent);
  const isClosed = element.matches("details:not([open])");
  for (const child of element.matches(HOLDS_NO_TEXT) ? [] : childrenOf(element)) {
    if (child instanceof Element && (!isClosed || child.matches("summary"))) {
      const described = describe(child, look, nodes);
      if (described) node.children.push(described);
    } else if (child instanceof Text && hasText && !isClosed) {
      if (!child.data.trim()) node.children.push(child.data);
      else if (!isUnderSomethingOpaque(element))
        node.children.push(gapBefore(child, look) + child.data);
    }
  }
  addGenerated(node, element, "::after");
  return node;
}

const hasWords = (node) =>
  typeof node === "string" ? /[\p{L}\p{N}]/u.test(node) : node.children.some(hasWords);

/** Pinned behind the page, or small and in its margins or declared to mean nothing. */
function isOrnament(element) {
  const { position, zIndex } = getComputedStyle(element);
  const { width, height } = element.getBoundingClientRect();
  const isAside =
    element.closest("nav, header, footer") ||
    element.matches("[aria-hidden=true], [role=presentation], [role=none]");
  return (
    (position === "fixed" && zIndex < 0) ||
    (isAside && Math.max(width, height) <= LARGEST_ICON && !element.closest("label, button, td"))
  );
}

/** Canvases, drawings, and arrangements of coloured shapes such as the balls of an urn. */
function findDrawings(shown, nodes) {
  const matters = (one) =>
    !one.closest(`[data-llm-ignore], .progress, svg.bi, svg[class*=icon], ${BACKDROPS}`) &&
    !isOrnament(one);
  const isLarge = (one) => {
    const { width, height } = one.getBoundingClientRect();
    return Math.max(width, height) >= SMALLEST_DRAWING && Math.min(width, height) >= SMALLEST_SHAPE;
  };
  const drawings = shown.filter(
    (one) => one.matches("canvas, svg, img[src^='blob:'], img[src$='.svg']") && isLarge(one),
  );
  const isWordless = (one) =>
    nodes.has(one) &&
    !hasWords(nodes.get(one)) &&
    !one.querySelector(`${CONTROLS}, img, ${HOLDS_NO_TEXT}`);
  const shapes = new Set();
  for (let one of shown) {
    if (!nodes.get(one).look.isShape || !one.matches("div, span, td, i, b, li") || !isWordless(one))
      continue;
    if (
      one.closest(
        `${CONTROLS}, label, .modal, .offcanvas, .card-header, .card-footer, .alert, .card:not(:has(> *))`,
      )
    )
      continue;
    if (start.rules > 1 && one.matches("td") && one.textContent.trim()) continue; // such as ***
    while (isWordless(one.parentElement) && !one.parentElement.matches("form, body"))
      one = one.parentElement;
    shapes.add(one);
  }
  // The text tells the colour of a lone dot, or of a badge that is still empty.
  const isDot = (one) => {
    const parts = [one, ...one.querySelectorAll("*")].filter((part) => nodes.get(part)?.look.isShape);
    if (start.rules === 1 || parts.length !== 1) return false;
    const { width, height } = parts[0].getBoundingClientRect();
    const isPlain = getComputedStyle(parts[0]).backgroundImage === "none";
    return isPlain && parts[0].matches("span") && Math.max(width, height) <= LARGEST_ICON;
  };
  const inRows = [...shapes].map((one) =>
    [...one.parentElement.children].filter((other) => shapes.has(other)).length > 3
      ? one.parentElement
      : one,
  );
  return [...new Set([...drawings, ...inRows])].filter((one) => nodes.has(one) && matters(one) && !isDot(one));
}

/** Drawings that lie exactly on one another, as a chart's layers do, are one. Each has its layers. */
function inLayers(drawings) {
  const stacks = new Map();
  for (const one of drawings) {
    const { x, y, width, height } = one.getBoundingClientRect();
    const place = start.rules > 1 ? `${[x, y, width, height].map(Math.round)}` : one;
    stacks.set(place, [...(stacks.get(place) ?? []), one]);
  }
  return [...stacks.values()];
}

function wordsIn(drawing) {
  const isDrawn = (text) =>
    text.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const texts = [...drawing.querySelectorAll("text:not(.highcharts-credits)")].filter(isDrawn);
  const unoutlined = (text) =>
    [...text.childNodes].filter((part) => !part.matches?.("title, .highcharts-text-outline"));
  return texts.map((text) =>
    unoutlined(text)
      .map((part) => part.textContent)
      .join(" ")
      .replaceAll("\u200b", ""),
  );
}

function valueOf(control) {
  if (control.matches("[type=radio], [type=checkbox]")) return control.checked;
  return control.matches("select") ? (control.selectedOptions[0]?.text ?? "") : control.value;
}

/** Changes whenever a drawing may look different, so that it is not pictured again needlessly. */
function versionOf(drawing) {
  let hash = strokes.get(drawing) ?? 0;
  const markup = drawing.outerHTML.replace(/highcharts-\w+-\d+-?|data-highcharts-chart="\d+"/g, "");
  for (let place = 0; place < markup.length; place++)
    hash = (Math.imul(hash, 31) + markup.charCodeAt(place)) | 0;
  return hash;
}

function describePage() {
  const nodes = new Map();
  beginReading();
  const above = { ground: "rgb(255, 255, 255)" };
  const root = whileHovering(() => describe(document.documentElement, above, nodes));
  const isShown = ({ look }) => !(look.gone || look.off_screen || look.invisible);
  const shown = [...nodes.keys()].filter((one) => isShown(nodes.get(one)));
  const { dragged, places } = findDrags(shown);
  const buttons = new Set([...findButtons(shown), ...dragged, ...places]);
  const holdsDragged = (one) => [...dragged].some((other) => other !== one && one.contains(other));
  [...buttons].filter(holdsDragged).forEach((list) => buttons.delete(list));
  for (const [element, node] of nodes) {
    if (element.matches("output, textarea, select, input:not([type=hidden])"))
      node.value = valueOf(element);
    if (!buttons.has(element) && !element.matches(CONTROLS)) continue;
    const target = isShown(node) ? element : (element.labels?.[0] ?? element);
    const ignoresMouse =
      getComputedStyle(target).pointerEvents === "none" && !element.labels?.length;
    if (
      element.matches(":disabled, .disabled, [aria-disabled=true]") ||
      ignoresMouse ||
      coverOf(target)
    )
      continue;
    node.path = pathOf(element);
    if (start.rules > 1 && element.matches("input[type=button][value]"))
      node.attributes.value = element.value.replace(/\p{Private_Use}/gu, say("icon"));
    node.isButton = buttons.has(element);
    node.hasHandler = handlersOn(element, PRESSES).length > 0;
    node.drag = dragged.has(element) ? "item" : places.has(element) ? "place" : "";
    if (node.isButton && (element.matches("canvas, [role=slider]") || hasShapesToPress(element))) {
      const { width, height } = element.getBoundingClientRect();
      node.size = [Math.round(width), Math.round(height)];
    }
  }
  // A dialog with no button to close it goes when a person clicks beside it.
  const backdrop = shown.find((one) => one.matches(BACKDROPS));
  const hasDialog = shown.some((one) => one.matches(".modal.show, .offcanvas.show"));
  if (
    backdrop &&
    hasDialog &&
    !shown.some((one) => one.matches("[data-bs-dismiss]")) &&
    !shown.some((one) => one.matches("[data-bs-backdrop=static]"))
  )
    Object.assign(nodes.get(backdrop), {
      path: pathOf(backdrop),
      isButton: true,
      children: [say("close")],
    });
  for (const layers of inLayers(findDrawings(shown, nodes))) {
    const [one] = layers;
    if (layers.length > 1) layers.forEach((layer) => delete nodes.get(layer).box);
    const isCovered = Boolean(backdrop && !one.closest(".modal, .offcanvas"));
    nodes.get(one).drawing = {
      path: pathOf(one),
      version: `${layers.map(versionOf)}`,
      words: layers.flatMap(wordsIn),
      isCovered,
      backgrounds: [one, ...one.querySelectorAll("div, span, td")].flatMap(
        (part) => /url\("(https?:[^"]+)/.exec(getComputedStyle(part).backgroundImage)?.[1] ?? [],
      ).filter((address) => !address.startsWith(location.origin)),
    };
  }
  // In a stored study, a new colour is a reason to look only where it was then.
  for (const [element, node] of start.rules === 1 ? nodes : [])
    if (!node.isButton || element.matches(`${CONTROLS}, a`)) node.style = {};
  const sliders = start.rules > 1 ? markSliders(shown, nodes) : [];
  if (start.rules > 1) {
    if ([...buttons].some(takesRightClick)) lacks.add("mouse");
    markSurfaces(nodes);
    markEditors(shown, nodes);
    addWords(shown, nodes, buttons);
  }
  const others = shown.filter((one) => !sliders.some((slider) => slider.contains(one)));
  return { root, takesKeys: takesKeys(others) };
}
