// Steps through the operations, and saves each one's marks on leaving it.

import { address, clock, element, highlight, prepareFilm, showFilm, showFrame, showNear } from "./film.js";
import { handOver, nearest, setEnd, setStart, showSegments } from "./segments.js";

const PLAY_MS = 50;

let items = [];
let item;
let time_s = 0;
let playing;
let isChanged = false;
let lastSurgeon = null;
let nextRating = "cf";
let work = Promise.resolve();

async function ask(method, path, query, body) {
  const response = await fetch(address(path, query), { method, body: body && JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function say(text, isFault = false) {
  Object.assign(element("status"), { textContent: text, className: isFault ? "fault" : "" });
}

// One at a time and in order, so that a quick key never lands on the wrong operation.
function inTurn(action) {
  return (...given) => (work = work.then(() => action(...given)).catch(({ message }) => say(`Not done: ${message}`, true)));
}

function go(to_s) {
  if (!item) return;
  time_s = Math.min(Math.max(to_s, 0), item.length_s);
  element("seek").value = time_s;
  element("position").textContent = `${clock(time_s)} / ${clock(item.length_s)}`;
  showFrame(item, time_s);
  showNear(item, time_s, go);
  highlight(time_s, item.segments);
}

function play(isOn) {
  clearInterval(playing);
  playing = isOn && setInterval(() => (time_s < item.length_s ? go(time_s + PLAY_MS / 1000) : play(false)), PLAY_MS);
  document.body.classList.toggle("playing", isOn);
}

function changed(redraws = true) {
  isChanged = true;
  item.skip &&= !item.segments.length;
  say("Not saved yet");
  if (redraws) showSegments(item, changed);
  highlight(time_s, item.segments);
}

async function list() {
  const listing = await ask("GET", "items");
  items = listing.items;
  document.body.classList.toggle("cases", !listing.recordings);
  element("items").replaceChildren(...items.map(({ name, done }) => new Option(`${done ? "✓" : "○"} ${name}`, name)));
  element("progress").textContent = `${items.filter(({ done }) => done).length} of ${items.length} done`;
}

const load = async (name) => ({ name, ...(await ask("GET", "item", { name })) });
const neighbour = (step) => items[items.findIndex(({ name }) => name === element("items").value) + step]?.name;

async function open(name) {
  play(false);
  await list();
  element("items").value = name;
  // A file that cannot be read must not show the last one's pictures under its own name.
  [item, isChanged, nextRating] = [undefined, false, "cf"];
  showFilm({ parts: [] });
  element("segments").replaceChildren();
  item = await load(name);
  element("seek").max = item.length_s;
  element("parts").textContent = item.parts.slice(1).map((part) => `+ ${part.name}`).join(" ");
  element("split").hidden = item.parts.length < 2;
  showFilm(item, go);
  showSegments(item, changed);
  go(item.segments[0]?.start_s ?? 0);
  if (neighbour(1)) load(neighbour(1)).then(prepareFilm, () => {});
}

async function save() {
  if (!isChanged) return;
  const { name, segments, skip } = item;
  if (segments.some(({ end_s }) => end_s == null) && !document.body.matches(".cases")) throw new Error("mark the end");
  say(await ask("PUT", "item", { name }, { segments, skip }));
  isChanged = false;
  lastSurgeon = segments[0]?.surgeon ?? lastSurgeon;
  const known = new Set([...element("surgeons").options].map(({ value }) => value));
  for (const { surgeon } of segments) if (surgeon && !known.has(surgeon)) element("surgeons").append(new Option(surgeon));
}

async function move(step) {
  await save();
  await open(neighbour(step) ?? element("items").value);
}

async function regroup(how) {
  await save();
  await open(await ask("POST", how, { name: item.name }));
}

function rate(score) {
  const segment = nearest(item, time_s);
  if (!segment || document.body.matches(".cases")) return;
  segment[nextRating] = score;
  nextRating = nextRating === "cf" ? "rf" : "cf";
  changed();
}

const here = () => Math.min(Number(time_s.toFixed(1)), Math.floor(item.length_s * 100) / 100);
const actions = {
  start: () => (setStart(item, here(), lastSurgeon), changed()),
  end: () => (setEnd(item, here()), changed()),
  "hand-over": () => (handOver(item, here()), changed()),
  play: () => play(!playing),
  save: () => move(1),
  next: () => move(1),
  previous: () => move(-1),
  join: () => regroup("join"),
  split: () => regroup("split"),
  skip: () => {
    if (item.segments.length) throw new Error("remove its segments first");
    item.skip = isChanged = true;
    return move(1);
  },
};
const keys = { ",": () => go(time_s - 0.1), ".": () => go(time_s + 0.1) };
keys.arrowleft = ({ shiftKey }) => go(time_s - (shiftKey ? 10 : 1));
keys.arrowright = ({ shiftKey }) => go(time_s + (shiftKey ? 10 : 1));
for (const score of [2, 3, 4, 5]) keys[score] = () => rate(score);
for (const [id, action] of Object.entries(actions)) {
  const { key } = element(id).dataset;
  element(id).onclick = inTurn(action);
  if (!key) continue;
  keys[key] = ({ repeat }) => repeat || !element(id).checkVisibility() || action();
  element(id).append(Object.assign(document.createElement("kbd"), { textContent: key.replace(" ", "space") }));
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target.matches("fieldset input")) return ["enter", "escape"].includes(key) && event.target.blur();
  if (!keys[key] || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  inTurn(keys[key])(event);
});
addEventListener("beforeunload", (event) => isChanged && event.preventDefault());
element("seek").oninput = ({ target }) => go(target.valueAsNumber);
element("items").onchange = inTurn(async ({ target }) => {
  const chosen = target.value;
  target.blur();
  target.value = item?.name ?? chosen;
  await save();
  await open(chosen);
});

inTurn(async () => {
  await list();
  await open((items.find(({ done }) => !done) ?? items[0]).name);
})();
