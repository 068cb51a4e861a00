// The viewer's page: files go into slots, and core's HTML report comes out under them.

import { copy } from "../../core/src/report/render/html/report.js";
import { draw, find, shownReport } from "./draw.ts";
import { run } from "./engine.ts";
import { review } from "./review.ts";
import {
  EMPTY,
  SLOTS,
  type Slot,
  type State,
  makingRoom,
  swapped,
  withFiles,
  withOrder,
  without,
} from "./state.ts";

/** The build fills this in: file names and their text. */
declare const EXAMPLE: Record<string, string>;

let state = EMPTY;
/** Files are opened one batch after another, so that each finds the slots as the last left them. */
let opening = Promise.resolve();
let session = new AbortController();
let comparison = new AbortController();

/** A report never stays up, or comes up, beside files that it is not about. */
function become(next: State): void {
  comparison.abort();
  comparison = new AbortController();
  state = next;
  draw(state);
}

function fail(fault: unknown): void {
  if (fault instanceof DOMException && fault.name === "AbortError") return;
  const message = fault instanceof Error ? fault.message : String(fault);
  become({ ...state, phase: { name: "failed", message } });
}

/** A link into one report means nothing in the next. */
const forgetLink = () => history.replaceState(null, "", location.pathname + location.search);

async function compare(next: State): Promise<void> {
  become({ ...next, phase: { name: "busy", message: "Comparing…" } });
  const [{ strict, all }, { signal }] = [state, comparison];
  const found = await review(state, (subjects, render) =>
    run("compare", { subjects, strict, all, render }, signal),
  );
  signal.throwIfAborted();
  become({ ...state, phase: { name: "reviewed", review: found } });
}

const update = (next: State) => void compare(next).catch(fail);

function take(files: File[], aim?: Slot, isExample = false): void {
  if (files.length === 0) return;
  const { signal } = session;
  opening = opening
    .then(async () => {
      if (shownReport(state)) forgetLink();
      const kept = isExample ? EMPTY : makingRoom(state, files.length, aim);
      become({ ...kept, phase: { name: "busy", message: "Reading…" } });
      const opened = await run("open", { files }, signal);
      const next = withFiles(state, opened, aim);
      update(isExample ? { ...next, isExample, guess: undefined } : next);
    })
    .catch(fail);
}

function save(html: string): void {
  const link = Object.assign(document.createElement("a"), { download: "samediff-report.html" });
  link.href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const onClick = (selector: string, act: () => unknown) => find(selector).addEventListener("click", act);

for (const slot of SLOTS) {
  const input = find<HTMLInputElement>(`#${slot} input`);
  input.addEventListener("change", () => {
    take([...(input.files ?? [])], slot);
    // Otherwise choosing the same file again, after an edit, would do nothing.
    input.value = "";
  });
  onClick(`#${slot} .remove`, () => update(without(state, slot)));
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

for (const name of ["strict", "all", "plain"] as const)
  find(`#${name}`).addEventListener("change", () => update({ ...state, [name]: !state[name] }));
function onChoice(list: string, act: (index: number) => void): void {
  find(list).addEventListener("click", ({ target }) => {
    const index = [...find(list).children].findIndex((button) => button === target);
    if (index < 0) return;
    forgetLink();
    act(index);
  });
}

function show(chosen: number): void {
  if (state.phase.name === "reviewed") become({ ...state, phase: { ...state.phase, chosen } });
}

onChoice("#offers", show);
onClick("#anyway", () => show(0));
onChoice("#orders", (index) => {
  const order = state.phase.name === "reviewed" && state.phase.review.orders[index]?.order;
  if (order) update(withOrder(state, order));
});
onClick("#example", () => {
  const files = Object.entries(EXAMPLE).map(([name, text]) => new File([text], name));
  take(files, undefined, true);
});
for (const button of ["#swap", "#guess button"]) onClick(button, () => update(swapped(state)));
onClick("#markdown", () => copy(find("#markdown"), shownReport(state)?.markdown ?? ""));
onClick("#save", () => save(shownReport(state)?.html ?? ""));
onClick("#clear", () => {
  session.abort();
  session = new AbortController();
  forgetLink();
  become(EMPTY);
});
