// The labelling page: one frame at a time, corrected by mouse and keys.

import { across, pulled, shapes } from "./marks.js";
import { save } from "./saving.js";

const MAX_TIPS = 8;
const CLICK_PX = 3;
const STATES = { proposed: "Not checked yet", checked: "Checked", skipped: "Skipped" };
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const element = (id) => document.getElementById(id);
const stage = element("stage");

const { frames } = await (await fetch("labels")).json();
const undoable = [];
let current, selected, size, drag;
let zoomed = false;
let drawingLimbus = false;

const marks = () => frames[current].marks;
const advise = (text) => (element("advice").textContent = text);
const inPicture = ([x, y]) => [Math.min(Math.max(x, 0), size[0] - 1), Math.min(Math.max(y, 0), size[1] - 1)];

function draw() {
  const { video, time_s, marks } = frames[current];
  const checked = frames.filter((frame) => frame.marks.state === "checked").length;
  element("where").textContent = `Frame ${current + 1} of ${frames.length}, ${video} at ${time_s.toFixed(1)} s`;
  element("state").textContent = STATES[marks.state] + (marks.limbus ? "" : ", no eye marked");
  element("state").className = marks.state;
  element("count").textContent = `${checked} of ${frames.length} checked`;
  [...element("strip").children].forEach((button, index) => {
    button.className = frames[index].marks.state;
    button.ariaCurrent = index === current;
  });
  element("marks").replaceChildren(...(size ? shapes(marks, selected, 1 / stage.getScreenCTM().a) : []));
}

function frameView() {
  const [x, y, long] = marks().limbus ?? [];
  const box = zoomed && long ? [x - 0.7 * long, y - 0.7 * long, 1.4 * long, 1.4 * long] : [-0.5, -0.5, ...size];
  stage.setAttribute("viewBox", box.join(" "));
}

// Until the picture has loaded there is no size, and nothing can be changed or checked unseen.
async function show(index) {
  const wanted = (current = Math.min(Math.max(index, 0), frames.length - 1));
  [selected, size, drag, drawingLimbus] = [marks().tips.length - 1, null, null, false];
  element("marks").classList.remove("hidden");
  advise("");
  draw();
  const picture = Object.assign(new Image(), { src: `frames/${frames[wanted].image}` });
  const loaded = await picture.decode().then(() => true, () => false);
  if (wanted !== current) return;
  element("picture").setAttribute("href", picture.src);
  if (!loaded) return advise("This frame's picture cannot be loaded.");
  size = [picture.width, picture.height];
  frameView();
  draw();
}

const remember = () => undoable.push([current, structuredClone(marks())]);

function commit() {
  if (marks().state === "checked" && marks().tips.length && !marks().limbus) marks().state = "proposed";
  save(frames[current]);
  draw();
}

function change(edit) {
  remember();
  edit(marks());
  commit();
}

function settle(state) {
  if (state === "checked" && marks().tips.length && !marks().limbus) {
    return advise("A frame with tips needs its limbus: press L and drag across the eye.");
  }
  change((marks) => (marks.state = state));
  const open = frames.map((_, index) => index).filter((index) => frames[index].marks.state === "proposed");
  if (open.length) show(open.find((index) => index > current) ?? open[0]);
  else advise("Every frame is done. Press Ctrl-C in the terminal for the next step.");
}

function removeTip(index) {
  if (!marks().tips[index]) return;
  selected = marks().tips.length - 2;
  change(({ tips }) => tips.splice(index, 1));
}

function undo() {
  if (!undoable.length) return;
  const [index, old] = undoable.pop();
  frames[index].marks = old;
  save(frames[index]);
  show(index);
}

const MOVES = { ArrowLeft: () => show(current - 1), ArrowRight: () => show(current + 1), z: undo };
const EDITS = {
  Enter: () => settle("checked"),
  s: () => settle("skipped"),
  t: () => (selected = (selected + 1) % Math.max(1, marks().tips.length)),
  Delete: () => removeTip(selected),
  Backspace: () => removeTip(selected),
  l: () => advise((drawingLimbus = !drawingLimbus) ? "Drag across the eye, from one side to the other." : ""),
  n: () => change((marks) => Object.assign(marks, { tips: [], limbus: null })),
  e: () => ((zoomed = !zoomed), frameView()),
  h: () => element("marks").classList.toggle("hidden"),
};

function press(key) {
  const action = MOVES[key] ?? (size && EDITS[key]);
  if (!action || drag) return false;
  action();
  draw();
  return true;
}

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (event.shiftKey && NUDGES[key]) {
    const tip = size && marks().tips[selected];
    if (tip) change(({ tips }) => (tips[selected] = inPicture(tip.map((at, axis) => at + NUDGES[key][axis]))));
  } else if (event.repeat && EDITS[key]) {
    event.preventDefault(); // A held Enter must not check frames that nobody has seen.
  } else if (press(key)) {
    event.preventDefault();
  }
});

function pointer({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(stage.getScreenCTM().inverse());
  return [x, y];
}

function addTip(at) {
  if (marks().tips.length < MAX_TIPS && inPicture(at).every((value, axis) => value === at[axis])) {
    selected = marks().tips.push(at) - 1;
  }
}

// What a drag from here does as it moves, and what it does if it turns out to be a click.
function grab(target, from) {
  const { tip, quarter } = target.dataset;
  const { limbus } = marks();
  const shifted = (start, to) => start.map((value, axis) => (axis < 2 ? value + to[axis] - from[axis] : value));
  const click = () => addTip(from);
  if (drawingLimbus) return { move: (to) => (marks().limbus = across(from, to)) };
  if (quarter) return { move: (to) => (marks().limbus = pulled(limbus, Number(quarter), to)), click };
  if (tip) {
    const start = marks().tips[(selected = Number(tip))];
    return { move: (to) => (marks().tips[selected] = inPicture(shifted(start, to))) };
  }
  return target.matches(".grip") ? { move: (to) => (marks().limbus = shifted(limbus, to)), click } : { click };
}

stage.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || !size) return;
  remember();
  element("marks").classList.remove("hidden");
  drag = { ...grab(event.target, pointer(event)), start: event, moved: false };
  stage.setPointerCapture(event.pointerId);
});
stage.addEventListener("pointermove", (event) => {
  if (!drag?.move) return;
  drag.moved ||= Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > CLICK_PX;
  if (drag.moved) drag.move(pointer(event));
  draw();
});
stage.addEventListener("lostpointercapture", () => {
  if (!drag) return;
  if (!drag.moved) drag.click?.();
  if (JSON.stringify(undoable.at(-1)[1]) === JSON.stringify(marks())) undoable.pop();
  [drag, drawingLimbus] = [null, false];
  advise("");
  commit();
});
stage.addEventListener("contextmenu", (event) => {
  event.preventDefault();
  if (size) removeTip(Number(event.target.dataset.tip));
});
addEventListener("resize", draw);

for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => press(button.dataset.key);
frames.forEach((_, index) => {
  const button = Object.assign(document.createElement("button"), { textContent: index + 1, onclick: () => show(index) });
  element("strip").append(button);
});
show(frames.findIndex((frame) => frame.marks.state === "proposed"));
