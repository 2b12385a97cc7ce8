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
  const [least, most, now] = ["min", "max", "now"].map((name) =>
    parseFloat(grip.getAttribute(`aria-value${name}`)),
  );
  const isAlone = (trackOf(grip) ?? grip).querySelectorAll("[role=slider]").length <= 1;
  return isAlone && least < most ? { least, most, now, isOwn: true } : { least: 0, most: 100 };
}

/** The point that stands for this share of the way from the left, or from the bottom. */
function pointOn(track, share) {
  const { x, y, width, height } = boxOf(track);
  const along = (size) => Math.min(Math.max(share * size, 0), size - 0.5);
  return width >= height ? [x + along(width), y + height / 2] : [x + width / 2, y + height - along(height)];
}

/** Puts a range input in each one's place, and gives a size to whatever reads where it is pressed. */
function markSliders(shown, nodes) {
  const free = shown.filter((one) => !one.closest(`${NOT_PRESSED}, [disabled], [aria-disabled=true]`));
  const handles = free.filter((one) => isHandle(one) && trackOf(one) && !coverOf(one));
  const isNear = (one) => handles.some((handle) => one.contains(handle) || trackOf(handle).contains(one));
  const bare = free.filter((one) => isBareTrack(one) && !isNear(one));
  const grips = [...handles, ...bare.filter((one) => !bare.some((other) => other !== one && other.contains(one)))];
  const counts = new Map();
  for (const grip of grips) {
    const track = handles.includes(grip) ? trackOf(grip) : grip;
    for (const [element, node] of nodes)
      if (track.contains(element) || (element.contains(track) && isTrack(element)))
        for (const mark of ["path", "isButton", "size", "drawing", "drag"])
          if (!element.matches(CONTROLS)) delete node[mark];
    const { least, most, isOwn } = scaleOf(grip);
    const { width, height } = boxOf(track);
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
      slider: isOwn ? "own" : width >= height ? "across" : "up",
    });
  }
  for (const [element, node] of nodes) {
    const reads = ({ listener }) => READS_A_POINT.test(sourceOf(listener));
    if (!node.isButton || element.matches(CONTROLS) || !handlersOn(element, PRESSES).some(reads)) continue;
    const { width, height } = boxOf(element);
    if (Math.max(width, height) >= SHORTEST_TRACK) node.size = [Math.round(width), Math.round(height)];
  }
}
