// The viewer's page: files go into slots, and core's HTML report comes out under them.

import { copy, enhance } from "../../core/src/report/render/html/report.js";
import { run } from "./engine.ts";
import type { Jobs, Opened } from "./messages.ts";
import { KIND_NAMES, SLOTS, type Slot, type Slots, place, subjectOf } from "./slots.ts";

/** The build fills this in: file names and their text. */
declare const EXAMPLE: Record<string, string>;

function find<T extends HTMLElement = HTMLElement>(selector: string): T {
  const found = document.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

let slots: Slots = {};
let shown: Jobs["compare"]["result"] | undefined;
/** Files are opened one batch after another, so that each finds the slots as the last left them. */
let opening = Promise.resolve();
let session = new AbortController();
let comparison = new AbortController();

function tell(state: "empty" | "busy" | "failed" | "shown", message = ""): void {
  document.body.dataset.state = state;
  find("#status").textContent = state === "failed" ? "" : message;
  find("#error").textContent = state === "failed" ? message : "";
}

function fail(fault: unknown): void {
  if (fault instanceof DOMException && fault.name === "AbortError") return;
  tell("failed", fault instanceof Error ? fault.message : String(fault));
}

function describe(file: Opened): string {
  const size =
    file.bytes.length < 1e6
      ? `${Math.ceil(file.bytes.length / 1e3)} kB`
      : `${(file.bytes.length / 1e6).toFixed(1)} MB`;
  const time = new Date(file.capturedAt ?? NaN);
  const when = isNaN(time.getTime())
    ? []
    : [time.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })];
  return [KIND_NAMES[file.kind].replace(/^an? /, ""), size, ...when].join(" · ");
}

function drawSlots(): void {
  for (const slot of [...SLOTS, "saved"] as const) {
    const file = slots[slot];
    find(`#${slot}`).classList.toggle("filled", Boolean(file));
    find(`#${slot} .name`).textContent = file?.name ?? "";
    find(`#${slot} .about`).textContent = file ? describe(file) : "";
    find(`#${slot} .hash`).textContent = find(`#${slot} .hash`).title = file?.sha256
      ? `SHA-256 ${file.sha256}`
      : "";
  }
  find<HTMLInputElement>("#strict").disabled = Boolean(slots.saved);
  document.body.classList.toggle("started", Object.values(slots).some(Boolean));
}

/** A report never stays up beside files that it is not about. */
function hideReport(): void {
  comparison.abort();
  shown = undefined;
  find("#report").replaceChildren();
  document.title = "samediff viewer";
}

async function show(next: Slots): Promise<void> {
  slots = next;
  drawSlots();
  hideReport();
  const subject = subjectOf(slots);
  if (!subject) {
    const started = Object.values(slots).some(Boolean);
    return tell("empty", started ? `Now add the ${slots.before ? "after" : "before"} file.` : "");
  }
  tell("busy", "Comparing…");
  comparison = new AbortController();
  const [strict, all] = [find<HTMLInputElement>("#strict").checked, find<HTMLInputElement>("#all").checked];
  shown = await run("compare", { subject, strict, all }, comparison.signal);
  // The page's policy would refuse the report's own style element, which this page already has.
  const template = document.createElement("template");
  template.innerHTML = shown.html.slice(
    shown.html.indexOf("<main>") + "<main>".length,
    shown.html.lastIndexOf("</main>"),
  );
  find("#report").replaceChildren(template.content);
  document.title = `${find("#report h1").textContent} · samediff`;
  tell("shown");
  enhance();
}

function take(files: File[], aim?: Slot): void {
  if (files.length === 0) return;
  const { signal } = session;
  opening = opening
    .then(async () => {
      hideReport();
      tell("busy", "Reading…");
      // A file that fails to open still takes the place of the one before it.
      if (aim) slots = { ...slots, [aim]: undefined };
      drawSlots();
      show(place(slots, await run("open", { files }, signal), aim)).catch(fail);
    })
    .catch(fail);
}

const update = (next: Slots) => void show(next).catch(fail);

function save(html: string): void {
  const link = Object.assign(document.createElement("a"), { download: "samediff-report.html" });
  link.href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

for (const slot of SLOTS) {
  const input = find<HTMLInputElement>(`#${slot} input`);
  input.addEventListener("change", () => {
    take([...(input.files ?? [])], slot);
    // Otherwise choosing the same file again, after an edit, would do nothing.
    input.value = "";
  });
  find(`#${slot} .remove`).addEventListener("click", () => update({ ...slots, [slot]: undefined }));
}

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const target = event.target instanceof Element ? event.target.closest(".slot") : null;
  take(
    [...(event.dataTransfer?.files ?? [])],
    SLOTS.find((slot) => slot === target?.id),
  );
});

find("#example").addEventListener("click", () =>
  take(Object.entries(EXAMPLE).map(([name, text]) => new File([text], name))),
);
// The second capture is of the old before, so it would excuse the wrong side.
find("#swap").addEventListener("click", () => update({ before: slots.after, after: slots.before }));
find("#strict").addEventListener("change", () => update(slots));
find("#all").addEventListener("change", () => update(slots));
find("#markdown").addEventListener("click", () => shown && void copy(find("#markdown"), shown.markdown));
find("#save").addEventListener("click", () => shown && save(shown.html));
find("#clear").addEventListener("click", () => {
  session.abort();
  session = new AbortController();
  update({});
});
