// Gives each number box a slider, and keeps a running total. Only the boxes are sent.
(() => {
  const panel = document.querySelector(".contest-tokens");
  if (!panel) return;
  const words = document.currentScript.dataset;
  const fill = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);
  const tokens = Number(panel.dataset.tokens);
  const boxes = [...panel.querySelectorAll("input")];
  const total = Object.assign(document.createElement("p"), { id: "token-total" });
  total.setAttribute("role", "status");
  panel.append(total);

  function showTotal() {
    const placed = boxes.reduce((sum, box) => sum + Number(box.value), 0);
    const left = tokens - placed;
    const sentence = left > 0 ? words.someLeft : left < 0 ? words.tooMany : words.noneLeft;
    total.textContent = fill(sentence, { placed, tokens, gap: Math.abs(left) });
    total.className = left ? "lab-warning" : "lab-note";
  }

  function fillIfEmpty(box) {
    if (box.value === "" && !box.validity.badInput) box.value = 0;
  }

  for (const box of boxes) {
    const slider = document.createElement("input");
    // The box takes the arrow keys too, so a keyboard needs only one stop for each range.
    Object.assign(slider, { type: "range", min: 0, max: tokens, value: box.value, tabIndex: -1 });
    slider.setAttribute("aria-label", fill(words.slider, { range: box.labels[0].textContent }));
    box.before(slider);
    slider.addEventListener("input", () => {
      box.value = slider.value;
      showTotal();
    });
    box.addEventListener("input", () => {
      slider.value = Number(box.value);
      showTotal();
    });
    box.addEventListener("focus", () => box.select());
    // The server requires a number in each box, and an emptied one means 0.
    box.required = false;
    box.placeholder = "0";
    box.addEventListener("blur", () => fillIfEmpty(box));
  }
  // Enter sends the form without leaving the box.
  panel.closest("form").addEventListener("submit", () => boxes.forEach(fillIfEmpty));
  showTotal();
})();
