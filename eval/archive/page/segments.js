// An operation's segments, and how a start, an end or a hand-over at the cursor changes them.

import { clock, element } from "./film.js";

// The segment that the cursor is in, or else the nearest.
export function nearest({ segments }, time_s) {
  const distance = ({ start_s, end_s }) => Math.max(start_s - time_s, time_s - (end_s ?? start_s), 0);
  return segments.toSorted((a, b) => distance(a) - distance(b))[0];
}

export function setStart(item, time_s, surgeon) {
  const segment = nearest(item, time_s);
  if (!segment) return item.segments.push({ ...item.known, surgeon: item.known.surgeon ?? surgeon, start_s: time_s, end_s: null });
  segment.start_s = time_s;
  if (segment.end_s <= time_s) segment.end_s = null;
}

export function setEnd(item, time_s) {
  const segment = nearest(item, time_s);
  if (!(segment?.start_s < time_s)) throw new Error("mark the start first, before the end");
  segment.end_s = time_s;
}

export function handOver(item, time_s) {
  const first = nearest(item, time_s);
  if (!(first?.start_s < time_s && time_s < (first.end_s ?? Infinity))) throw new Error("the cursor is in no segment");
  item.segments.splice(item.segments.indexOf(first) + 1, 0, { start_s: time_s, end_s: first.end_s, date: first.date });
  first.end_s = time_s;
}

export function showSegments(item, onChange) {
  const forms = item.segments.map((segment) => {
    const form = element("segment").content.cloneNode(true).firstElementChild;
    const { start_s, end_s } = segment;
    const rest = end_s == null ? "…" : `${clock(end_s)} (${(end_s - start_s).toFixed(1)} s)`;
    form.querySelector("b").textContent = `${clock(start_s)} to ${rest}`;
    form.querySelector(".remove").onclick = () => {
      item.segments.splice(item.segments.indexOf(segment), 1);
      onChange(true);
    };
    for (const input of form.querySelectorAll("input")) {
      input.value = segment[input.name] ?? "";
      input.oninput = () => {
        segment[input.name] = input.value === "" ? null : input.type === "number" ? Number(input.value) : input.value;
        onChange(false);
      };
    }
    return form;
  });
  element("segments").replaceChildren(...(forms.length ? forms : [item.skip ? "No capsulorhexis here." : "Not marked."]));

  const share = (time_s) => `${(100 * time_s) / item.length_s}%`;
  const bands = item.segments.map(({ start_s, end_s }) => {
    const band = document.createElement("span");
    Object.assign(band.style, { left: share(start_s), width: share((end_s ?? start_s) - start_s) });
    return band;
  });
  element("bands").replaceChildren(...bands);
}
