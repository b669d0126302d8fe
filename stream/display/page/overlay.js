// Draws a frame with its own results on it, the attention inset and the score's history.

const TRAIL_S = 2;
const TRAIL_SMOOTHING_S = 0.05;
const WORKING = "#56d4ff";
const HISTORY_S = 60;
const OTHER = "#ffffff";

// Each tip's recent places in the eye's coordinates, so that a trail moves with the eye.
const trails = new Map();

let trailedTo_s = 0;

function extendTrails({ time_s, tips, limbus }) {
  if (time_s === trailedTo_s && trails.size) return;
  // After a seek or a gap, a line from the last place would be a path that the tip never took.
  if (!(time_s > trailedTo_s && time_s - trailedTo_s < 0.5)) trails.clear();
  trailedTo_s = time_s;
  for (const [id, [x, y]] of Object.entries(tips)) {
    const [centreX, centreY, diameter] = limbus;
    if (!trails.has(id)) trails.set(id, []);
    const place = { time_s, x: (x - centreX) / diameter, y: (y - centreY) / diameter };
    // The tracker's error changes from frame to frame on purpose, and would make a raw trail zigzag.
    const last = trails.get(id).at(-1) ?? place;
    const kept = Math.exp((last.time_s - time_s) / TRAIL_SMOOTHING_S);
    for (const axis of ["x", "y"]) place[axis] += kept * (last[axis] - place[axis]);
    trails.get(id).push(place);
  }
  for (const [id, trail] of trails) {
    while (trail.length && trail[0].time_s < time_s - TRAIL_S) trail.shift();
    if (!trail.length) trails.delete(id);
  }
}

function resize(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return canvas.getContext("2d");
}

function stroke(context, colour, width, trace) {
  context.beginPath();
  trace();
  Object.assign(context, { strokeStyle: colour, lineWidth: width, lineJoin: "round" }).stroke();
}

export function drawFrame(canvas, picture, view) {
  const context = resize(canvas, picture.width, picture.height);
  context.resetTransform();
  context.drawImage(picture, 0, 0);
  extendTrails(view);
  if (!view.limbus) return;

  const [width, height] = view.size_wh;
  const unit = height / 280;
  context.scale(picture.width / width, picture.height / height);
  context.translate(0.5, 0.5);
  for (const [x, y, long, short, angle] of [view.limbus, view.pupil].filter(Boolean)) {
    stroke(context, "#ffffffa0", unit, () => context.ellipse(x, y, long / 2, short / 2, angle, 0, 2 * Math.PI));
  }
  const [centreX, centreY, diameter] = view.limbus;
  for (const [id, [x, y]] of Object.entries(view.tips)) {
    const colour = Number(id) === view.figures.working_tip ? WORKING : OTHER;
    stroke(context, `${colour}c0`, 1.5 * unit, () => {
      for (const place of trails.get(id) ?? []) context.lineTo(centreX + place.x * diameter, centreY + place.y * diameter);
    });
    const ring = () => context.arc(x, y, 6 * unit, 0, 2 * Math.PI);
    stroke(context, "#000000a0", 3.2 * unit, ring);
    stroke(context, colour, 1.6 * unit, ring);
  }
}

export async function drawAttention(canvas, { weights, covers_wh, jpeg_base64 }) {
  const bytes = Uint8Array.from(atob(jpeg_base64), (character) => character.charCodeAt(0));
  const heat = new ImageData(weights[0].length, weights.length);
  weights.flat().forEach((weight, cell) => heat.data.set([86, 212, 255, 220 * weight], 4 * cell));
  const [picture, glow] = await Promise.all([createImageBitmap(new Blob([bytes])), createImageBitmap(heat)]);
  const context = resize(canvas, picture.width, picture.height);
  context.drawImage(picture, 0, 0);
  context.fillStyle = "#00000060";
  context.fillRect(0, 0, picture.width, picture.height);
  context.drawImage(glow, 0, 0, ...covers_wh);
}

export function drawHistory(canvas, history) {
  const [width, height, margin] = [400, 300, 8];
  const context = resize(canvas, width, height);
  const y = (score) => margin + (1 - score) * (height - 2 * margin);
  context.clearRect(0, 0, width, height);
  context.setLineDash([]);
  stroke(context, "#4a5564", 2, () => [0, 0.5, 1].forEach((level) => context.rect(0, y(level), width, 0)));
  const from_s = Math.max(history[0][0], history.at(-1)[0] - HISTORY_S);
  const span_s = Math.max(history.at(-1)[0] - from_s, 10);
  for (const [model, colour, dashes] of [[2, OTHER, [10, 8]], [1, WORKING, []]]) {
    context.setLineDash(dashes);
    stroke(context, colour, 6, () => {
      history.forEach((scores, index) => {
        if (scores[model] === null) return;
        const isJoined = index && history[index - 1][model] !== null && scores[0] - history[index - 1][0] < 2;
        context[isJoined ? "lineTo" : "moveTo"](((scores[0] - from_s) / span_s) * width, y(scores[model]));
      });
    });
  }
}
