// Keys, pedals and buttons; and keeping the page where they reach it, awake and in focus.

import { command, element, write } from "./page.js";
import { replayKeys } from "./transport.js";

// A field that is left in focus would swallow the pedal for the rest of the day.
const TYPING_MS = 10_000;

let bindings;
let wakeLock;
let typedAt = 0;

function showScore(isShown) {
  element("skill").hidden = !isShown;
  write({ "hide-name": isShown ? "Hide score" : "Show score" });
  // Not localStorage, which is kept for each port, and the port changes from day to day.
  document.cookie = `rhexis-score=${isShown ? "shown" : "hidden"}; max-age=31536000; samesite=strict`;
}

const actions = {
  mark: () => command("mark"),
  hand_over: () => command("hand_over"),
  next_case: () => command("next_case"),
  hide_score: () => showScore(element("skill").hidden),
};

export function bindKeys(facts) {
  if (bindings) return;
  bindings = {};
  for (const [action, keys] of Object.entries(facts.keys)) {
    for (const key of keys) bindings[key.toLowerCase()] = actions[action];
    const hint = Object.assign(document.createElement("kbd"), { textContent: keys[0]?.replace(" ", "Space") });
    element(action).append(hint);
  }
  if (facts.span_s) Object.assign(bindings, replayKeys);
}

const isTyping = () => document.activeElement.matches("#editor input");

function showFocus() {
  if (isTyping() && performance.now() - typedAt > TYPING_MS) document.activeElement.blur();
  const away = isTyping() ? "Keys and pedal type into the field. Enter ends that." : "Keys and pedal will not work. Click here.";
  element("unfocused").hidden = document.hasFocus() && !isTyping();
  write({ unfocused: isTyping() ? away : `Keyboard focus lost. ${away}` });
}

async function stayAwake() {
  if (document.hidden || (wakeLock && !wakeLock.released)) return;
  wakeLock = await navigator.wakeLock?.request("screen").catch(() => undefined);
  write({ asleep: wakeLock ? "" : "This browser will not keep the screen awake" });
}

addEventListener("keydown", (event) => {
  typedAt = performance.now();
  const action = bindings?.[event.key.toLowerCase()];
  if (!action || event.target.matches("#editor input") || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  // A pedal that is held down repeats its key.
  if (!event.repeat || [",", "."].includes(event.key)) action();
});
addEventListener("focusin", () => (typedAt = performance.now()));
// Or the pedal's key would press the last button again.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
for (const [name, action] of Object.entries(actions)) element(name).onclick = action;
element("full-screen").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

showScore(!document.cookie.includes("rhexis-score=hidden"));
setInterval(showFocus, 200);
setInterval(stayAwake, 5000);
stayAwake();
