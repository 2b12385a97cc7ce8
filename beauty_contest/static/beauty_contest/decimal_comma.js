// A number box follows the browser's language, not the page's, and may read 1,5 as 15.
// So a page with decimal commas gets a text box, which the server reads and checks.
(() => {
  const box = document.getElementById("id_choice");
  if (!box || !document.currentScript.dataset.half.includes(",")) return;
  const typed = box.value || box.defaultValue;
  Object.assign(box, { type: "text", inputMode: "decimal", autocomplete: "off", value: typed });
})();
