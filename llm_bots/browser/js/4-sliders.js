// Finds the sliders that scripts have built, by their shape and by what listens to the mouse.

const GRABS = ["mousedown", "pointerdown", "touchstart"];
const LARGEST_HANDLE = 60;
const SHORTEST_TRACK = 100;
const READS_A_POINT = /\.(client|offset|page|layer)[XY]\b|d3\.(mouse|pointer)\(/;

const boxOf = (element) => element.getBoundingClientRect();
const listensTo = (element, types) => handlersOn(element, types).some(({ selector }) => !selector);

function isTrack(element) {
  const { width, height } = boxOf(element);
  const [long, short] = [Math.max(width, height), Math.min(width, height)];
  return long >= SHORTEST_TRACK && short <= LARGEST_HANDLE && long >= 4 * short;
}

/** The nearest long, thin element that this one rides on. */
function trackOf(handle) {
  const box = boxOf(handle);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const liesUnder = (one) => {
    const { left, right, top, bottom } = boxOf(one);
    return x >= left - box.width && x <= right + box.width && y >= top - box.height && y <= bottom + box.height;
  };
  // A carrier is as long as the track, and is shifted along it.
  const isShifted = (one) => getComputedStyle(one).transform !== "none";
  let one = handle.parentElement;
  for (let steps = 0; one && steps < 3; steps++, one = one.parentElement)
    if (isTrack(one) && liesUnder(one) && !isShifted(one)) return one;
  return null;
}

function isHandle(element) {
  if (element.matches(`${CONTROLS}, :not([role=slider]):has([role=slider])`)) return false;
  const { width, height } = boxOf(element);
  if (Math.max(width, height) > LARGEST_HANDLE || Math.min(width, height) < 2) return false;
  if (element.matches("[role=slider]")) return true;
  const style = getComputedStyle(element);
  if (!["absolute", "relative"].includes(style.position) || /\p{L}/u.test(element.textContent))
    return false;
  if (element.closest("[role=slider]")) return false;
  // Unlike a tick mark, a handle listens itself, takes the focus, or changes the pointer.
  const asksForTheMouse = element.tabIndex >= 0 || /grab|resize|move/.test(style.cursor);
  const track = trackOf(element);
  return Boolean(track) && (listensTo(element, GRABS) || (asksForTheMouse && listensTo(track, GRABS)));
}

/** A line on which a person marks a point, with no handle to take hold of. */
function isBareTrack(element) {
  if (!isTrack(element) || element.matches(`${CONTROLS}, ${NEVER_BUTTONS}, canvas`)) return false;
  if (element.querySelector(CONTROLS) || /\p{L}/u.test(element.textContent)) return false;
  const reads = ({ listener }) => READS_A_POINT.test(sourceOf(listener));
  return element.matches("[role=slider]") || listensTo(element, GRABS) || handlersOn(element, PRESSES).some(reads);
}

/** Its own numbers if it tells them to a screen reader, or else 0 to 100 along the track. */
function scaleOf(grip) {
  const told = (one, name) => parseFloat(one.getAttribute(`aria-value${name}`));
  // Each of two handles may tell only how far the other lets it go.
  const all = [grip, ...(trackOf(grip) ?? grip).querySelectorAll("[role=slider][aria-valuenow]")];
  const least = Math.min(...all.map((one) => told(one, "min")));
  const most = Math.max(...all.map((one) => told(one, "max")));
  const now = told(grip, "now");
  // What a screen reader is told may be out of date, or in other units than the labels.
  const labels = wholeOf(trackOf(grip) ?? grip).innerText?.match(/(?<![\d.,])-?\d+(\.\d+)?/g) ?? [];
  const isTrue = least < most && [now, ...labels].every((one) => one >= least && one <= most);
  return isTrue ? { least, most, now } : { least: 0, most: 100, now: null };
}

/** Its left and right end, or its lower and upper one, inside its border. */
function endsOf(track) {
  const { left, right, top, bottom, width, height } = boxOf(track);
  const [x, y, edge] = [left + width / 2, top + height / 2, track.clientLeft];
  return width >= height
    ? [[left + edge, y], [right - edge, y]]
    : [[x, bottom - edge], [x, top + edge]];
}

/** For browser/hands.py. `along` is the share of the track that lies before the handle. */
function sliderOf(grip) {
  const track = (isHandle(grip) && trackOf(grip)) || grip;
  const [{ x, y, width, height }, ends] = [boxOf(grip), endsOf(track)];
  const handle = grip === track ? null : [x + width / 2, y + height / 2];
  const axis = Number(ends[0][0] === ends[1][0]);
  const along = handle && (handle[axis] - ends[0][axis]) / (ends[1][axis] - ends[0][axis]);
  return { handle, ends, along, isUpright: axis === 1, ...scaleOf(grip) };
}

/** The track with whatever only wraps it, and so with its ticks and labels. */
function wholeOf(track) {
  const wraps = (one) => isTrack(one) && !one.matches(NEVER_BUTTONS);
  let whole = track;
  while (wraps(whole.parentElement) && !whole.parentElement.querySelector(CONTROLS))
    whole = whole.parentElement;
  return whole;
}

/** Puts a range input in each one's place, and gives the elements that are sliders. */
function markSliders(shown, nodes) {
  const free = shown.filter((one) => !one.closest(`${NOT_PRESSED}, [disabled], [aria-disabled=true]`));
  const riders = free.filter((one) => isHandle(one) && trackOf(one) && !coverOf(one));
  const isBlank = (one) => one.matches("[role=slider]") || !one.textContent.trim();
  // A label that shows the value may be dragged too, and is no second handle.
  const handles = riders.filter(
    (one) => isBlank(one) || !riders.some((other) => isBlank(other) && wholeOf(trackOf(other)).contains(one)),
  );
  const isNear = (one) => handles.some((handle) => one.contains(handle) || wholeOf(trackOf(handle)).contains(one));
  const bare = free.filter((one) => isBareTrack(one) && !isNear(one));
  const grips = [...handles, ...bare.filter((one) => !bare.some((other) => other !== one && other.contains(one)))];
  const counts = new Map();
  for (const grip of grips) {
    const track = handles.includes(grip) ? trackOf(grip) : grip;
    const whole = wholeOf(track);
    // Its bars and ticks are no buttons, shapes or grid.
    for (const [element, node] of nodes) {
      if (!whole.contains(element) || element.matches(`${CONTROLS}, img`)) continue;
      for (const mark of ["path", "isButton", "size", "drawing", "drag", "box"]) delete node[mark];
      if (!element.textContent.trim()) node.style = {};
      node.children = node.children.filter((child) => child.content !== "");
    }
    const { least, most, now, along, isUpright } = sliderOf(grip);
    counts.set(track, (counts.get(track) ?? 0) + 1);
    const id = `slider ${pathOf(track)} ${counts.get(track)}`;
    const node = nodes.get(track);
    node.children.splice(counts.get(track) - 1, 0, {
      tag: "input",
      attributes: { type: "range", id, min: `${least}`, max: `${most}`, step: "any" },
      look: node.look,
      style: {},
      children: [],
      path: pathOf(grip),
      slider: now !== null ? "own" : isUpright ? "up" : "across",
      value: `${now ?? (along === null ? "" : Math.round(1000 * along) / 10)}`,
    });
  }
  return [...counts.keys()].map(wholeOf);
}

/** Gives a size to whatever reads where it is pressed. */
function markSurfaces(nodes) {
  for (const [element, node] of nodes) {
    const reads = ({ listener }) => READS_A_POINT.test(sourceOf(listener));
    if (!node.isButton || element.matches(CONTROLS) || !handlersOn(element, PRESSES).some(reads)) continue;
    const { width, height } = boxOf(element);
    if (Math.max(width, height) >= SHORTEST_TRACK) node.size = [Math.round(width), Math.round(height)];
  }
}
