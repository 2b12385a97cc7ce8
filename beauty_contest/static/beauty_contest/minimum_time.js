// Holds the Next button until the minimum time is over. The server checks it too.
(() => {
  const notice = document.getElementById("minimum-time");
  if (!notice) return;
  const next = document.querySelector(".otree-btn-next");
  const end = performance.now() + 1000 * Number(notice.dataset.seconds);

  function tick() {
    const left = Math.ceil((end - performance.now()) / 1000);
    next.disabled = left > 0;
    if (left > 0) {
      notice.querySelector("span").textContent = left;
      setTimeout(tick, 200);
    } else {
      notice.setAttribute("role", "status");
      notice.textContent = notice.dataset.over;
    }
  }
  tick();
})();
