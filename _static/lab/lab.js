// What oTree's own templates leave out for screen readers and keyboards.
const labWords = document.currentScript.dataset;
document.documentElement.lang ||= labWords.language ?? "en";
document.querySelector(".otree-body, .otree-wait-page")?.setAttribute("role", "main");
document.getElementById("_otree-title")?.setAttribute("aria-level", "1");
document.querySelector(".otree-form-errors")?.setAttribute("role", "alert");
document.querySelector(".progress-bar")?.setAttribute("aria-label", labWords.waiting ?? "Waiting");
document.querySelector(".otree-chat__input")?.setAttribute("aria-label", labWords.message ?? "Your message");
document.querySelector(".otree-chat__messages")?.setAttribute("role", "log");
document.querySelector(".otree-chat__messages")?.setAttribute("tabindex", "0");

for (const field of document.querySelectorAll("._formfield")) {
  if (field.querySelector("input[type=radio]")) {
    field.setAttribute("role", "radiogroup");
    field.setAttribute("aria-label", field.querySelector("label").textContent.trim());
  }
}

document.querySelector(".has-errors :is(input, select, textarea)")?.focus();
