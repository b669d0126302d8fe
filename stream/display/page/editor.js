// The case's segments, each with times, a surgeon and a date that can be edited.

import { clock, command, element, fixed, write } from "./page.js";

let shownCase;

function fill(row, values) {
  for (const input of row.querySelectorAll("input")) {
    const value = values[input.name];
    const text = value == null ? "" : input.name.endsWith("_s") ? clock(value, 1) : value;
    if (input !== document.activeElement && input.value !== text) input.value = text;
  }
}

export function showMarks(facts, time_s) {
  const { marks, segments } = facts;
  const rows = element("segments");
  // What was being typed belongs to the case that has gone.
  if (shownCase !== facts.case && element("editor").contains(document.activeElement)) document.activeElement.blur();
  shownCase = facts.case;
  while (rows.children.length > marks.segments.length) rows.lastElementChild.remove();
  while (rows.children.length < marks.segments.length) rows.append(element("segment").content.cloneNode(true));
  marks.segments.forEach((mark, index) => {
    const row = rows.children[index];
    const stored = segments.find((segment) => Math.abs(segment.start_s - mark.start_s) < 1e-3);
    row.dataset.start = mark.start_s;
    row.querySelector("output").textContent = stored ? `${fixed(stored.measures.path_length_mm, 1)} mm` : "";
    fill(row, mark);
  });
  fill(element("defaults"), marks);

  const latest = marks.segments.findLast((mark) => mark.start_s <= time_s + 0.5);
  const isOpen = latest?.end_s === null;
  element("mark").setAttribute("aria-pressed", isOpen);
  element("hand_over").disabled = !(latest && time_s < (latest.end_s ?? Infinity));
  const surgeon = (latest ?? marks).surgeon ?? "surgeon not named";
  write({
    "mark-name": isOpen ? "End capsulorhexis" : "Start capsulorhexis",
    "defaults-name": marks.segments.length ? "The next segment" : "This case",
    whose: facts.mode === "Live" ? `Case ${facts.case}  ·  ${surgeon}` : surgeon,
  });
}

function target(control) {
  const { start } = control.closest("tr").dataset;
  return { case: shownCase, segment: start === undefined ? null : Number(start) };
}

const editor = element("editor");
editor.addEventListener("change", ({ target: input }) => {
  command("edit", { ...target(input), field: input.name, text: input.value });
  const known = [...element("surgeons").options].some((option) => option.value === input.value);
  if (input.name === "surgeon" && input.value && !known) element("surgeons").append(new Option(input.value));
});
editor.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && event.target.blur());
element("segments").addEventListener("click", ({ target: button }) => {
  if (button.matches("button") && confirm("Remove this segment's marks?")) command("remove", target(button));
});
element("edit").onclick = () => (editor.hidden = !editor.hidden);
element("close-editor").onclick = () => (editor.hidden = true);
