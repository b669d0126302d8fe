// Receives the monitor's facts and views, and keeps the page true to them.

import { showMarks } from "./editor.js";
import { clearFigures, showFigures, showStored } from "./figures.js";
import { bindKeys } from "./keys.js";
import { drawFrame } from "./overlay.js";
import { element, fixed, write } from "./page.js";
import { showPosition, showTransport } from "./transport.js";

const STALE_MS = 800;
const RETRY_MS = 500;
const NEWLINE = 10;

let facts = {};
let view;
let socket;
let [toldAt, shownAt] = [performance.now(), -Infinity];

// The page's state, its name, and why it has no live picture.
function condition() {
  if (facts.ended) return facts.failed ? ["failed", "Stopped", facts.ended] : ["ended", facts.ended];
  if (!facts.mode) return ["waiting", "Starting"];
  if (socket.readyState !== WebSocket.OPEN) return ["stale", "The monitor has stopped"];
  if (performance.now() - toldAt > STALE_MS) return ["stale", "The monitor does not answer"];
  if (facts.trouble || performance.now() - shownAt > STALE_MS) {
    return view ? ["stale", "No picture is arriving", facts.trouble] : ["waiting", "Starting", facts.trouble];
  }
  if (view.is_late) return ["stale", "The picture is behind", `It is ${fixed(view.latency_ms / 1000, 1)} s old.`];
  if (facts.at_end) return ["ended", "Ended"];
  return ["running", facts.playback?.paused ? "Paused" : facts.mode];
}

function showState() {
  const [state, name, cause] = condition();
  const hasPicture = state === "running" || state === "ended";
  document.body.dataset.state = state;
  write({ state: name, "trouble-title": hasPicture ? "" : name, "trouble-cause": cause });
  if (state === "running") showFigures(view, facts);
  else if ((state === "ended" || state === "failed") && facts.segments?.length) showStored(facts.segments.at(-1), facts);
  else clearFigures();

  const pace = [`source ${fixed(facts.source_fps, 1)} fps`, `analysed ${fixed(view?.fps, 1)} fps`];
  const live = state === "running" ? [...pace, `delay ${fixed(view.latency_ms, 0)} ms`] : [];
  const parts = [...live, view && `${view.dropped} dropped`, facts.device, facts.model && `model ${facts.model}`];
  write({ health: parts.filter(Boolean).join("  ·  ") });
}

async function showView(message) {
  const bytes = new Uint8Array(message);
  const split = bytes.indexOf(NEWLINE);
  const picture = await createImageBitmap(new Blob([bytes.subarray(split + 1)]));
  view = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  shownAt = performance.now();
  drawFrame(element("video"), picture, view);
  picture.close();
  showPosition(view.time_s);
}

function showFacts() {
  toldAt = performance.now();
  write({ source: facts.source, notice: facts.notice, alarms: facts.alarms?.join("\n") });
  element("recording").hidden = !facts.is_recording || Boolean(facts.unrecorded || facts.trouble || facts.ended);
  element("next_case").hidden = facts.mode !== "Live";
  bindKeys(facts);
  if (!facts.marks) return;
  // A live case's clock runs on without a picture, so all of its marks are in the past.
  showMarks(facts, facts.mode === "Live" ? Number.MAX_VALUE : (view?.time_s ?? 0));
  showTransport(facts);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/views`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = async ({ data, target }) => {
    try {
      if (typeof data === "string") {
        facts = JSON.parse(data);
        showFacts();
      } else {
        await showView(data);
      }
      // Laying the figures out for every frame would take the time that the frames need.
      if (typeof data === "string" || document.body.dataset.state !== "running") showState();
    } finally {
      if (typeof data !== "string" && target.readyState === WebSocket.OPEN) target.send("painted");
    }
  };
  // A tablet's network comes and goes.
  socket.onclose = () => facts.ended || setTimeout(connect, RETRY_MS);
}

connect();
setInterval(showState, 100);
