// What a person gets with no decision: by resting the mouse, by scrolling, or by waiting.

const REVEALING = ["display", "visibility", "opacity", "content"];
const SHORTEST_SHOWING_MS = 300;

function* styleRules(holder) {
  for (const rule of holder.cssRules) {
    if (rule instanceof CSSStyleRule) yield rule;
    else if (rule instanceof CSSMediaRule && matchMedia(rule.conditionText).matches)
      yield* styleRules(rule);
  }
}

/** The page's rules that show something else while the mouse rests on an element, made to hold. */
function hoverRules() {
  const isOwn = ({ href }) => !href || (href.startsWith(location.origin) && !/bootstrap/.test(href));
  const rules = [...document.styleSheets].filter(isOwn).flatMap((one) => [...styleRules(one)]);
  return rules.flatMap(({ selectorText, style }) => {
    const shows = (name) => !/^(|none|hidden|0)$/.test(style.getPropertyValue(name));
    const shown = REVEALING.filter(shows).map((name) => `${name}:${style.getPropertyValue(name)}`);
    return (shown.length ? selectorText.split(/,(?![^(]*\))/) : []).flatMap((selector) => {
      const host = /^([^(]*):hover(?: |::)/.exec(selector)?.[1];
      if (!host?.trim()) return [];
      // Where a script notes the look, to look is the seat's own choice.
      const hosts = [...document.querySelectorAll(`${host}:is(*)`)];
      if (hosts.some((one) => handlersOn(one, HOVERS).length)) return [];
      const always = selector.replace(":hover", ":not(.llm-none)");
      return `${always} {${shown.join(";")}; transition: none; pointer-events: none}`;
    });
  });
}

function whileHovering(read) {
  const rules = start.rules > 1 ? hoverRules() : [];
  if (!rules.length) return read();
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(rules.join("\n"));
  document.adoptedStyleSheets.push(sheet);
  const result = read();
  document.adoptedStyleSheets.pop();
  endAnimations();
  return result;
}

/** Puts into words each tooltip, and the length of each bar that is no mere sign of progress. */
function addWords(shown, nodes, buttons) {
  for (const one of shown.filter((one) => !one.closest("[data-llm-ignore]"))) {
    const node = nodes.get(one);
    const tip = (one.title || one.dataset.bsOriginalTitle || "").trim?.();
    const isRead = !one.matches(`${CONTROLS}, option, img, ${HOLDS_NO_TEXT}`) && !buttons.has(one);
    if (tip && isRead && !one.closest("button") && tip !== one.textContent.trim())
      node.children.push(` ${say("tooltip", { text: tip })} `);
    const isMeter = one.matches("meter");
    if (!isMeter && !one.matches(".progress-bar:not(:only-child)")) continue;
    const share = isMeter
      ? (one.value - one.min) / (one.max - one.min)
      : one.offsetWidth / one.parentElement.clientWidth;
    const percent = Math.round(100 * share) || 0;
    if (!hasWords(node)) node.children.push(` ${say("bar", { percent })} `);
  }
}

/** A part of the page that takes typing is a text box like any other. */
function markEditors(shown, nodes) {
  for (const one of shown)
    if (one.isContentEditable && !one.parentElement?.isContentEditable && !coverOf(one)) {
      const value = one.innerText.trim();
      Object.assign(nodes.get(one), { tag: "textarea", children: [], path: pathOf(one), value });
    }
}

const scrollable = new Set();
wrap(EventTarget.prototype, "addEventListener", function (original, type) {
  if (type === "scroll" && this instanceof Element) scrollable.add(this);
  original();
});

/** The seat reads all the text in a box, and a script may wait for a person to have done so. */
function scrollThrough() {
  for (const box of [...scrollable, ...document.querySelectorAll("[onscroll]")]) {
    const before = box.scrollTop;
    box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
    if (box.scrollTop !== before) box.dispatchEvent(new Event("scroll"));
  }
}

const showings = new WeakSet();

/** Whether it shows or hides something after a while, which it then does by the lab's clock. */
function isKeptForLater(animation) {
  const { endTime } = animation.effect.getComputedTiming();
  const isLasting = endTime >= SHORTEST_SHOWING_MS && Number.isFinite(endTime);
  if (!(start.rules > 1 && isLasting && animation instanceof CSSAnimation)) return false;
  if (!showings.has(animation) && animation.effect.getKeyframes().some((one) => one.visibility)) {
    showings.add(animation);
    animation.pause();
    animation.currentTime = 0;
    setTimeout(() => {
      if (animation.playState === "paused") animation.finish();
      noteChange();
    }, endTime);
  }
  return showings.has(animation);
}
