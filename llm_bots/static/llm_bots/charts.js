// Draws the console's charts. Every label is set as text, since players choose some of them.

const COLOURS = { human: "#1d5b8f", llm: "#b4600f", baseline: "#5c6670", replay: "#3b7d4f" };
const [WIDTH, HEIGHT, LEFT, BOTTOM, TOP] = [352, 150, 34, 20, 8];

function shape(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

export function figure({ title, kind, labels, series }) {
  const holder = document.createElement("figure");
  const caption = holder.appendChild(document.createElement("figcaption"));
  caption.textContent = title;
  const svg = shape(holder, "svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": `${title}. ${labels.join(", ")}. ${JSON.stringify(series)}`,
  });
  const values = Object.values(series).flat().filter((value) => value !== null);
  const low = Math.min(0, ...values);
  const high = Math.max(low + 1, ...values);
  const step = (WIDTH - LEFT) / labels.length;
  const x = (index) => LEFT + step * (index + 0.5);
  const y = (value) => HEIGHT - BOTTOM - ((value - low) / (high - low)) * (HEIGHT - BOTTOM - TOP);

  for (const value of [low, high]) {
    shape(svg, "line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value), stroke: "#ccc" });
    shape(svg, "text", { x: LEFT - 4, y: y(value) + 3, "text-anchor": "end" }, +value.toPrecision(3));
  }
  labels.forEach((label, index) => {
    if (index % Math.ceil(labels.length / 12) === 0) {
      shape(svg, "text", { x: x(index), y: HEIGHT - 6, "text-anchor": "middle" }, label);
    }
  });
  const deciders = Object.keys(series);
  const width = Math.min(28, (step * 0.8) / deciders.length);
  deciders.forEach((who, place) => {
    const fill = COLOURS[who];
    const key = caption.appendChild(document.createElement("span"));
    key.textContent = `■ ${who}`;
    key.style.color = fill;
    const points = series[who].flatMap((value, index) => (value === null ? [] : [[x(index), y(value)]]));
    if (kind === "lines") shape(svg, "polyline", { points: points.join(" "), fill: "none", stroke: fill });
    for (const [across, down] of points) {
      const left = across + (place - deciders.length / 2) * width;
      if (kind === "lines") shape(svg, "circle", { cx: across, cy: down, r: 3, fill });
      else shape(svg, "rect", { x: left, y: down, width, height: y(low) - down, fill });
    }
  });
  return holder;
}
