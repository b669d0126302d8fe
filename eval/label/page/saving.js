// Sends each frame's newest marks to the server, in order, and keeps trying until they are saved.

const RETRY_MS = 1000;
const status = document.getElementById("saving");
const unsaved = new Map();
let sending = false;

export function save({ image, marks }) {
  unsaved.set(image, JSON.stringify(marks));
  if (!sending) send();
}

async function send() {
  sending = true;
  while (unsaved.size) {
    const [[image, body]] = unsaved;
    if (!status.className) status.textContent = "Saving";
    const fault = await fetch(`frames/${image}`, { method: "PUT", body }).then(
      (response) => (response.ok ? null : response.text()),
      () => "rhexis label is not running",
    );
    status.className = fault === null ? "" : "failed";
    if (fault !== null) {
      status.textContent = `Not saved: ${fault}`;
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    } else if (unsaved.get(image) === body) {
      unsaved.delete(image);
    }
  }
  status.textContent = "Saved";
  sending = false;
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
