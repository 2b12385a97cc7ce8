offer.textContent = `One box holds ${js_vars.prize} points.`;
boxes.addEventListener("click", (event) => (forminputs.box.value = event.offsetX < 150 ? 1 : 2));
