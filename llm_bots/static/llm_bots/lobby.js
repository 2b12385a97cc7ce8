// Counts the lobby's wait down. Asking the server is also how it knows that this person is here.

let endsAt = null;
let secondsLeft = 0;

function take(wait) {
  document.getElementById("wait").replaceWith(wait);
  secondsLeft = Number(wait.dataset.seconds);
  endsAt = wait.dataset.paused ? null : Date.now() + secondsLeft * 1000;
  draw();
}

function draw() {
  if (endsAt) secondsLeft = Math.max(0, Math.round((endsAt - Date.now()) / 1000));
  const seconds = String(secondsLeft % 60).padStart(2, "0");
  document.getElementById("countdown").textContent = `${Math.floor(secondsLeft / 60)}:${seconds}`;
}

// By this mark the lab knows the tab again, even if the room has another session by then.
const address = new URL(location.href);
address.searchParams.set("llm_visit", document.getElementById("wait").dataset.visit);
history.replaceState(null, "", address);

take(document.getElementById("wait"));
setInterval(draw, 250);
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  const answer = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  const text = await answer?.text().catch(() => null);
  if (text == null || answer.status >= 500) {
    endsAt = null; // the lab is away, and so its clock stands still
  } else if (answer.status === 202) {
    take(new DOMParser().parseFromString(text, "text/html").getElementById("wait"));
  } else {
    location.reload();
  }
}
