// The numbers beside the picture.

import { drawAttention, drawHistory } from "./overlay.js";
import { clock, element, fixed, write } from "./page.js";

const SPANS = { unmarked: "Not marked", ahead: "Not begun", running: "● Capsulorhexis", ended: "■ Capsulorhexis" };
const NETWORKS = ["attention", "keypoints"];

let shownAttention;
let shownHistory;

function show(figures, { spanName, standing, speedName = "Speed", scoreWords, scoreNames }) {
  const { elapsed_s, path_length_mm, speed_mm_s, off_centre_mm, tracked_fraction, unmeasured, skill, withheld } = figures;
  // A score of duration, motion or combined is its bundle's only one.
  const timed = Object.keys(skill ?? {}).find((key) => !NETWORKS.includes(key));
  write({
    span: spanName,
    time: clock(elapsed_s),
    path: fixed(path_length_mm, path_length_mm < 999.9 ? 1 : 0),
    "speed-name": speedName,
    speed: fixed(speed_mm_s, 1),
    "off-centre": fixed(off_centre_mm, 1),
    tracked: fixed(tracked_fraction, 0, 100),
    unmeasured: unmeasured && `No path: ${unmeasured}.`,
    withheld: withheld && `${skill ? "One score only" : "No score"}: ${withheld}.`,
    attention: fixed(skill?.attention, 2),
    keypoints: fixed(skill?.keypoints, 2),
    timed: fixed(skill?.[timed], 2),
    "timed-name": timed && `From ${scoreNames[timed]}`,
    "score-title": skill ? scoreWords.title : "Score",
    validation: skill && scoreWords.note,
  });
  for (const key of NETWORKS) element(key).parentElement.hidden = Boolean(timed);
  element("timed").parentElement.hidden = !timed;
  for (const label of document.querySelectorAll(".standing")) label.textContent = standing;
  element("motion").dataset.span = figures.span;
  element("scores").hidden = !skill;
  element("inset").hidden = !figures.attention;
  element("lately").hidden = !(figures.history?.length > 1);
}

export function showFigures({ figures }, facts) {
  const isStored = figures.span === "ended";
  show(figures, {
    spanName: SPANS[figures.span],
    standing: isStored ? "ended" : "provisional",
    scoreWords: isStored ? facts.stored_score : facts.rolling_score,
    scoreNames: facts.score_names,
  });
  const { attention, history } = figures;
  if (attention && attention.jpeg_base64 !== shownAttention) {
    shownAttention = attention.jpeg_base64;
    drawAttention(element("attention-map"), attention);
  }
  if (history.length > 1 && history.at(-1)[0] !== shownHistory) {
    shownHistory = history.at(-1)[0];
    drawHistory(element("history"), history);
  }
}

export function showStored({ kind, marked, measures, skill, withheld }, facts) {
  const { duration_s: elapsed_s, mean_speed_mm_s: speed_mm_s, decentration_mm: off_centre_mm } = measures;
  const figures = { ...measures, elapsed_s, speed_mm_s, off_centre_mm, unmeasured: measures.withheld, skill, withheld };
  const spanName = !marked ? "Whole case" : kind === "unfinished" ? "Unfinished" : SPANS.ended;
  const scoreLabels = { scoreWords: facts.stored_score, scoreNames: facts.score_names };
  show(figures, { spanName, standing: "as stored", speedName: "Mean speed", ...scoreLabels });
}

// A number that is dimmed can still be misread as live, so none is left.
export const clearFigures = () => show({}, { spanName: "No figures", standing: "" });
