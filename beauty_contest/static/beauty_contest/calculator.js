// The on-screen calculator. It is built here, outside oTree's form, so Enter never sends a page.
(() => {
  const words = document.currentScript.dataset;
  const decimalMark = words.half[1];

  // sum = product {+|- product};  product = factor {*|/ factor};  factor = number | -factor | (sum)
  function calculate(text) {
    const plain = text.replace(/[×x]/gi, "*").replace(/÷/g, "/").replace(/−/g, "-");
    const parts = plain.replace(/,/g, ".").match(/\d+\.?\d*|\.\d+|\S/g) ?? [];
    const take = (...wanted) => wanted.includes(parts[0]) && parts.shift();

    function factor() {
      if (take("-")) return -factor();
      if (!take("(")) return Number(parts.shift());
      const value = sum();
      return take(")") ? value : NaN;
    }
    function product() {
      let value = factor();
      for (let sign; (sign = take("*", "/")); ) {
        value = sign === "*" ? value * factor() : value / factor();
      }
      return value;
    }
    function sum() {
      let value = product();
      for (let sign; (sign = take("+", "-")); ) {
        value = sign === "+" ? value + product() : value - product();
      }
      return value;
    }

    const value = sum();
    return parts.length ? NaN : value;
  }

  const calculator = document.createElement("aside");
  calculator.className = "contest-calculator";
  calculator.setAttribute("aria-label", words.calculator);
  calculator.innerHTML = `
    <details>
      <summary class="btn btn-primary"></summary>
      <input class="form-control" inputmode="none" maxlength="200" autocomplete="off">
      <p role="status"></p>
      <div></div>
    </details>`;
  const [panel, display, status, keypad] = calculator.querySelectorAll("details, input, p, div");
  panel.querySelector("summary").textContent = words.calculator;
  display.setAttribute("aria-label", words.calculation);

  // A result is shown rounded but used in full, so that 100 × 2/3 × 3 is 200.
  let last = { shown: "", value: 0 };

  function finish(numerator = 1, denominator = 1) {
    const rest = display.value.slice(last.shown.length);
    const goesOn = last.shown && display.value.startsWith(last.shown) && !/^[\d.,]/.test(rest);
    const text = goesOn ? last.value.toFixed(18) + rest : display.value;
    const value = (calculate(text) * numerator) / denominator;
    if (Math.abs(value) < 1e15) {
      const digits = value.toFixed(6).replace(/\.?0+$/, "").replace(/^-0$/, "0");
      last = { shown: digits.replace(".", decimalMark), value };
      display.value = last.shown;
      status.textContent = `= ${last.shown}`;
    } else {
      status.textContent = words.failed;
    }
  }

  function enter(key) {
    const startsAgain = status.textContent === `= ${display.value}` && /[\d.,(]/.test(key);
    display.value = (startsAgain ? "" : display.value) + key;
    status.textContent = "";
  }

  const actions = {
    C: () => (display.value = status.textContent = last.shown = ""),
    Del: () => (display.value = display.value.slice(0, -1)),
    "=": () => finish(),
    "×1/2": () => finish(1, 2),
    "×2/3": () => finish(2, 3),
  };
  const names = { C: words.clear, Del: words.delete };
  for (const key of `×1/2 ×2/3 C Del ( ) 7 8 9 ÷ 4 5 6 × 1 2 3 − 0 ${decimalMark} = +`.split(" ")) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.dataset.key = key;
    button.textContent = key === "Del" ? words.deleteKey : key;
    if (key in names) button.setAttribute("aria-label", names[key]);
    button.addEventListener("click", actions[key] ?? (() => enter(key)));
    keypad.append(button);
  }

  display.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "=") return;
    event.preventDefault();
    finish();
  });
  calculator.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    panel.open = false;
    panel.querySelector("summary").focus();
  });
  document.querySelector(".otree-body, .otree-wait-page").before(calculator);
})();
