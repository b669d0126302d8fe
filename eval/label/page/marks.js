// Draws a frame's tips and limbus, and reshapes the limbus. A limbus is [x, y, long, short, angle in radians].

const MIN_AXIS_PX = 10;

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// The end of an axis, for each quarter turn from the long one.
function end([x, y, long, short, angle], quarter) {
  const radius = (quarter % 2 ? short : long) / 2;
  const turn = angle + (quarter * Math.PI) / 2;
  return [x + radius * Math.cos(turn), y + radius * Math.sin(turn)];
}

// With one axis between these points, and the other of this length, or else a circle.
export function across([x1, y1], [x2, y2], other) {
  const length = Math.max(MIN_AXIS_PX, Math.hypot(x2 - x1, y2 - y1));
  const angle = Math.atan2(y2 - y1, x2 - x1);
  other ??= length;
  const axes = length >= other ? [length, other, angle] : [other, length, angle + Math.PI / 2];
  return [(x1 + x2) / 2, (y1 + y2) / 2, ...axes];
}

export function pulled(limbus, quarter, to) {
  return across(end(limbus, quarter + 2), to, limbus[quarter % 2 ? 2 : 3]);
}

// `unit` is one screen pixel in the picture's pixels.
export function shapes({ tips, limbus }, selected, unit) {
  const drawn = [];
  if (limbus) {
    const [cx, cy, long, short, angle] = limbus;
    const ring = { cx, cy, rx: long / 2, ry: short / 2, transform: `rotate(${(angle * 180) / Math.PI} ${cx} ${cy})` };
    drawn.push(shape("ellipse", { class: "limbus", ...ring }), shape("ellipse", { class: "grip", ...ring }));
    for (const quarter of [0, 1, 2, 3]) {
      const [x, y] = end(limbus, quarter);
      const box = { x: x - 6 * unit, y: y - 6 * unit, width: 12 * unit, height: 12 * unit };
      drawn.push(shape("rect", { class: "handle", "data-quarter": quarter, ...box }));
    }
  }
  tips.forEach(([cx, cy], index) => {
    const look = index === selected ? "tip selected" : "tip";
    drawn.push(shape("circle", { class: look, "data-tip": index, cx, cy, r: 13 * unit }));
    drawn.push(shape("circle", { class: "dot", cx, cy, r: 2 * unit }));
  });
  return drawn;
}
