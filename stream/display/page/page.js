// What every part of the page needs: its elements, its number formats, and a way to command the monitor.

const REFUSAL_MS = 5000;
let refusalTimer;

export const element = (id) => document.getElementById(id);
export const fixed = (value, digits, factor = 1) => (value == null ? "–" : (value * factor).toFixed(digits));

export function clock(seconds, digits = 0) {
  if (seconds == null) return "–";
  const rounded = Math.max(0, digits ? Number(seconds.toFixed(digits)) : Math.floor(seconds + 1e-6));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

export function write(texts) {
  for (const [id, text] of Object.entries(texts)) {
    if (element(id).textContent !== (text ?? "")) element(id).textContent = text ?? "";
  }
}

export async function command(what, details = {}) {
  let refusal;
  try {
    const response = await fetch("commands", { method: "POST", body: JSON.stringify({ do: what, ...details }) });
    refusal = response.ok ? "" : await response.text();
  } catch {
    refusal = "the monitor does not answer";
  }
  write({ refusal: refusal && `Not done: ${refusal}.` });
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => write({ refusal: "" }), REFUSAL_MS);
  return !refusal;
}
