// A replay's pause, step, speed and seek.

import { clock, command, element, write } from "./page.js";

const SKIP_S = 5;
const slider = element("seek");

let facts = {};
let position_s = 0;
let isDragging = false;
let shownBands;

function togglePause() {
  if (!facts.at_end) return command(facts.playback.paused ? "play" : "pause");
  command("seek", { number: 0 }).then(() => command("play"));
}

export const replayKeys = {
  " ": togglePause,
  ",": () => command("step", { number: -1 }),
  ".": () => command("step", { number: 1 }),
  arrowleft: () => command("seek", { number: position_s - SKIP_S }),
  arrowright: () => command("seek", { number: position_s + SKIP_S }),
};

export function showPosition(time_s) {
  position_s = time_s;
  if (!facts.span_s) return;
  if (!isDragging) slider.value = time_s;
  const { seek_s } = facts.playback;
  const isHurrying = !facts.at_end && seek_s > facts.analysed_to_s + 0.5;
  const time = clock(isDragging ? slider.valueAsNumber : time_s, 2);
  write({ position: isHurrying ? `Analysing up to ${clock(seek_s)}` : `${time} / ${clock(Number(slider.max))}` });
}

function band(kind, from_s, to_s) {
  const share = (time_s) => `${(100 * time_s) / (slider.max - slider.min)}%`;
  const span = Object.assign(document.createElement("span"), { className: kind });
  Object.assign(span.style, { left: share(from_s - slider.min), width: share(to_s - from_s) });
  return span;
}

export function showTransport(newFacts) {
  facts = newFacts;
  element("transport").hidden = !facts.span_s || Boolean(facts.ended);
  if (!facts.span_s) return;
  const [start_s, end_s] = facts.span_s;
  const analysed_s = facts.analysed_to_s ?? start_s;
  Object.assign(slider, { min: start_s, max: Math.max(end_s ?? 0, analysed_s) });
  write({ play: facts.at_end ? "Again" : facts.playback.paused ? "Play" : "Pause" });

  const pace = element("pace");
  const speed = String(facts.playback.speed ?? "");
  if (![...pace.options].some((option) => option.value === speed)) pace.add(new Option(`${speed}×`, speed));
  if (pace !== document.activeElement) pace.value = speed;
  const marked = facts.marks.segments.map((mark) => ["marked", mark.start_s, mark.end_s ?? analysed_s]);
  const bands = [["analysed", start_s, analysed_s], ...marked];
  if (shownBands !== (shownBands = String(bands))) element("bands").replaceChildren(...bands.map((one) => band(...one)));
}

element("play").onclick = togglePause;
element("back").onclick = replayKeys[","];
element("forward").onclick = replayKeys["."];
element("pace").onchange = ({ target }) => {
  command("speed", { number: target.value ? Number(target.value) : null });
  target.blur();
};
slider.oninput = () => (isDragging = true);
slider.onchange = () => {
  isDragging = false;
  command("seek", { number: slider.valueAsNumber });
  slider.blur();
};
