// The pictures: the filmstrip of the whole operation, the one around the cursor, and the frame at the cursor.

const FILM = 36;
const NEAR = 13;
const NEAR_STEP_S = 4;
// A browser has only six connections, and the frame at the cursor must not wait behind thumbnails.
const LOADERS = 2;

export const element = (id) => document.getElementById(id);
export const address = (path, query) => `${path}?${new URLSearchParams(query)}`;
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

const waiting = { near: [], film: [], ahead: [] };
let loading = 0;
let wanted;
let nearKey;

function loadNext() {
  while (loading < LOADERS) {
    const [image, source] = waiting.near.shift() ?? waiting.film.shift() ?? waiting.ahead.shift() ?? [];
    if (!image) return;
    loading++;
    image.src = source;
    image.decode().catch(() => {}).finally(() => (loading--, loadNext()));
  }
}

function strip(kind, name, times_s, within_s, go) {
  waiting[kind] = [];
  const cells = times_s.map((time_s) => {
    const cell = Object.assign(document.createElement("button"), { onclick: () => go(time_s), tabIndex: -1 });
    cell.dataset.time = time_s;
    cell.append(new Image(), Object.assign(document.createElement("span"), { textContent: clock(time_s).slice(0, -2) }));
    waiting[kind].push([cell.firstChild, address("picture", { name, time_s, within_s })]);
    return cell;
  });
  loadNext();
  return cells;
}

function film(kind, { name, length_s, parts }, go) {
  const step_s = length_s / FILM;
  const times_s = parts.length ? Array.from({ length: FILM }, (_, at) => Number((at * step_s).toFixed(1))) : [];
  return strip(kind, name, times_s, Math.max(step_s / 2, 0.1).toFixed(1), go);
}

export function showFilm(item, go) {
  nearKey = undefined;
  element("picture").removeAttribute("src");
  element("picture").alt = item.parts.length ? "" : "The video is not at hand, so there are no pictures.";
  element("near").replaceChildren();
  element("film").replaceChildren(...film("film", item, go));
}

// The server keeps them, so the next operation's filmstrip is there at once.
export const prepareFilm = (item) => film("ahead", item);

export function showNear({ name, length_s, parts }, time_s, go) {
  const middle = Math.round(time_s / NEAR_STEP_S);
  if (!parts.length || Math.abs(middle - nearKey) < NEAR / 3) return;
  nearKey = middle;
  const first = Math.max(0, middle - (NEAR - 1) / 2);
  const times_s = Array.from({ length: NEAR }, (_, at) => (first + at) * NEAR_STEP_S).filter((one) => one < length_s);
  element("near").replaceChildren(...strip("near", name, times_s, NEAR_STEP_S / 2, go));
}

// Only the newest wish is fetched, and the picture is dim until it is the cursor's own.
export async function showFrame({ name, parts }, time_s) {
  const isBusy = wanted;
  wanted = parts.length && address("picture", { name, time_s: time_s.toFixed(2) });
  if (isBusy || !wanted) return;
  const picture = element("picture");
  picture.classList.add("late");
  while (wanted && picture.getAttribute("src") !== wanted) {
    picture.src = wanted;
    await picture.decode().catch(() => {});
  }
  picture.classList.remove("late");
  wanted = undefined;
}

export function highlight(time_s, segments) {
  for (const cells of [element("film").children, element("near").children].map((list) => [...list])) {
    const current = cells.findLast((cell) => cell.dataset.time <= time_s);
    for (const cell of cells) {
      const at_s = Number(cell.dataset.time);
      cell.classList.toggle("current", cell === current);
      cell.classList.toggle("marked", segments.some(({ start_s, end_s }) => start_s <= at_s && at_s < end_s));
    }
  }
}
