// Keeps what a person has entered across a reload, and sends a form again that never arrived.

const KEY = "llm-answers";

function keep(entries, isSent) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ path: location.pathname, entries, isSent }));
  } catch {
    // A browser that stores nothing must still be able to play.
  }
}

function takeKept() {
  try {
    const kept = JSON.parse(sessionStorage.getItem(KEY));
    sessionStorage.removeItem(KEY);
    return kept?.path === location.pathname ? kept : null;
  } catch {
    return null;
  }
}

export const keepUnsent = (form) => keep([...new FormData(form)], false);
export const keepSent = (form, submitter) => keep([...new FormData(form, submitter)], true);

export function hiddenInput(form, name, value) {
  const input = Object.assign(document.createElement("input"), { type: "hidden", name, value });
  return form.appendChild(input);
}

/** `hasArrived` is true on the page that the server gives in answer to this form. */
export function restore(form, hasArrived) {
  const kept = takeKept();
  if (!kept || hasArrived) return;
  if (!kept.isSent) return fillIn(form, kept.entries);
  const again = document.body.appendChild(document.createElement("form"));
  again.method = "post";
  for (const [name, value] of kept.entries) hiddenInput(again, name, value);
  HTMLFormElement.prototype.submit.call(again);
}

export function fillIn(form, entries) {
  for (const field of form.querySelectorAll("input[name], select[name], textarea[name]")) {
    const values = entries.filter(([name]) => name === field.name).map(([, value]) => value);
    if (["radio", "checkbox"].includes(field.type)) field.checked = values.includes(field.value);
    else if (["hidden", "file", "submit"].includes(field.type) || !values.length) continue;
    else field.value = values[0];
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
