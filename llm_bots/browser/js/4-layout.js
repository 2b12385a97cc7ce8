// Measures gaps, places and paint, and finds the text that CSS generates, for 4-drawn.js.

// Less than this is no wider than the gap between two letters.
const NARROWEST_GAP = 1.9;
const SIDES = ["top", "right", "bottom", "left"];
const ROOM = ["margin-left", "margin-right", "padding-left", "padding-right", "position", "float"];
const GENERATES_NOTHING = "input, select, img, br, hr, table, thead, tbody, tr, q";

const reading = { lastLetters: null, counters: new Map() };

function beginReading() {
  reading.lastLetters = null;
  reading.counters.clear();
}

/** A space if this text or element does not begin where the text before it ended. */
function gapBefore(node, look) {
  const range = new Range();
  range.selectNodeContents(node);
  const boxes = [...(node instanceof Text ? range : node).getClientRects()];
  if (!boxes.length || look.off_screen) return "";
  const [last, first] = [reading.lastLetters, boxes[0]];
  reading.lastLetters = boxes.at(-1);
  if (!last) return "";
  if (first.top >= last.bottom - NARROWEST_GAP || first.bottom <= last.top)
    return look.keeps_lines ? "" : " ";
  return Math.max(first.left - last.right, last.left - first.right) >= NARROWEST_GAP ? " " : "";
}

/** Whether it may have neighbours beside it, outside a table. */
function isTile(element, style, look, above) {
  if (look.gone || look.off_screen || element.matches("td, th, tr, option, [type=hidden]"))
    return false;
  if (style.display === "contents" || style.position === "fixed") return false;
  const isEntry = element.matches("select, textarea, input:not([type=button], [type=submit])");
  return (
    above.laysOut ||
    style.float !== "none" ||
    style.display === "table-cell" ||
    style.position === "absolute" ||
    (style.display.startsWith("inline-") && !isEntry)
  );
}

/** Mirrored where text runs from the right, so that a row is in the order in which it is read. */
function placeOf(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const isMirrored = element.matches(":dir(rtl)");
  return isMirrored ? [-right, top, -left, bottom] : [left, top, right, bottom];
}

function inRgb(value) {
  return value.replace(/\b(ok)?(lab|lch|color)\([^()]*\)/g, (colour) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = pen.getImageData(0, 0, 1, 1).data;
    return `rgba(${red}, ${green}, ${blue}, ${alpha / 255})`;
  });
}

/** The properties that page/_paint.py and page/_pictures.py read. */
function paintOf(element, style) {
  const names = ["color", "font-weight"];
  if (!isClear(style.backgroundColor)) names.push("background-color", "background-clip");
  if (style.backgroundImage.includes("gradient(")) names.push("background-image", "background-clip");
  if (style.textDecorationLine !== "none") names.push("text-decoration-line");
  if (element.matches("ol")) names.push("list-style-type");
  if (style.opacity !== "1") names.push("opacity");
  if (style.position === "fixed") names.push("position", "z-index");
  // The ring around what was last pressed sets nothing off.
  if (style.boxShadow !== "none" && !element.matches(":focus")) names.push("box-shadow");
  if (style.outlineStyle !== "none" && !element.matches(":focus")) names.push("outline");
  if (style.borderWidth !== "0px")
    for (const side of SIDES)
      names.push(...["width", "style", "color"].map((part) => `border-${side}-${part}`));
  const paint = Object.fromEntries(names.map((name) => [name, inRgb(style.getPropertyValue(name))]));
  if (element.childElementCount || element.textContent.trim()) return paint;
  const { width, height } = element.getBoundingClientRect();
  const isLoaded = !element.matches("img") || element.naturalWidth;
  return isLoaded ? { ...paint, width: `${width}px`, height: `${height}px` } : paint;
}

function count({ counterReset, counterIncrement, counterSet }) {
  for (const [changes, adds] of [
    [counterReset, false],
    [counterIncrement, true],
    [counterSet, false],
  ])
    for (const [, name, number] of changes.matchAll(/([\w-]+) (-?\d+)/g))
      reading.counters.set(name, Number(number) + (adds ? (reading.counters.get(name) ?? 0) : 0));
}

function counted(_, name, options) {
  const number = reading.counters.get(name) ?? 0;
  const letters = /(upper|lower)-(alpha|latin)/.exec(options);
  const first = letters?.[1] === "upper" ? 64 : 96;
  return `"${letters && number > 0 && number <= 26 ? String.fromCharCode(first + number) : number}"`;
}

function addGenerated(node, element, which) {
  const style = getComputedStyle(element, which);
  if (["none", "normal"].includes(style.content)) return;
  if (element.matches(`${GENERATES_NOTHING}, ${HOLDS_NO_TEXT}`)) return;
  const look = lookOf(element, style, node.look);
  if (look.gone) return;
  count(style);
  const hasText = style.content !== '""' && !(look.invisible || look.tiny || look.transparent);
  if (!hasText && isClear(style.backgroundColor)) return;
  const content = hasText ? style.content.replace(/counters?\(([\w-]+)([^)]*)\)/g, counted) : "";
  const roomOf = (one) =>
    Object.fromEntries(ROOM.map((name) => [name, one.getPropertyValue(name)]));
  const { width, height } = style;
  const own = { ...paintOf(element, style), ...roomOf(style), width, height };
  // As the style sheet gives them, since a width that follows from this text leaves no gap.
  for (const name of hasText ? ["width", "min-width"] : [])
    node.style[name] = `${element.computedStyleMap().get(name)}`;
  // It has no box that can be measured, but it begins or ends where its element does.
  const isAlone = !element.textContent.trim();
  const gap = gapBefore(element, look);
  if (which === "::before" || isAlone) node.children.push(gap);
  if (which === "::before" && !isAlone) reading.lastLetters = null;
  node.children.push({ tag: "span", attributes: {}, look, style: own, content, children: [] });
  Object.assign(node.style, roomOf(getComputedStyle(element)));
}
