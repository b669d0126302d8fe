// Receives the case's facts and its views, and keeps the page true to them.

import { drawAttention, drawFrame } from "./overlay.js";

const STALE_MS = 900;
const NEWLINE = 10;

const element = (id) => document.getElementById(id);
const fixed = (value, digits, factor = 1) => (value == null ? "–" : (value * factor).toFixed(digits));
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

let facts = {};
let shownAttention;
let staleTimer;

function write(texts) {
  for (const [id, text] of Object.entries(texts)) {
    if (element(id).textContent !== (text ?? "")) element(id).textContent = text ?? "";
  }
}

function setState(state, text) {
  clearTimeout(staleTimer);
  document.body.dataset.state = state;
  write({ state: text });
}

function showFigures({ time_s, path_length_mm, speed_mm_s, tracked_fraction, unmeasured, skill, withheld }) {
  write({
    time: clock(time_s),
    path: fixed(path_length_mm, 1),
    speed: fixed(speed_mm_s, 1),
    tracked: fixed(tracked_fraction, 0, 100),
    unmeasured: unmeasured && `No path: ${unmeasured}.`,
    withheld: withheld && `No score: ${withheld}.`,
  });
  element("scores").hidden = !skill;
  for (const [model, expert] of Object.entries(skill ?? {})) {
    element(`${model}-bar`).value = expert;
    write({ [model]: expert.toFixed(2) });
  }
}

function showHealth(fps, delay_ms, dropped) {
  const parts = [`${fixed(fps, 1)} fps`, `delay ${fixed(delay_ms, 0)} ms`, `${dropped} dropped`];
  write({ health: [...parts, facts.device, `model ${facts.model}`].join("  ·  ") });
}

async function showView(message) {
  const bytes = new Uint8Array(message);
  const split = bytes.indexOf(NEWLINE);
  const view = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  const picture = await createImageBitmap(new Blob([bytes.subarray(split + 1)]));
  drawFrame(element("video"), picture, view);
  picture.close();
  if (facts.ended || socket.readyState !== WebSocket.OPEN) return;

  setState("running", facts.mode);
  staleTimer = setTimeout(() => setState("stale", "No picture is arriving"), STALE_MS);
  showFigures({ time_s: view.time_s, ...view.rolling });
  showHealth(view.fps, view.latency_ms, view.dropped);
  const { attention } = view.rolling;
  element("inset").hidden = !attention;
  if (attention && attention.jpeg_base64 !== shownAttention) {
    shownAttention = attention.jpeg_base64;
    await drawAttention(element("attention-map"), attention);
  }
}

function showFacts() {
  write({ source: facts.source, notice: facts.notice });
  if (!facts.ended) return;
  if (!facts.case) return setState("stale", facts.ended);
  setState(facts.failed ? "failed" : "ended", facts.ended);
  const [{ measures, skill, withheld }] = facts.case.segments;
  const { duration_s: time_s, mean_speed_mm_s: speed_mm_s, withheld: unmeasured } = measures;
  showFigures({ ...measures, time_s, speed_mm_s, unmeasured, skill, withheld });
  showHealth(facts.case.fps, facts.case.latency_ms?.p50, facts.case.frames.dropped);
  write({ "speed-name": "Mean speed", validation: facts.validation });
  for (const label of document.querySelectorAll(".standing")) label.textContent = "whole case";
  element("inset").hidden = true;
}

const socket = new WebSocket(`ws://${location.host}/views`);
socket.binaryType = "arraybuffer";
socket.onmessage = async ({ data }) => {
  if (typeof data === "string") {
    facts = JSON.parse(data);
    return showFacts();
  }
  try {
    await showView(data);
  } finally {
    if (socket.readyState === WebSocket.OPEN) socket.send("painted");
  }
};
socket.onclose = () => facts.ended || setState("stale", "The monitor has stopped");
